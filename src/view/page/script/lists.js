// The two panels of tables: what the cost went on, and who used it.

import { columnOf, data, KEYS, shortName } from "./data.js";
import { periodName } from "./days.js";
import { choices, el, fill, heading, one } from "./dom.js";
import { exact, percent } from "./numbers.js";
import { canNarrow, change, chosen, toggle } from "./state.js";
import { sumAll, sumBy, sumRows } from "./sums.js";
import { AMOUNT, isLong, matching, replyFigures, searchBox, Table } from "./table.js";
import { colourOf } from "./timeline.js";

/** @typedef {import("./sums.js").Chosen} View */

/**
 * @param {View} view
 * @param {string} key
 * @returns {import("./table.js").Line[]}
 */
export function linesOf(view, key) {
  if (key === "branch") return branchLines(view);
  const { names, details } = columnOf(key);
  return [...sumBy(view, key)].map(([label, sum]) => {
    const name = shortName(key, label);
    /** @type {import("./state.js").Changes} */
    const opening = key === "repo" ? { detail: "branch" } : {};
    return {
      id: names[label],
      name,
      detail: () => details?.[label] ?? (name === names[label] ? "" : names[label]),
      sum,
      choose: canNarrow(key) ? () => toggle(key, label, opening) : undefined,
      isChosen: view.filters.some((filter) => filter.key === key),
      isNameless: name.startsWith("("),
      colour: colourOf(key, label),
    };
  });
}

/**
 * One repository's `main` is not another's.
 * @param {View} view
 * @returns {import("./table.js").Line[]}
 */
function branchLines(view) {
  const { branch, repo } = data.rows;
  const sums = sumRows(view, (row) => branch.labels[row] * repo.names.length + repo.labels[row]);
  return [...sums].map(([both, sum]) => {
    const [label, repoLabel] = [Math.floor(both / repo.names.length), both % repo.names.length];
    return {
      id: String(both),
      name: branch.names[label],
      detail: () => shortName("repo", repoLabel),
      sum,
      choose: () => toggle("branch", label, { repo: repo.names[repoLabel] }),
      isChosen: view.filters.some((filter) => filter.key === "branch"),
      isNameless: branch.names[label].startsWith("("),
    };
  });
}

/**
 * @param {View} view
 * @param {string} key
 * @param {import("./table.js").Line[]} lines
 * @returns {import("./table.js").Figure[]}
 */
export function figuresOf(view, key, lines) {
  if (key in data.rows) return [AMOUNT, ...replyFigures(view)];
  const whole = key === "source" ? lines.reduce((all, { sum }) => all + sum.amount, 0) : sumAll(view).amount;
  /** @type {import("./table.js").Figure} */
  const share = { title: "Share", text: (sum) => percent(sum.amount, whole), order: AMOUNT.order };
  if (key === "source") return data.isPrivate ? [share] : [AMOUNT, share];
  /** @type {import("./table.js").Figure} */
  const calls = { title: "Calls", text: (sum) => exact(sum.calls), order: ({ sum }) => sum.calls };
  // A call has no model.
  const hasCalls = !view.filters.some((filter) => filter.key === "model") && lines.some(({ sum }) => sum.calls);
  return [{ ...AMOUNT, title: "≈ Cost" }, { ...share, isSpare: hasCalls }, ...(hasCalls ? [calls] : [])];
}

/**
 * Gives the function that draws the panel.
 * @param {string} id Of the panel, and of its choice of table in the address.
 * @param {string} title
 * @param {string[]} keys
 */
export function listPanel(id, title, keys) {
  const [panel, header, box, table] = [one(`#${id}`), el("header"), searchBox("Search"), new Table()];
  const options = keys.filter(columnOf).map((key) => [key, KEYS[key][1]]);
  fill(panel, header, box, table.frame);
  return (/** @type {View} */ view) => {
    const [key, plural] = options.find(([each]) => each === chosen(id)) ?? options[0];
    const tabs = choices(title, options, key, (tab) => change({ [id]: tab }, "replaceState"));
    fill(header, heading(title, periodName(view.days)), tabs);
    const lines = linesOf(view, key);
    const [figures, label] = [figuresOf(view, key, lines), `Search ${plural.toLowerCase()}`];
    box.hidden = !isLong(lines);
    if (box.hidden || box.placeholder !== label) [box.value, box.placeholder, box.ariaLabel] = ["", label, label];
    const drawRows = () => {
      const found = matching(lines, box.value.toLowerCase());
      if (found.length) table.draw(KEYS[key][0], figures, found);
      else fill(table.frame, el("p", "empty", lines.length ? "Nothing matches." : "Nothing in what is chosen."));
    };
    box.oninput = drawRows;
    drawRows();
  };
}
