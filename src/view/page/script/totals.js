// The headline, and the totals in full.

import { filterName } from "./controls.js";
import { allDays, data } from "./data.js";
import { periodName } from "./days.js";
import { el, fill, heading, one, painted, shareBar } from "./dom.js";
import { counted, dollars, exact, inUnit, percent, rounded } from "./numbers.js";
import { chosenRange } from "./state.js";
import { select, sumAll, sumBy } from "./sums.js";

/** The measure of each counter, and its name. */
const COUNTERS = [
  ["input", "Input"],
  ["output", "Output"],
  ["cacheWrite", "Written to the cache"],
  ["cacheRead", "Read from the cache"],
  ["searches", "Web searches"],
];

/** @param {(string | false)[][]} facts Each a name and a value. One without a value is left out. */
function tiles(facts) {
  return el(
    "dl",
    "tiles",
    ...facts.map(([name, value]) => value && el("div", "", el("dt", "", name), el("dd", "", value))),
  );
}

/**
 * The usual day, week or month where that is known, and else as many days just before.
 * @param {import("./sums.js").Chosen} view
 */
function yardstick({ days, filters }) {
  const usual = filters.length === 0 && chosenRange().preset?.usual;
  if (usual) return { name: "Usual", amount: usual };
  const length = days.to - days.from + 1;
  const before = { from: days.from - length, to: days.from - 1 };
  if (before.from < allDays.from) return undefined;
  const { amount, unpriced } = sumAll(select(before, filters));
  const name = length === 1 ? "The day before" : `The ${exact(length)} days before`;
  return unpriced && data.unit === "cost" ? undefined : { name, amount };
}

/** @param {import("./sums.js").Chosen} view */
export function drawHeadline(view) {
  const { days, filters } = view;
  const [sum, { preset }, other] = [sumAll(view), chosenRange(), yardstick(view)];
  const larger = Math.max(sum.amount, other?.amount ?? 0);
  const pair = other && [
    [el("span", "", "This period"), shareBar(sum.amount / larger), el("span", "", String(sum))],
    [el("span", "quiet", other.name), painted(shareBar(other.amount / larger), "var(--grey)")],
    [el("span", "quiet", inUnit(data.unit, other.amount))],
  ];
  const notes = document.querySelector(`template[data-preset="${preset?.id}"]`);
  const counts = [
    ["Sessions", data.rows.session && exact(sumBy(view, "session").size)],
    ["Active days", exact(sumBy(view, "day").size)],
    ["Replies", !view.parts && exact(sum.replies)],
    ["XP", !view.parts && data.unit === "cost" && rounded(sum.xp)],
  ];
  const unpriced = [...sumBy(view, "model")].filter(([, each]) => each.unpriced);
  const models = unpriced.map(([label]) => data.rows.model.names[label]).join(", ");
  fill(
    one("#headline"),
    el("h2", "period", [periodName(days), ...filters.map(filterName)].join(" · ")),
    el("p", "figure", el("span", "", String(sum)), data.prices && el("small", "", ` at ${data.prices}`)),
    pair && el("div", "pair", ...pair.flat()),
    filters.length === 0 && notes instanceof HTMLTemplateElement && notes.content.cloneNode(true),

    models &&
      el("p", "notable", `No price is known for ${models}. `, el("code", "", "xptally doctor"), " says what to do."),
    tiles(counts),
  );
}

/** @param {import("./sums.js").Chosen} view */
export function drawTotals(view) {
  const panel = one("#totals");
  const ofReplies = view.filters.filter(({ key }) => key in data.rows);
  const sum = sumAll(select(view.days, ofReplies));
  const total = (/** @type {string} */ measure) => view.rows.reduce((all, row) => all + data.measures[measure][row], 0);
  const cost = (/** @type {number} */ amount) => (data.unit === "cost" ? dollars(amount) : "");
  /** @type {(cells: string[], tag?: "td" | "th") => HTMLElement} */
  const row = (cells, tag = "td") => el("tr", "", ...cells.map((cell, place) => el(tag, place ? "number" : "", cell)));

  const counters = COUNTERS.filter(([measure]) => measure !== "searches" || total(measure));
  const rows = counters.map(([measure, name]) => row([name, exact(total(measure)), cost(total(`${measure}Cost`))]));
  const head = row(["Tokens", "Count", data.unit === "cost" ? "Cost" : ""], "th");
  const foot = data.unit === "cost" && row(["Total", "", String(sum)]);
  const facts = [
    ["XP", exact(sum.xp)],
    ["Replies", exact(sum.replies)],
    ["Cache hits", percent(total("cacheRead"), total("input") + total("cacheWrite") + total("cacheRead")) || "none"],
    ["Cache misses", [exact(total("misses")), cost(total("missesCost"))].filter(Boolean).join(" · ")],
  ];
  const unfinished = total("unfinished") > 0 && counted(total("unfinished"), "reply", "replies");
  fill(
    panel,
    el("header", "", heading("Totals", periodName(view.days) + (view.parts ? " · of whole replies" : ""))),
    tiles(facts),
    el("table", "", el("thead", "", head), el("tbody", "", ...rows), el("tfoot", "", foot)),
    unfinished &&
      el("p", "small", `The real output is higher: Claude Code logged only a part of it for ${unfinished}.`),
  );
}
