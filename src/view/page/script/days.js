// Days are numbered from 1970. The rows' days are already local, so the browser's time zone plays no part.

/** @typedef {{ from: number, to: number }} Days Both ends are included. */
/** @typedef {"day" | "week" | "month" | "year"} Step */

const MILLIS_A_DAY = 86_400_000;
const MONTHS = "January February March April May June July August September October November December".split(" ");
const WEEKDAYS = "Sun Mon Tue Wed Thu Fri Sat".split(" ");

/** @param {string} text As in 2026-11-03. Anything else gives NaN. */
export function parseDay(text) {
  return /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) / MILLIS_A_DAY : Number.NaN;
}

/** @param {number} day */
export function isoDay(day) {
  return new Date(day * MILLIS_A_DAY).toISOString().slice(0, 10);
}

/** @param {number} day */
function civil(day) {
  const at = new Date(day * MILLIS_A_DAY);
  return { year: at.getUTCFullYear(), month: at.getUTCMonth(), date: at.getUTCDate(), weekday: at.getUTCDay() };
}

/**
 * @param {number} year
 * @param {number} month From 0.
 * @param {number} date
 */
function numbered(year, month, date) {
  return Date.UTC(year, month, date) / MILLIS_A_DAY;
}

/**
 * The week, month or year that a day lies in. A week begins on Monday.
 * @param {Step} step
 * @param {number} day
 * @returns {Days}
 */
export function around(step, day) {
  const { year, month, weekday } = civil(day);
  const monday = day - ((weekday + 6) % 7);
  if (step === "week") return { from: monday, to: monday + 6 };
  if (step === "month") return { from: numbered(year, month, 1), to: numbered(year, month + 1, 0) };
  if (step === "year") return { from: numbered(year, 0, 1), to: numbered(year, 11, 31) };
  return { from: day, to: day };
}

/**
 * `Nov 3`, `Nov 2026` or `2026`, as on an axis.
 * @param {number} day
 * @param {Step} step
 */
export function shortDay(day, step = "day") {
  const { year, month, date } = civil(day);
  return step === "year" ? String(year) : `${MONTHS[month].slice(0, 3)} ${step === "month" ? year : date}`;
}

/** @param {Days} days */
export function periodName({ from, to }) {
  const [first, last] = [civil(from), civil(to)];
  const isWhole = (/** @type {Step} */ step) => around(step, from).from === from && around(step, from).to === to;
  if (from === to) return `${WEEKDAYS[first.weekday]}, ${shortDay(from)}, ${first.year}`;
  if (isWhole("year")) return String(first.year);
  if (isWhole("month")) return `${MONTHS[first.month]} ${first.year}`;
  return `${shortDay(from)}${first.year === last.year ? "" : `, ${first.year}`} – ${shortDay(to)}, ${last.year}`;
}

/**
 * Finds `2026-12-27`, `Dec 27`, `27 December` or `Dec 27, 2026` among other words.
 * @param {string} text In lower case.
 * @param {Days[]} ranges A day without its year is the latest in the first of these that has such a day.
 * @returns {{ day: number, rest: string } | undefined}
 */
export function findDay(text, ranges) {
  const iso = text.match(/\b\d{4}-\d\d-\d\d\b/)?.[0] ?? "";
  if (!Number.isNaN(parseDay(iso))) return { day: parseDay(iso), rest: text.replace(iso, "") };
  for (const [month, name] of MONTHS.entries()) {
    const word = `(?:${name.toLowerCase()}|${name.toLowerCase().slice(0, 3)})`;
    const found = text.match(`\\b(?:${word} +(\\d\\d?)|(\\d\\d?) +${word})\\b(?:,? +(\\d{4})\\b)?`);
    if (!found) continue;
    const inYear = (/** @type {number} */ year) => numbered(year, month, Number(found[1] ?? found[2]));
    const latest = ranges.flatMap(({ from, to }) =>
      [0, 1].map((back) => inYear(civil(to).year - back)).filter((day) => from <= day && day <= to),
    );
    const day = found[3] ? inYear(Number(found[3])) : (latest[0] ?? inYear(civil(ranges[0].to).year));
    return { day, rest: text.replace(found[0], "") };
  }
}
