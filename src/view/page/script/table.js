// A table of sums that sorts by any column. Where it is long it is folded, and the folded rows are added up.

import { data } from "./data.js";
import { button, el, fill, keepingPlace, painted, shareBar } from "./dom.js";
import { exact, rounded } from "./numbers.js";
import { Sum } from "./sums.js";

/**
 * @typedef {object} Line
 * @property {string} id
 * @property {string} name
 * @property {() => string} detail What stands under the name. Few lines are ever asked for it.
 * @property {Sum} sum
 * @property {() => void} [choose]
 * @property {boolean} [isChosen]
 * @property {boolean} [isNameless] Such as `(none)`, which has no bar, so as not to flatten the others.
 * @property {string} [colour]
 * @property {string} [ended] A session's last minute.
 */

/**
 * @typedef {object} Figure A column of numbers.
 * @property {string} title
 * @property {(sum: Sum) => string} text
 * @property {(line: Line) => number} order
 * @property {boolean} [isSpare] A narrow table leaves it out.
 */

const ROWS_WHEN_FOLDED = 10;
const ROWS_TO_UNFOLD = 100;
const byName = new Intl.Collator(undefined, { numeric: true });

/** @type {Figure} */
export const AMOUNT = {
  title: data.unit === "cost" ? "Cost" : "XP",
  text: (sum) => String(sum).replace(" XP", ""),
  order: ({ sum }) => sum.amount,
};

/**
 * The counts that go with the amount. A part of a reply's cost has none.
 * @param {import("./sums.js").Chosen} view
 * @returns {Figure[]}
 */
export function replyFigures(view) {
  /** @type {Figure[]} */
  const all = [
    { title: "Replies", text: (sum) => exact(sum.replies), order: ({ sum }) => sum.replies },
    { title: "XP", text: (sum) => rounded(sum.xp), order: ({ sum }) => sum.xp, isSpare: true },
  ];
  return view.parts ? [] : all.filter(({ title }) => title !== AMOUNT.title);
}

/**
 * The lines that show every one of the words.
 * @param {Line[]} lines
 * @param {string} search In lower case.
 */
export function matching(lines, search) {
  const words = search.split(/\s+/).filter(Boolean);
  const shown = (/** @type {Line} */ line) => `${line.name} ${line.detail()}`.toLowerCase();
  return words.length ? lines.filter((line) => words.every((word) => shown(line).includes(word))) : lines;
}

/** @param {string} label */
export function searchBox(label) {
  return Object.assign(el("input"), { type: "search", autocomplete: "off", placeholder: label, ariaLabel: label });
}

/** @param {Line[]} lines */
export function isLong(lines) {
  return lines.length > ROWS_WHEN_FOLDED + 1;
}

export class Table {
  frame = el("div", "table");
  /** The column that orders the rows, from 0 for the names. */
  #sorted = 1;
  #descends = true;
  #shown = ROWS_WHEN_FOLDED;
  #title = "";

  /**
   * @param {string} title Of the names.
   * @param {Figure[]} figures The first is drawn as a bar.
   * @param {Line[]} lines
   */
  draw(title, figures, lines) {
    if (title !== this.#title || this.#sorted > figures.length) {
      [this.#title, this.#sorted, this.#descends, this.#shown] = [title, 1, true, ROWS_WHEN_FOLDED];
    }
    const order = figures[this.#sorted - 1]?.order;
    /** @type {(a: Line, b: Line) => number} */
    const compare = (a, b) => (order ? order(a) - order(b) : byName.compare(a.name, b.name));
    lines.sort(
      (a, b) => compare(a, b) * (this.#descends ? -1 : 1) || b.sum.amount - a.sum.amount || b.sum.xp - a.sum.xp,
    );
    const count = lines.length > this.#shown + 1 ? this.#shown : lines.length;
    const largest = lines.reduce((most, line) => Math.max(most, line.isNameless ? 0 : line.sum.amount), 0);

    /** @type {(name: Node | string, sum: Sum, bar?: Node) => HTMLElement} */
    const row = (name, sum, bar) => {
      const [first, ...others] = figures.map((each) =>
        el("td", each.isSpare ? "number spare" : "number", each.text(sum)),
      );
      return el("tr", "", el("td", "", name), first, el("td", "drawn", bar), ...others);
    };
    const body = lines.slice(0, count).map((line) => {
      const element = row(nameCell(line), line.sum, line.isNameless ? undefined : shareBar(line.sum.amount / largest));
      element.classList.toggle("chosen", line.isChosen === true);
      element.addEventListener("click", () => line.choose?.());
      return painted(element, line.colour);
    });
    const sumOf = (/** @type {Line[]} */ some) => some.reduce((sum, line) => sum.add(line.sum), new Sum());
    const rest = lines.slice(count);
    const foot = [
      rest.length > 0 && row(`${exact(rest.length)} more`, sumOf(rest)),
      count > 1 && row("Total", sumOf(lines)),
    ];

    const redraw = () => this.draw(title, figures, lines);
    const [names, first, ...others] = [{ title }, ...figures].map((each, place) => this.#heading(each, place, redraw));
    const head = el("thead", "", el("tr", "", names, first, el("th", "drawn"), ...others));
    const table = el("table", "", head, el("tbody", "", ...body), el("tfoot", "", ...foot));
    fill(this.frame, table, this.#foldButtons(rest.length, redraw));
  }

  /**
   * Numbers begin with the largest and names with A. A second press turns the order round.
   * @param {{ title: string, isSpare?: boolean }} column
   * @param {number} place
   * @param {() => void} redraw
   */
  #heading({ title, isSpare }, place, redraw) {
    const sort = () => {
      [this.#sorted, this.#descends] = [place, place === this.#sorted ? !this.#descends : place > 0];
      keepingPlace(this.frame, redraw);
    };
    const cell = el("th", place > 0 ? "number" : "", button("", `sort ${title}`, sort, title));
    cell.classList.toggle("spare", isSpare === true);
    if (place === this.#sorted) cell.ariaSort = this.#descends ? "descending" : "ascending";
    return cell;
  }

  /**
   * @param {number} folded
   * @param {() => void} redraw
   */
  #foldButtons(folded, redraw) {
    const unfold = () => {
      this.#shown += ROWS_TO_UNFOLD;
      keepingPlace(this.frame, redraw);
    };
    const fold = () => {
      this.#shown = ROWS_WHEN_FOLDED;
      keepingPlace(null, redraw);
      this.frame.closest(".panel")?.scrollIntoView({ block: "nearest" });
    };
    const more = folded > ROWS_TO_UNFOLD + 1 ? `Show ${ROWS_TO_UNFOLD} more` : "Show all";
    const isUnfolded = this.#shown > ROWS_WHEN_FOLDED;
    return el(
      "div",
      "buttons",
      folded > 0 && button("button", "fold", unfold, more),
      isUnfolded && button("button", "fold", fold, "Show fewer"),
    );
  }
}

/**
 * Its row takes the click.
 * @param {Line} line
 */
function nameCell({ id, name, detail, choose, isChosen, isNameless, colour }) {
  const content = [
    colour && el("span", "swatch"),
    el("span", isNameless ? "name quiet" : "name", name),
    el("small", "", detail()),
  ];
  const cell = el(choose ? "button" : "div", "label", ...content);
  cell.dataset.focus = id;
  if (isChosen !== undefined) cell.ariaPressed = String(isChosen);
  return cell;
}
