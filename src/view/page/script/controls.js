// The range and the filters, which stay in view at the top.

import { KEYS, presets, shortName } from "./data.js";
import { isoDay, parseDay, periodName } from "./days.js";
import { button, choices, el, fill, one } from "./dom.js";
import { bounds, change, chooseDays, chosenRange } from "./state.js";

const presetsFrame = el("div", "presets");
const chips = el("div", "chips");
const [fromBox, toBox] = ["From", "To"].map((ariaLabel) =>
  Object.assign(el("input"), { type: "date", ariaLabel, min: isoDay(bounds.from), max: isoDay(bounds.to) }),
);
// A date that is still being typed is not valid, or is out of bounds.
for (const box of [fromBox, toBox]) {
  box.required = true;
  box.addEventListener("change", () => {
    if (!box.validity.valid) return;
    const [day, { from, to }] = [parseDay(box.value), chosenRange()];
    chooseDays(box === fromBox ? { from: day, to: Math.max(day, to) } : { from: Math.min(day, from), to: day });
  });
  box.addEventListener("blur", () => showDates(chosenRange()));
}
fill(one("#controls"), presetsFrame, el("div", "dates", fromBox, "–", toBox), chips);

/** @param {import("./days.js").Days} days */
function showDates({ from, to }) {
  if (fromBox.value !== isoDay(from)) fromBox.value = isoDay(from);
  if (toBox.value !== isoDay(to)) toBox.value = isoDay(to);
}

/**
 * @param {string} kind
 * @param {string} name
 * @param {import("./state.js").Changes} removal
 */
function chip(kind, name, removal) {
  const content = [el("span", "quiet", kind), el("span", "name", name), "×"];
  const element = button("chip", `chip ${kind}`, () => change(removal), ...content);
  element.ariaLabel = `Take off the filter ${kind}: ${name}`;
  return element;
}

/** @param {import("./state.js").Filter} filter */
export function filterName({ key, name, label }) {
  return label < 0 ? name : shortName(key, label);
}

/** @param {import("./sums.js").Chosen} view */
export function drawControls({ days, filters }) {
  const { preset } = chosenRange();
  const options = presets.map(({ id, title }) => [id, title]);
  const choose = (/** @type {string} */ range) => change({ range, from: null, to: null, bars: null });
  fill(presetsFrame, choices("Range", options, preset?.id, choose));
  showDates(days);

  const all = filters.map((filter) => chip(KEYS[filter.key][0], filterName(filter), { [filter.key]: null }));
  if (!preset) all.unshift(chip("Dates", periodName(days), { from: null, to: null, bars: null }));
  const none = Object.fromEntries([...Object.keys(KEYS), "from", "to", "bars"].map((name) => [name, null]));
  fill(chips, ...all, all.length > 1 && button("link", "clear", () => change(none), "Clear all"));
}
