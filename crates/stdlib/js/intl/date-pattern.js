// From the options of `Intl.DateTimeFormat` to a pattern.
//
// ICU4X has patterns for sets of fields in three lengths, while ECMA-402 gives each field its own width. So the
// nearest pattern is fitted. Here a pattern is a template such as `{MMM} {d}, {y}`, whose other text is literal.

const { op } = require("cellkeep:ops");
const { unsupported } = require("./options.js");

const datePattern = op("intl.datePattern");

/** @typedef {Record<string, any>} Resolved */

/** @type {Record<string, number>} How many letters ask for each width. */
const LETTERS = { numeric: 1, "2-digit": 2, short: 3, long: 4, narrow: 5 };
/** @type {Record<string, string>} */
const ZONES = {
  short: "z",
  long: "zzzz",
  shortOffset: "O",
  longOffset: "OOOO",
  shortGeneric: "v",
  longGeneric: "vvvv",
};
const FIELD_SETS = ["y", "M", "d", "E", "yM", "Md", "dE", "MdE", "yMd", "yMdE"];

/**
 * Locales whose all-numeric date is not their short date with a whole year, which is all that ICU4X has.
 * @type {Record<string, string>}
 */
const NUMERIC_DATES = {};

/** @type {(locale: string, fields: object) => string} */
const template = (locale, fields) =>
  datePattern(locale, fields).replace(
    /''|'((?:[^']|'')*)'|([A-Za-z])\2*/g,
    (/** @type {string} */ all, /** @type {string=} */ quoted, /** @type {string=} */ letter) =>
      letter ? `{${all}}` : (quoted ?? all).replaceAll("''", "'"),
  );

/** @param {string} template */
const toPattern = (template) =>
  template.replace(
    /\{(\w+)\}|[^{]+/g,
    (text, field) => field ?? (/[A-Za-z']/.test(text) ? `'${text.replaceAll("'", "''")}'` : text),
  );

/**
 * Gives a field another width. `numeric` leaves the padding to the locale, and a number never becomes a name.
 * @param {string} text
 * @param {string} letters Those that can stand for the field.
 * @param {string} [width]
 */
function fit(text, letters, width) {
  if (width === undefined || width === "numeric") return text;
  return text.replace(new RegExp(`\\{([${letters}])+\\}`), (field, letter) =>
    "ML".includes(letter) && LETTERS[width] > 2 && field.length < "{MMM}".length
      ? field
      : `{${letter.repeat(LETTERS[width])}}`,
  );
}

/** @type {(locale: string, options: Resolved) => string} */
function dateTemplate(locale, { dateStyle, era, year, month, day, weekday }) {
  if (dateStyle) {
    return dateStyle === "full"
      ? template(locale, { date: "yMdE", length: "long" })
      : template(locale, { date: "yMd", length: dateStyle });
  }
  const date = [(year ?? era) && "y", month && "M", day && "d", weekday && "E"].join("");
  if (!date) return "";
  if (!FIELD_SETS.includes(date)) throw unsupported("that set of date fields: format them one at a time");
  const of = (/** @type {string} */ length) => template(locale, { date, length, year: era ? "Gy" : year && "y" });
  let text = of(month === "long" ? "long" : LETTERS[month] > 2 ? "medium" : "short");
  // Some locales write a medium date in numbers.
  if (LETTERS[month] > 2 && !/\{[ML]{3}/.test(text)) text = of("long");
  if (date === "yMd" && !era && LETTERS[month] <= 2) {
    const [language, ...rest] = locale.split("-");
    text = NUMERIC_DATES[`${language}-${rest[0]}`] ?? NUMERIC_DATES[language] ?? text;
  }
  if (date.length === 1) text = text.replace(/\{([dML])\1\}/, "{$1}");
  const widths = { G: era, y: year, ML: month, d: day, Ec: weekday };
  return Object.entries(widths).reduce((text, [letters, width]) => fit(text, letters, width), text);
}

/** @type {(locale: string, options: Resolved) => string} */
function timeTemplate(locale, options) {
  const { timeStyle, hourCycle, dayPeriod, hour, minute, second, fractionalSecondDigits } = options;
  const zone = ZONES[timeStyle === "full" ? "long" : timeStyle === "long" ? "short" : options.timeZoneName];
  const fraction = "S".repeat(fractionalSecondDigits ?? 0);
  let text;
  if (timeStyle || hour) {
    if (hour && !minute && (second || fraction)) throw unsupported("hours and seconds without minutes");
    const time = timeStyle === "short" ? "jm" : timeStyle || second || fraction ? "jms" : minute ? "jm" : "j";
    text = fit(template(locale, { time, zone: Boolean(zone) }), "hHK", hour);
    if (hourCycle === "h11" || hourCycle === "h12")
      text = text.replace(/\{[hK]+\}/, (field) => field.replace(/\w/g, hourCycle === "h11" ? "K" : "h"));
    if (dayPeriod) text = text.replace(/\{[ab]+\}/, "{B}");
  } else {
    if (fraction && !second) throw unsupported("fractionalSecondDigits without seconds");
    const clock =
      minute && second
        ? /\{mm\}.*\{ss\}/.exec(template(locale, { time: "jms" }))?.[0]
        : minute
          ? "{m}"
          : second && "{s}";
    text = [clock, dayPeriod && "{B}", zone && "{z}"].filter(Boolean).join(" ");
  }
  if (fraction) text = text.replace(/\{(s+)\}/, `{$1}.{${fraction}}`);
  return fit(text, "B", dayPeriod).replace("{z}", `{${zone}}`);
}

/** How the locale joins a date of that length to a time, with `{1}` for the date and `{0}` for the time. */
function glue(/** @type {string} */ locale, /** @type {string} */ length, /** @type {string} */ date) {
  return template(locale, { length, date, time: "jm" })
    .replace(template(locale, { length, date }), "{1}")
    .replace(/\{[hHKaBb]+\}.*\{(mm|[aBb]+)\}/, "{0}");
}

/**
 * @param {string} locale With the hour cycle as a keyword.
 * @param {Resolved} options
 */
function patternFor(locale, options) {
  const [date, time] = [dateTemplate(locale, options), timeTemplate(locale, options)];
  if (!date || !time) return toPattern(date || time);
  const { dateStyle, month, weekday } = options;
  const style = dateStyle ?? (month === "long" ? (weekday ? "full" : "long") : month === "short" ? "medium" : "short");
  const isWeekdayOnly = /^\{[Ec]+\}$/.test(date) && options.minute;
  const joined = isWeekdayOnly
    ? glue(locale, "medium", "E")
    : style === "full"
      ? glue(locale, "long", "yMdE")
      : glue(locale, style, "yMd");
  return toPattern(joined.replace(/\{[01]\}/g, (place) => (place === "{1}" ? date : time)));
}

/** @type {(locale: string) => string} */
const defaultHourCycle = (locale) => (/\{[hK]/.test(template(locale, { time: "jm" })) ? "h12" : "h23");

module.exports = { ZONES, defaultHourCycle, patternFor };
