// Cost over time, split by one key.

import { drawChart, sourceColour } from "./chart.js";
import { allDays, columnOf, data, dayOfRow, KEYS, shortName } from "./data.js";
import { around, periodName, shortDay } from "./days.js";
import { choices, el, fill, heading, one } from "./dom.js";
import { exact } from "./numbers.js";
import { canNarrow, change, chooseDays, chosen, toggle } from "./state.js";
import { eachCharge, Sum, select, sumBy } from "./sums.js";

/** @type {{ step: import("./days.js").Step, title: string, days: number }[]} */
const STEPS = [
  { step: "day", title: "Days", days: 1 },
  { step: "week", title: "Weeks", days: 7 },
  { step: "month", title: "Months", days: 30 },
  { step: "year", title: "Years", days: 365 },
];
/** The bars are the shortest of which there are no more than this. Up to ten times as many can be chosen. */
const USUAL_MOST_BARS = 100;
const MOST_SERIES = 7;
/** The style sheet has so many `--series-N`. */
const PALETTE_SIZE = 10;
const GOLDEN_ANGLE = 137.5;
const SPLITS = ["source", "model", "repo", "agent", "machine"].filter(
  (key) => canNarrow(key) && (key !== "machine" || columnOf(key).names.length > 1),
);

/** @type {Map<string, Map<number, number>>} */
const ranksByKey = new Map();

/**
 * Each value's place among all that the page holds, so that its colour stays whatever is chosen.
 * @param {string} key
 */
function ranks(key) {
  const ranked = () => [...sumBy(select(allDays, []), key)].sort(([, a], [, b]) => b.amount - a.amount);
  const known = ranksByKey.get(key) ?? new Map(ranked().map(([label], rank) => [label, rank]));
  ranksByKey.set(key, known);
  return known;
}

/**
 * @param {string} key
 * @param {number} label
 */
export function colourOf(key, label) {
  if (key === "source") return sourceColour(data.parts.source.names[label]);
  if (!SPLITS.includes(key)) return undefined;
  const rank = ranks(key).get(label) ?? 0;
  return rank < PALETTE_SIZE ? `var(--series-${rank})` : `oklch(0.68 0.12 ${rank * GOLDEN_ANGLE})`;
}

/**
 * The first and the last are cut to the range.
 * @param {import("./days.js").Days} days
 * @param {import("./days.js").Step} step
 */
function periods({ from, to }, step) {
  const all = [];
  for (let day = from; day <= to; day = around(step, day).to + 1) {
    all.push({ from: day, to: Math.min(to, around(step, day).to) });
  }
  return all;
}

/**
 * The largest values of a key, and then the sum of the others.
 * @param {import("./sums.js").Chosen} view
 * @param {string} key
 * @param {import("./days.js").Days[]} bars
 * @returns {import("./chart.js").Series[]}
 */
function seriesOf(view, key, bars) {
  const sums = [...sumBy(view, key)].filter(([, sum]) => sum.amount).sort(([, a], [, b]) => b.amount - a.amount);
  const others = key !== "source" && sums.length > MOST_SERIES + 1 ? sums.splice(MOST_SERIES) : [];
  sums.sort(([a], [b]) => (ranks(key).get(a) ?? 0) - (ranks(key).get(b) ?? 0));

  const values = [...sums, others].map(() => bars.map(() => 0));
  const valuesOf = columnOf(key).names.map(() => values[sums.length]);
  for (const [place, [label]] of sums.entries()) valuesOf[label] = values[place];
  const barOfDay = bars.flatMap(({ from, to }, bar) => Array(to - from + 1).fill(bar));
  const { labels } = columnOf(key);
  /** @type {(row: number, place: number, amount: number) => void} */
  const add = (row, place, amount) => {
    valuesOf[labels[place]][barOfDay[dayOfRow[row] - view.days.from]] += amount;
  };
  if (key in data.parts) eachCharge(view, add);
  else for (const row of view.rows) add(row, row, view.amounts[row]);

  const series = sums.map(([label, sum], place) => ({
    name: shortName(key, label),
    values: values[place],
    colour: colourOf(key, label),
    total: String(sum),
    choose: () => toggle(key, label),
  }));
  const total = String(others.reduce((all, [, sum]) => all.add(sum), new Sum()));
  const rest = { name: `${exact(others.length)} more`, values: values[sums.length], colour: "var(--grey)", total };
  return others.length ? [...series, rest] : series;
}

/** @param {import("./sums.js").Chosen} view */
export function drawTimeline(view) {
  const length = view.days.to - view.days.from + 1;
  const usual = STEPS.find(({ days }) => length / days <= USUAL_MOST_BARS) ?? STEPS[STEPS.length - 1];
  const steps = STEPS.filter(
    (each) => each === usual || (each.step !== "year" && length / each.days <= 10 * USUAL_MOST_BARS),
  );
  const { step } = steps.find((each) => each.step === chosen("bars")) ?? usual;
  const key = SPLITS.find((each) => each === chosen("split")) ?? SPLITS[0];

  const all = periods(view.days, step);
  const bars = all.map((days) => ({
    label: periodName(days),
    // Over more than a year, a day would not say of which.
    tick: shortDay(days.from, length > 366 && step !== "year" ? "month" : step),
    choose: all.length > 1 ? () => chooseDays(days) : undefined,
  }));
  const [series, figure] = [seriesOf(view, key, all), el("figure", "chart")];
  if (series.length) drawChart(figure, { unit: data.unit, bars, series });

  const splitOptions = SPLITS.map((each) => [each, KEYS[each][0]]);
  const stepOptions = steps.map((each) => [each.step, each.title]);
  const header = el(
    "header",
    "",
    heading(`${data.unit === "cost" ? "Cost" : "XP"} over time`, periodName(view.days)),
    choices("Split by", splitOptions, key, (split) => change({ split }, "replaceState")),
    choices("Bars", stepOptions, step, (bars) => change({ bars }, "replaceState")),
  );
  fill(one("#time"), header, series.length ? figure : el("p", "empty", "Nothing in this period."));
}
