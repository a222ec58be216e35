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

/** ICU4X has only the short date to offer for a numeric one, and some locales pad the two differently. */
const PADDINGS = [
  {
    locales: /^(be|cs|da|de|et|gl|id|ja|ka|ms|nb|nl|nn|no|sl|sw|te|vi|en-IE|en-IN|es-CO|es-MX)\b/,
    day: "{d}",
    month: "{M}",
  },
  { locales: /^(lv|pl)\b/, day: "{d}", month: "{MM}" },
  { locales: /^(tr|fr-BE)\b/, day: "{dd}", month: "{MM}" },
];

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

/**
 * The nearest of ICU4X's sets of fields, if the options show a date.
 * @type {(locale: string, options: Resolved) => { date: string, length: string, year?: string } | undefined}
 */
function dateFields(locale, { dateStyle, era, year, month, day, weekday }) {
  if (dateStyle === "full") return { date: "yMdE", length: "long" };
  // Canada's short date is the idiom for an ISO date, but ICU4X would drop its century and its padding.
  if (dateStyle) return { date: "yMd", length: dateStyle, year: locale.startsWith("en-CA") ? "y" : undefined };
  const date = [(year ?? era) && "y", month && "M", day && "d", weekday && "E"].join("");
  if (!date) return undefined;
  if (!FIELD_SETS.includes(date)) throw unsupported("that set of date fields: format them one at a time");
  const hasName = LETTERS[month] > 2;
  const fields = {
    date,
    length: month === "long" ? "long" : hasName ? "medium" : "short",
    year: era ? "Gy" : year && "y",
  };
  // Some locales write a medium date in numbers.
  return hasName && !/\{[ML]{3}/.test(template(locale, fields)) ? { ...fields, length: "long" } : fields;
}

/** @type {(locale: string, options: Resolved) => string} */
function dateTemplate(locale, options) {
  const { dateStyle, era, year, month, day, weekday } = options;
  const fields = dateFields(locale, options);
  if (!fields) return "";
  let text = template(locale, fields);
  if (dateStyle) return text;
  const padding = day && LETTERS[month] <= 2 && PADDINGS.find(({ locales }) => locales.test(locale));
  if (padding) text = text.replace(/\{d+\}/, padding.day).replace(/\{M+\}/, padding.month);
  if (fields.date.length === 1) text = text.replace(/\{([dML])\1\}/, "{$1}");
  const widths = { G: era, y: year, ML: month, d: day, Ec: weekday };
  return Object.entries(widths).reduce((text, [letters, width]) => fit(text, letters, width), text);
}

/** @type {(locale: string, options: Resolved) => string} */
function timeTemplate(locale, options) {
  const { timeStyle, hourCycle, hour, minute, second, fractionalSecondDigits } = options;
  const zone = ZONES[timeStyle === "full" ? "long" : timeStyle === "long" ? "short" : options.timeZoneName];
  const fraction = "S".repeat(fractionalSecondDigits ?? 0);
  let text;
  if (timeStyle || hour) {
    if (hour && !minute && (second || fraction)) throw unsupported("hours and seconds without minutes");
    const time = timeStyle === "short" ? "jm" : timeStyle || second || fraction ? "jms" : minute ? "jm" : "j";
    text = template(locale, { time, zone: Boolean(zone) });
    // As in ICU, asking for padded minutes alone takes the padding off a 24-hour locale's hours.
    const isBare =
      hourCycle !== "h23" || (time === "jm" && minute === "2-digit" && defaultHourCycle(options.locale) === "h23");
    if (hour === "numeric" && isBare) text = text.replace(/\{([hHK])+\}/, "{$1}");
    text = fit(text, "hHK", hour);
    // The locale's pattern may count from 0 or from 12.
    if (hourCycle !== "h23") text = text.replace(/(?<=\{[hK]?)[hK]/g, hourCycle === "h11" ? "K" : "h");
  } else {
    if (fraction && !second) throw unsupported("fractionalSecondDigits without seconds");
    const clock =
      minute && second
        ? /\{mm\}.*\{ss\}/.exec(template(locale, { time: "jms" }))?.[0]
        : minute
          ? "{m}"
          : second && "{s}";
    text = [clock, zone && "{z}"].filter(Boolean).join(" ");
  }
  if (fraction) text = text.replace(/\{(s+)\}/, `{$1}.{${fraction}}`);
  return text.replace("{z}", `{${zone}}`);
}

/**
 * How the locale joins a date of that length to a time, with `{1}` for the date and `{0}` for the time.
 * @type {(locale: string, length: string, date: string) => string}
 */
function glue(locale, length, date) {
  return template(locale, { length, date, time: "jm" })
    .replace(template(locale, { length, date }), "{1}")
    .replace(template(locale, { length, time: "jm" }), "{0}");
}

/**
 * @param {string} locale With the calendar and the hour cycle as keywords.
 * @param {Resolved} options
 * @param {string} [time] What stands in the place of the time.
 */
function patternFor(locale, options, time = timeTemplate(locale, options)) {
  const date = dateTemplate(locale, options);
  if (!date || !time) return toPattern(date || time);
  const { dateStyle, month, weekday } = options;
  const style = dateStyle ?? (month === "long" ? (weekday ? "full" : "long") : month === "short" ? "medium" : "short");
  const isWeekdayOnly = /^\{[Ec]+\}$/.test(date);
  const joined = isWeekdayOnly
    ? glue(locale, "medium", "E")
    : style === "full"
      ? glue(locale, "long", "yMdE")
      : glue(locale, style, "yMd");
  // Where the two are woven together, and so cannot be cut out, a space joins them.
  return toPattern(
    (joined
      .match(/\{\w+\}/g)
      ?.sort()
      .join("") === "{0}{1}"
      ? joined
      : "{1} {0}"
    ).replace(/\{[01]\}/g, (place) => (place === "{1}" ? date : time)),
  );
}

/** @type {(locale: string) => string} */
const defaultHourCycle = (locale) => (/\{[hK]/.test(template(locale, { time: "jm" })) ? "h12" : "h23");

/** @type {(locale: string, options: Resolved) => string} */
const timePatternFor = (locale, options) => toPattern(timeTemplate(locale, options));

module.exports = { ZONES, dateFields, defaultHourCycle, patternFor, timePatternFor };
