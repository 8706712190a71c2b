// Chooses rows and adds them up. No rule of cost is here: the rows come priced.

import { data, dayOfRow } from "./data.js";
import { inUnit } from "./numbers.js";

/**
 * @typedef {object} Chosen
 * @property {import("./days.js").Days} days
 * @property {import("./state.js").Filter[]} filters
 * @property {number[]} rows
 * @property {boolean[] | undefined} parts Which count, under a filter on what the cost went on.
 * @property {number[]} amounts For each chosen row, in the page's unit.
 * @property {Record<string, Map<number, Sum>>} sums By key, as far as panels have asked for them.
 */

/** The numbers in a row's charges for each part. */
const CHARGE_LENGTH = 3;

export class Sum {
  amount = 0;
  replies = 0;
  xp = 0;
  calls = 0;
  unpriced = 0;
  estimated = 0;
  from = Infinity;
  to = -Infinity;

  /** @param {Sum} other */
  add(other) {
    this.amount += other.amount;
    this.replies += other.replies;
    this.xp += other.xp;
    this.calls += other.calls;
    this.unpriced += other.unpriced;
    this.estimated += other.estimated;
    return this;
  }

  /** The amount. It never passes off a model without a price as free. */
  toString() {
    const figure = inUnit(data.unit, this.amount);
    if (data.unit === "xp") return figure;
    if (this.unpriced && !this.amount) return "unpriced";
    return (this.estimated ? "≈" : "") + figure + (this.unpriced ? "+" : "");
  }
}

/**
 * @param {import("./days.js").Days} days
 * @param {import("./state.js").Filter[]} filters
 * @returns {Chosen}
 */
export function select(days, filters) {
  const test = (/** @type {Record<string, import("./data.js").Column>} */ table) => {
    const wanted = filters.filter(({ key }) => key in table);
    return (/** @type {number} */ place) => wanted.every(({ key, label }) => table[key].labels[place] === label);
  };
  const [takesRow, takesPart] = [test(data.rows), test(data.parts)];
  const isOfParts = filters.some(({ key }) => key in data.parts);
  const parts = isOfParts ? data.parts.source.labels.map((_, part) => takesPart(part)) : undefined;
  const rows = [];
  for (let row = 0; row < dayOfRow.length; row++) {
    if (days.from <= dayOfRow[row] && dayOfRow[row] <= days.to && takesRow(row)) rows.push(row);
  }
  const view = { days, filters, rows, parts, amounts: dayOfRow.map(() => 0), sums: {} };
  if (parts) eachCharge(view, (row, _, cost) => (view.amounts[row] += cost));
  else view.amounts = data.measures[data.unit];
  return view;
}

/**
 * @param {Chosen} view
 * @param {(row: number, part: number, cost: number, calls: number) => unknown} visit
 */
export function eachCharge({ rows, parts }, visit) {
  for (const row of rows) {
    const charges = data.charges[row];
    for (let at = 0; at < charges.length; at += CHARGE_LENGTH) {
      if (!parts || parts[charges[at]]) visit(row, charges[at], charges[at + 1], charges[at + 2]);
    }
  }
}

/**
 * @param {Map<number, Sum>} sums
 * @param {number} group
 */
function sumFor(sums, group) {
  const sum = sums.get(group) ?? new Sum();
  sums.set(group, sum);
  return sum;
}

/**
 * @param {Chosen} view
 * @param {(row: number) => number} groupOf
 * @returns {Map<number, Sum>}
 */
export function sumRows({ rows, parts, amounts }, groupOf) {
  const [sums, { replies, xp, unpriced, estimated }] = [new Map(), data.measures];
  for (const row of rows) {
    if (!(parts ? amounts[row] : replies[row])) continue;
    const sum = sumFor(sums, groupOf(row));
    sum.amount += amounts[row];
    sum.replies += replies[row];
    sum.xp += xp[row];
    sum.unpriced += unpriced && !parts ? unpriced[row] : 0;
    sum.estimated += estimated ? estimated[row] : 0;
    sum.from = Math.min(sum.from, dayOfRow[row]);
    sum.to = Math.max(sum.to, dayOfRow[row]);
  }
  return sums;
}

/** @param {Chosen} view */
export function sumAll(view) {
  return sumRows(view, () => 0).get(0) ?? new Sum();
}

/**
 * By the labels of a key, whether the rows or their parts have it.
 * @param {Chosen} view
 * @param {string} key
 * @returns {Map<number, Sum>}
 */
export function sumBy(view, key) {
  view.sums[key] ??= key in data.rows ? sumRows(view, (row) => data.rows[key].labels[row]) : sumParts(view, key);
  return view.sums[key];
}

/**
 * @param {Chosen} view
 * @param {string} key
 */
function sumParts(view, key) {
  const { names, labels } = data.parts[key];
  const sums = names.map(() => new Sum());
  const { estimated } = data.measures;
  eachCharge(view, (row, part, cost, calls) => {
    sums[labels[part]].amount += cost;
    sums[labels[part]].calls += calls;
    sums[labels[part]].estimated += key === "source" && estimated ? estimated[row] : 0;
  });
  const counts = (/** @type {Sum} */ sum) => sum.amount || (sum.calls && key !== "source");
  return new Map([...sums.entries()].filter(([label, sum]) => names[label] && counts(sum)));
}
