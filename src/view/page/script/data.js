// The rows that the page holds, as `data.rs` writes them. Costs are in ten-millionths of a dollar.

import { parseDay } from "./days.js";
import { one } from "./dom.js";

/**
 * One key's value in each row.
 * @typedef {object} Column
 * @property {string[]} names A part that has no such key has an empty one.
 * @property {string[]} [short]
 * @property {string[]} [details] What each name means.
 * @property {number[]} labels Places in `names`.
 */

/**
 * @typedef {object} Data
 * @property {"cost" | "xp"} unit The measure that the page leads with.
 * @property {string | null} prices Whose they are, as in "list prices".
 * @property {boolean} isPrivate
 * @property {boolean} hasSpan The command named a time.
 * @property {boolean} isFiltered The command had any other filter.
 * @property {{ id: string, title: string, from: string, to: string, usual: number | null }[]} presets
 * @property {Record<string, Column>} rows
 * @property {Record<string, number[]>} measures For each row.
 * @property {Record<string, Column>} parts What a cost can go on: a source, and within it a tool, a file and so on.
 * @property {number[][]} charges For each row: a part, its cost and its calls, then the next part.
 * @property {[title: string, began: string, ended: string, resume: string[] | null][]} sessions By their labels.
 *   A line break in `resume` stands for the id.
 */

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const digitOfCode = Array.from({ length: 128 }, (_, code) => LETTERS.indexOf(String.fromCharCode(code)));

/** @param {string} text Numbers as in a source map: five bits a letter, the lowest first, with the sign before them. */
function unpacked(text) {
  const numbers = [];
  for (let at = 0, value = 0, weight = 1; at < text.length; at++) {
    const digit = digitOfCode[text.charCodeAt(at)];
    value += (digit % 32) * weight;
    weight *= 32;
    if (digit >= 32) continue;
    numbers.push(value % 2 ? (1 - value) / 2 : value / 2);
    value = 0;
    weight = 1;
  }
  return numbers;
}

const written = JSON.parse(one("#data").textContent);
const measures = Object.entries(written.measures).map(([name, text]) => [name, unpacked(text)]);
/** @type {Data} */
export const data = { ...written, measures: Object.fromEntries(measures), charges: written.charges.map(unpacked) };
export const presets = data.presets.map((each) => ({ ...each, from: parseDay(each.from), to: parseDay(each.to) }));
/** The range of all rows. */
export const allDays = presets[presets.length - 1];
const dayNumbers = data.rows.day.names.map(parseDay);
export const dayOfRow = data.rows.day.labels.map((label) => dayNumbers[label]);

/**
 * What the page can be narrowed to, with its name for one and for several.
 * @type {Record<string, [string, string]>}
 */
export const KEYS = {
  repo: ["Repository", "Repositories"],
  branch: ["Branch", "Branches"],
  pr: ["Pull request", "Pull requests"],
  model: ["Model", "Models"],
  agent: ["Agent", "Agents"],
  machine: ["Machine", "Machines"],
  session: ["Session", "Sessions"],
  source: ["Source", "Sources"],
  tool: ["Tool", "Tools"],
  file: ["File", "Files"],
  command: ["Command", "Commands"],
  hook: ["Hook", "Hooks"],
  startup: ["Part of start-up", "Start-up"],
};

/** @param {string} key */
export function columnOf(key) {
  return data.rows[key] ?? data.parts[key];
}

/**
 * @param {string} key
 * @param {number} label
 */
export function shortName(key, label) {
  const { names, short } = columnOf(key);
  return key === "session" ? data.sessions[label][0] || "(no title)" : (short ?? names)[label];
}
