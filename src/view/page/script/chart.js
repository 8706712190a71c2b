// Stacked bars. The bars stretch with the page, and the words around them keep their size.

import { button, el, fill, painted } from "./dom.js";
import { inUnit, ticks } from "./numbers.js";

/**
 * @typedef {object} Bar
 * @property {string} label
 * @property {string} [tick] Its label on the axis, if that is shorter.
 * @property {[symbol: string, noun: string][]} [marks]
 * @property {() => void} [choose]
 */

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {number[]} values For each bar.
 * @property {string} [colour] A source has its own.
 * @property {string} [total]
 * @property {() => void} [choose]
 */

/** @typedef {{ unit: string, bars: Bar[], series: Series[] }} Chart The series go from the bottom up. */

const SVG = "http://www.w3.org/2000/svg";
const MOST_AXIS_LABELS = 8;
/** A few bars are no wider than these many would be. */
const FEWEST_BARS_TO_FILL = 8;

/** @param {string} name */
export function sourceColour(name) {
  return `var(--${name.replace(/\W/g, "-")}, var(--grey))`;
}

/** @param {Series} series */
function swatch({ name, colour }) {
  return painted(el("span", "swatch"), colour ?? sourceColour(name));
}

/**
 * @param {HTMLElement} element
 * @param {{ left?: number, bottom?: number }} shares Of the plot's width and height.
 */
function placed(element, shares) {
  for (const [side, share] of Object.entries(shares)) element.style.setProperty(side, `${100 * share}%`);
  return element;
}

/**
 * @param {HTMLElement} figure
 * @param {Chart} chart
 */
export function drawChart(figure, chart) {
  const { unit, bars, series } = chart;
  const totals = bars.map((_, bar) => series.reduce((sum, { values }) => sum + values[bar], 0));
  const steps = ticks(unit, Math.max(...totals));
  const top = steps[steps.length - 1];
  const middle = (/** @type {number} */ bar) => (bar + 0.5) / bars.length;

  // A line's label is its child, so the two cannot part.
  const labels = steps.map((step) => inUnit(unit, step).replace(/\.00$| XP$/, ""));
  const lines = steps.map((step, place) =>
    placed(el("div", "line", el("span", "", labels[place])), { bottom: step / top }),
  );
  const marks = bars.map(
    ({ marks }, bar) =>
      marks?.[0] && placed(el("span", "mark", marks[0][0]), { left: middle(bar), bottom: totals[bar] / top }),
  );
  const stride = Math.ceil(bars.length / MOST_AXIS_LABELS);
  const axis = bars.map(
    ({ label, tick }, bar) => bar % stride === 0 && placed(el("span", "", tick ?? label), { left: middle(bar) }),
  );
  const drawing = el("div", "drawing", ...lines, stacks(chart, top), ...marks, el("div", "axis", ...axis));
  drawing.ariaHidden = "true";
  const plot = el("div", "plot", drawing);
  plot.style.marginLeft = `${Math.max(...labels.map((label) => label.length)) + 1.5}ch`;
  followPointer(plot, chart, totals);
  fill(figure, plot, legend(chart));
}

/**
 * @param {Chart} chart
 * @param {number} top
 */
function stacks({ bars, series }, top) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", `0 -1 ${bars.length} 1`);
  svg.setAttribute("preserveAspectRatio", "none");
  const width = 0.8 * Math.min(1, bars.length / FEWEST_BARS_TO_FILL);
  const heights = bars.map(() => 0);
  for (const { name, colour, values } of series) {
    const pieces = values.map((value, bar) => {
      heights[bar] += value / top;
      return value > 0 ? `M${bar + (1 - width) / 2} ${-heights[bar]}v${value / top}h${width}v${-value / top}` : "";
    });
    const path = svg.appendChild(document.createElementNS(SVG, "path"));
    path.setAttribute("d", pieces.join(""));
    path.style.fill = colour ?? sourceColour(name);
  }
  return svg;
}

/** @param {Chart} chart */
function legend({ bars, series }) {
  const entries = series.map((each) => {
    const content = [swatch(each), el("span", "name", each.name), each.total && el("span", "quiet", each.total)];
    return each.choose ? button("", `series ${each.name}`, each.choose, ...content) : el("span", "", ...content);
  });
  const marks = [...new Map(bars.flatMap(({ marks }) => marks ?? []))].map((mark) => el("span", "", mark.join(" ")));
  return el("div", "legend", ...entries, ...marks);
}

/**
 * Shows a bar's values under the pointer, or where the arrow keys lead. A click or Enter chooses the bar. A finger
 * cannot hover, so its first tap only shows.
 * @param {HTMLElement} plot
 * @param {Chart} chart
 * @param {number[]} totals
 */
function followPointer(plot, { unit, bars, series }, totals) {
  const [cursor, tip] = [el("div", "cursor"), el("div", "tip")];
  plot.append(cursor, tip);
  [plot.tabIndex, plot.role, plot.dataset.focus, tip.role] = [0, "group", "plot", "status"];
  plot.ariaLabel = "Chart. The arrow keys show each bar's values.";
  cursor.style.width = `${100 / bars.length}%`;
  let [current, mayChoose] = [bars.length - 1, false];

  /**
   * @param {number} bar
   * @param {string} action
   */
  const show = (bar, action) => {
    current = Math.max(0, Math.min(bars.length - 1, bar));
    const { label, marks, choose } = bars[current];
    const line = (/** @type {string} */ name, /** @type {number} */ amount, before = el("span")) =>
      el("div", "", before, el("span", "name", name), el("span", "", inUnit(unit, amount)));
    const lines = series.map(
      (each) => each.values[current] !== 0 && line(each.name, each.values[current], swatch(each)),
    );
    const title = [label, ...(marks ?? []).map(([, noun]) => noun)].join(", ");
    fill(
      tip,
      line(title, totals[current]),
      ...lines.reverse(),
      choose && el("p", "small", `${action} to narrow to it`),
    );
    const width = plot.clientWidth / bars.length;
    const left = current < bars.length / 2 ? (current + 1) * width + 8 : current * width - tip.offsetWidth - 8;
    tip.style.setProperty("--left", `${Math.max(0, Math.min(plot.clientWidth - tip.offsetWidth, left))}px`);
    placed(cursor, { left: current / bars.length });
    plot.classList.add("pointed");
  };
  const hide = () => {
    fill(tip);
    plot.classList.remove("pointed");
  };
  const barAt = (/** @type {MouseEvent} */ { clientX }) =>
    Math.floor(((clientX - plot.getBoundingClientRect().left) / plot.clientWidth) * bars.length);
  const follow = (/** @type {PointerEvent} */ event) =>
    show(barAt(event), event.pointerType === "mouse" ? "Click" : "Tap again");

  plot.addEventListener("pointermove", follow);
  plot.addEventListener("pointerdown", (event) => {
    mayChoose = event.pointerType === "mouse" || (tip.hasChildNodes() && barAt(event) === current);
    follow(event);
  });
  plot.addEventListener("click", () => mayChoose && bars[current].choose?.());
  plot.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && hide());
  plot.addEventListener(
    "focus",
    () => !tip.hasChildNodes() && plot.matches(":focus-visible") && show(current, "Press Enter"),
  );
  plot.addEventListener("blur", hide);
  plot.addEventListener("keydown", (event) => {
    if (event.key === "Enter") bars[current].choose?.();
    const bar = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: bars.length }[event.key];
    if (bar === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    show(bar, "Press Enter");
  });
}
