// Numbers as the terminal writes them.

const UNITS_A_CENT = 1e5;
const grouped = new Intl.NumberFormat("en-US");

/** @param {number} count */
export function exact(count) {
  return grouped.format(count);
}

/** @param {number} value */
function oneDecimal(value) {
  return String(Math.abs(value) < 99.95 ? Math.round(value * 10) / 10 : Math.round(value));
}

/** @param {number} count */
export function rounded(count) {
  const units = ["", "k", "M", "B", "T"];
  let power = 0;
  while (power < units.length - 1 && count / 1000 ** power >= 999.5) power++;
  return oneDecimal(count / 1000 ** power) + units[power];
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  return whole ? `${oneDecimal((100 * part) / whole)}%` : "";
}

/** @param {number} cost */
export function dollars(cost) {
  const cents = Math.round(cost / UNITS_A_CENT);
  if (cents === 0 && cost > 0) return "<$0.01";
  return `$${exact(Math.floor(cents / 100))}.${String(cents % 100).padStart(2, "0")}`;
}

/**
 * @param {string} unit
 * @param {number} amount
 */
export function inUnit(unit, amount) {
  return unit === "cost" ? dollars(amount) : rounded(amount) + (unit === "xp" ? " XP" : "");
}

/**
 * @param {number} count
 * @param {string} singular
 * @param {string} plural
 */
export function counted(count, singular, plural = `${singular}s`) {
  return `${exact(count)} ${count === 1 ? singular : plural}`;
}

/**
 * From 0 to just above `tallest`, in at most five steps of 1, 2 or 5 times a power of ten.
 * @param {string} unit
 * @param {number} tallest
 */
export function ticks(unit, tallest) {
  const least = Math.max(tallest / 5, unit === "cost" ? UNITS_A_CENT : 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(tallest / step)) + 1 }, (_, place) => place * step);
}
