// What is chosen. It is all in the address's fragment, so that Back and reload work.

import { allDays, columnOf, data, dayOfRow, KEYS, presets } from "./data.js";
import { isoDay, parseDay } from "./days.js";

/** @typedef {{ key: string, name: string, label: number }} Filter The label is -1 for a name that no row has. */
/** @typedef {Record<string, string | null>} Changes Null takes a choice back. */

/** The days that can be chosen. */
export const bounds = { from: Math.min(...presets.map(({ from }) => from)), to: allDays.to };
/** A page of a span opens on all of it. So does one with nothing in the last 30 days. */
const opening =
  presets.find(({ id, from }) => id === "30d" && !data.hasSpan && dayOfRow.some((day) => day >= from)) ?? allDays;

/** @param {string} name */
export function chosen(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name);
}

/**
 * @param {Changes} changes
 * @param {"pushState" | "replaceState"} how Back undoes what is pushed.
 */
export function change(changes, how = "pushState") {
  const all = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) all.delete(name);
    else all.set(name, value);
  }
  if (String(all) === location.hash.slice(1)) return;
  history[how](how === "pushState" ? changes : null, "", `#${all}`);
  dispatchEvent(new Event("popstate"));
}

/** @param {import("./days.js").Days} days */
export function chooseDays({ from, to }) {
  change({ from: isoDay(from), to: isoDay(to), bars: null });
}

/** Free dates go before the preset, which comes back when they are taken off. */
export function chosenRange() {
  const preset = presets.find(({ id }) => id === chosen("range")) ?? opening;
  const ends = ["from", "to"].map((name) => parseDay(chosen(name) ?? ""));
  if (ends.some(Number.isNaN)) return { from: preset.from, to: preset.to, preset };
  const [from, to] = ends.map((day) => Math.max(bounds.from, Math.min(bounds.to, day))).sort((a, b) => a - b);
  return { from, to, preset: undefined };
}

/**
 * A private page's sources are shares of the cost, which say nothing of XP.
 * @param {string} key
 */
export function canNarrow(key) {
  return key in data.rows || (key in data.parts && data.unit === "cost");
}

/** @returns {Filter[]} */
export function chosenFilters() {
  return Object.keys(KEYS).flatMap((key) => {
    const name = chosen(key);
    return name !== null && canNarrow(key) ? { key, name, label: columnOf(key).names.indexOf(name) } : [];
  });
}

/**
 * Narrows the page to a value, or takes that filter off if it is on.
 * @param {string} key
 * @param {number} label
 * @param {Changes} further What else changes when it goes on.
 */
export function toggle(key, label, further = {}) {
  const name = columnOf(key).names[label];
  change(chosen(key) === name ? { [key]: null } : { [key]: name, ...further });
}
