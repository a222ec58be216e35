// English for the units that ICU4X has no names for: those of data, temperature, angle and rate.

const { unsupported } = require("./options.js");

/** @typedef {[one: string, other: string]} Forms What stands around `{0}`. */

/** @type {(suffix: string) => Forms} */
const same = (suffix) => [`{0}${suffix}`, `{0}${suffix}`];
/** @type {(one: string, other?: string) => Forms} */
const spelled = (one, other = `${one}s`) => [`{0} ${one}`, `{0} ${other}`];
/** @type {(name: string, symbol: string) => Record<string, Forms>} */
const measure = (name, symbol) => ({ long: spelled(name), short: same(` ${symbol}`), narrow: same(symbol) });

/** @type {Record<string, Record<string, Forms>>} */
const UNITS = {
  bit: measure("bit", "bit"),
  byte: { ...measure("byte", "B"), short: same(" byte") },
  kilobit: measure("kilobit", "kb"),
  kilobyte: measure("kilobyte", "kB"),
  megabit: measure("megabit", "Mb"),
  megabyte: measure("megabyte", "MB"),
  gigabit: measure("gigabit", "Gb"),
  gigabyte: measure("gigabyte", "GB"),
  terabit: measure("terabit", "Tb"),
  terabyte: measure("terabyte", "TB"),
  petabyte: measure("petabyte", "PB"),
  celsius: { long: spelled("degree Celsius", "degrees Celsius"), short: same("°C"), narrow: same("°C") },
  fahrenheit: { long: spelled("degree Fahrenheit", "degrees Fahrenheit"), short: same("°F"), narrow: same("°") },
  degree: { ...measure("degree", "°"), short: same(" deg") },
  percent: { long: same(" percent"), short: same("%"), narrow: same("%") },
  "kilometer-per-hour": { ...measure("", "km/h"), long: spelled("kilometer per hour", "kilometers per hour") },
  "meter-per-second": { ...measure("", "m/s"), long: spelled("meter per second", "meters per second") },
  "mile-per-hour": { ...measure("", "mph"), long: spelled("mile per hour", "miles per hour") },
};

/** @type {Record<string, string>} */
const PERIODS = { second: "s", minute: "min", hour: "h", day: "d", week: "w", month: "m", year: "y" };

/**
 * The forms of a unit, or `undefined` if it is for ICU4X to name.
 * @param {string} locale
 * @param {string} unit
 * @param {string} width
 */
function englishForms(locale, unit, width) {
  const [amount, period] = Object.hasOwn(UNITS, unit) ? [unit] : unit.split("-per-");
  if (!Object.hasOwn(UNITS, amount)) return undefined;
  if (!/^en\b/.test(locale) || (period && !Object.hasOwn(PERIODS, period))) {
    throw unsupported(`the unit ${unit} in the locale ${locale}`);
  }
  const rate = !period ? "" : width === "long" ? ` per ${period}` : `/${PERIODS[period]}`;
  return UNITS[amount][width].map((form) => form + rate);
}

module.exports = { englishForms };
