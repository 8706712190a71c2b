// Every figure is in the markup already. This script only shows, hides, orders and copies what is there.

/** A folded table shows this many rows. The style sheet has the same number. */
const ROWS_WHEN_FOLDED = 10;
const PNG_SCALE = 2;

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T[]}
 */
function all(parent, selector, type) {
  return [...parent.querySelectorAll(selector)].flatMap((element) => (element instanceof type ? [element] : []));
}

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
function one(parent, selector, type) {
  const element = parent.querySelector(selector);
  if (element instanceof type) return element;
  throw new Error(`the page has no ${selector}`);
}

/**
 * Shows the view that the panel's choices name together.
 * @param {HTMLElement} panel
 */
function setUpChoices(panel) {
  const show = () => {
    const chosen = all(panel, "input:checked", HTMLInputElement).map((input) => input.value);
    for (const view of all(panel, "[data-view]", HTMLElement)) view.hidden = view.dataset.view !== chosen.join(" ");
  };
  panel.addEventListener("change", show);
}

/**
 * Numbers begin with the largest and words with A. A second press turns the order round.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sortBy(table, heading) {
  const isNumber = heading.classList.contains("number");
  const descends = heading.ariaSort ? heading.ariaSort === "ascending" : isNumber;
  for (const other of all(table, "th", HTMLElement)) other.ariaSort = null;
  heading.ariaSort = descends ? "descending" : "ascending";

  const words = new Intl.Collator(undefined, { numeric: true });
  /** @type {(a: HTMLElement, b: HTMLElement) => number} */
  const compare = isNumber
    ? (a, b) => Number(a.dataset.value ?? -1) - Number(b.dataset.value ?? -1)
    : (a, b) => words.compare(a.textContent, b.textContent);
  const [body, column] = [table.tBodies[0], heading.cellIndex];
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column]) * (descends ? -1 : 1)));
}

/** @param {HTMLElement} frame */
function labelFold(frame) {
  const count = frame.querySelectorAll("tbody tr:not([hidden])").length;
  const isFolded = frame.classList.contains("folded");
  for (const button of all(frame, ".fold", HTMLElement)) {
    button.hidden = count <= ROWS_WHEN_FOLDED;
    button.ariaExpanded = String(!isFolded);
    button.textContent = isFolded ? `Show all ${count}` : "Show fewer";
  }
}

/** @param {HTMLElement} frame */
function setUpTable(frame) {
  const table = one(frame, "table", HTMLTableElement);
  for (const heading of all(table, "th:has(button)", HTMLTableCellElement)) {
    heading.addEventListener("click", () => sortBy(table, heading));
  }
  frame.querySelector(".fold")?.addEventListener("click", () => {
    frame.classList.toggle("folded");
    labelFold(frame);
  });
}

/**
 * Keeps the rows that have every word.
 * @param {HTMLInputElement} box
 */
function search(box) {
  const frame = one(document, "#sessions > .table", HTMLElement);
  const words = box.value.toLowerCase().split(/\s+/);
  const rows = all(frame, "tbody tr", HTMLTableRowElement);
  for (const row of rows) {
    const text = [row.dataset.words, ...[...row.cells].map((cell) => cell.textContent)].join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  const isSearching = box.value.trim() !== "";
  for (const sums of all(frame, "tfoot", HTMLElement)) sums.hidden = isSearching;
  const found = rows.filter((row) => !row.hidden).length;
  one(document, "#found", HTMLElement).textContent = isSearching ? `${found} of ${rows.length}` : "";
  frame.hidden = found === 0;
  one(document, "#none-found", HTMLElement).hidden = found > 0;
  labelFold(frame);
}

/**
 * @param {string} name
 * @param {string} value
 * @param {Node[]} swatch
 */
function tipLine(name, value, swatch = []) {
  const [line, figure] = [document.createElement("div"), document.createElement("span")];
  figure.textContent = value;
  line.append(...swatch, name, figure);
  return line;
}

/**
 * Shows a column's values under the pointer, or where the arrow keys lead.
 * @param {HTMLElement} chart
 */
function setUpChart(chart) {
  const plot = one(chart, ".plot", HTMLElement);
  const [tip, cursor] = [one(plot, ".tip", HTMLElement), one(plot, ".cursor", SVGRectElement)];
  // A line for each column: its label, its total and each series' value, with tabs between them.
  const columns = (plot.dataset.columns ?? "").split("\n");
  const series = all(chart, ".legend [data-name]", HTMLElement);
  let current = columns.length - 1;

  /** @param {number} column */
  const show = (column) => {
    current = Math.max(0, Math.min(columns.length - 1, column));
    const [label, total, ...values] = columns[current].split("\t");
    const lines = series.flatMap((item, index) => {
      const swatch = one(item, ".swatch", HTMLElement).cloneNode();
      return values[index] ? [tipLine(item.dataset.name ?? "", values[index], [swatch])] : [];
    });
    tip.replaceChildren(tipLine(label, total), ...lines.reverse());
    const width = plot.clientWidth / columns.length;
    const left = current < columns.length / 2 ? (current + 1) * width + 8 : current * width - tip.offsetWidth - 8;
    tip.style.left = `${Math.max(0, Math.min(plot.clientWidth - tip.offsetWidth, left))}px`;
    cursor.setAttribute("x", `${(100 * current) / columns.length}%`);
    cursor.setAttribute("width", `${100 / columns.length}%`);
  };
  const hide = () => {
    tip.replaceChildren();
    cursor.setAttribute("width", "0");
  };
  /** @param {PointerEvent} event */
  const follow = (event) => {
    const box = plot.getBoundingClientRect();
    show(Math.floor(((event.clientX - box.left) / box.width) * columns.length));
  };
  plot.addEventListener("pointermove", follow);
  plot.addEventListener("pointerdown", follow);
  plot.addEventListener("pointerleave", hide);
  plot.addEventListener("focus", () => show(current));
  plot.addEventListener("blur", hide);
  plot.addEventListener("keydown", (event) => {
    const column = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: columns.length }[event.key];
    if (column === undefined) return;
    event.preventDefault();
    show(column);
  });
}

/**
 * Where the browser refuses the clipboard, the line is selected for the user to copy.
 * @param {HTMLElement} paste
 */
function setUpPaste(paste) {
  const [line, button] = [one(paste, "code", HTMLElement), one(paste, "button", HTMLElement)];
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(line.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(line);
      button.textContent = "Selected";
    }
  });
  button.addEventListener("blur", () => {
    button.textContent = "Copy";
  });
}

/** @param {HTMLElement} opener */
function setUpSession(opener) {
  const dialog = one(document, `#${opener.dataset.opens}`, HTMLDialogElement);
  opener.addEventListener("click", () => dialog.showModal());
}

async function saveCard() {
  const picture = new Image();
  const source = new XMLSerializer().serializeToString(one(document, "#card svg", SVGSVGElement));
  picture.src = `data:image/svg+xml,${encodeURIComponent(source)}`;
  await picture.decode();
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [picture.width * PNG_SCALE, picture.height * PNG_SCALE];
  canvas.getContext("2d")?.drawImage(picture, 0, 0, canvas.width, canvas.height);
  const link = document.createElement("a");
  [link.href, link.download] = [canvas.toDataURL("image/png"), "xptally-card.png"];
  link.click();
}

document.documentElement.classList.add("scripted");
all(document, ".panel:has(fieldset)", HTMLElement).forEach(setUpChoices);
all(document, ".table", HTMLElement).forEach(setUpTable);
all(document, ".chart", HTMLElement).forEach(setUpChart);
all(document, ".paste", HTMLElement).forEach(setUpPaste);
all(document, "[data-opens]", HTMLElement).forEach(setUpSession);
for (const box of all(document, "#search", HTMLInputElement)) box.addEventListener("input", () => search(box));
document.querySelector("#save-card")?.addEventListener("click", saveCard);
