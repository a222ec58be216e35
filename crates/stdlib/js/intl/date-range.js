// `formatRange` of dates, which shows once what both ends share.
//
// ICU4X gives the shape of a range of dates, or of times within a day, and the formatter's own words are put in it.
// Whatever has no such shape is written twice.

const { op } = require("cellkeep:ops");
const { dateFields, patternFor, timePatternFor } = require("./date-pattern.js");

const [formatDate, formatRange, rangeGlue] = ["formatDate", "formatDateRange", "rangeGlue"].map((name) =>
  op(`intl.${name}`),
);

/**
 * @typedef {{ type: string, value: string }} Part
 * @typedef {import("./date-pattern.js").Resolved} Resolved
 */

const TIME_TYPES = ["hour", "minute", "second", "fractionalSecond", "dayPeriod", "timeZoneName"];

/** @type {(part: Part) => boolean} */
const isTime = ({ type }) => TIME_TYPES.includes(type);
/** @type {(text: string) => boolean} */
const isNumber = (text) => /^\p{Nd}+$/u.test(text);

/**
 * Adds the larger fields in which the ends differ, without which the range would mislead.
 * @type {(options: Resolved, differs: Record<string, boolean>) => Resolved}
 */
function widen(options, differs) {
  const { dateStyle, year, month, day, weekday } = options;
  if (dateStyle || !differs.day) return options;
  if (!(year || month || day || weekday)) return { ...options, year: "numeric", month: "numeric", day: "numeric" };
  const needsYear = differs.year && (month || day);
  return {
    ...options,
    year: year ?? (needsYear ? "numeric" : undefined),
    month: month ?? (differs.month && day ? "numeric" : undefined),
  };
}

/**
 * ICU4X's range, with the values of the two ends. Its padding stays, unless the options ask for some.
 * @type {(shape: Part[], ends: Part[][], options: Resolved) => Part[]}
 */
function fill(shape, ends, options) {
  return shape.map(({ type, value }, index) => {
    const end = ends[shape.findIndex((part) => part.type === type) < index ? 1 : 0];
    const own = type === "literal" ? undefined : end.find((part) => part.type === type)?.value;
    if (own === undefined || isNumber(own) !== isNumber(value)) return { type, value };
    return { type, value: isNumber(own) && type !== "year" && options[type] !== "2-digit" ? value : own };
  });
}

/** @type {(locale: string, ends: Part[][]) => Part[]} */
const writeTwice = (locale, ends) =>
  rangeGlue(locale)
    .split(/\{(\d)\}/)
    .flatMap((/** @type {any} */ value, /** @type {number} */ index) =>
      index % 2 ? ends[value] : value ? [{ type: "literal", value }] : [],
    );

/**
 * Each end reaches from the first to the last of the fields that appear twice.
 * @param {Part[]} parts
 */
function withSources(parts) {
  const types = parts.map(({ type }) => type);
  const repeated = types.filter((type, index) => type !== "literal" && types.indexOf(type) < index);
  /** @type {(places: number[], index: number) => boolean} */
  const spans = (places, index) => Math.min(...places) <= index && index <= Math.max(...places);
  const [firsts, lasts] = [
    repeated.map((type) => types.indexOf(type)),
    repeated.map((type) => types.lastIndexOf(type)),
  ];
  return parts.map((part, index) => ({
    ...part,
    source: spans(firsts, index) ? "startRange" : spans(lasts, index) ? "endRange" : "shared",
  }));
}

/** @type {(locale: string, given: Resolved, times: number[]) => Part[]} */
function rangeParts(locale, given, times) {
  const zone = given.timeZone;
  /** @type {(pattern: string) => Part[][]} */
  const format = (pattern) => times.map((time) => formatDate(JSON.stringify({ locale, pattern, zone }), time, true));
  /** @type {(ends: Part[][]) => boolean} */
  const differ = ([start, end]) => JSON.stringify(start) !== JSON.stringify(end);
  const differs = { year: differ(format("Gy")), month: differ(format("GyM")), day: differ(format("GyMd")) };
  const options = widen(given, differs);
  const ends = format(patternFor(locale, options));
  /** @type {(fields?: object) => Part[]} */
  const shaped = (fields) => fill(formatRange(JSON.stringify([locale, fields, zone]), ...times), ends, options);

  const [start] = ends;
  if (!differ(ends)) return start;
  if (!start.some(isTime)) {
    const hasShape =
      options.calendar === "gregory" && !differ(format("G")) && (options.dateStyle || !options.weekday || options.day);
    return hasShape ? shaped(dateFields(locale, options)) : writeTwice(locale, ends);
  }
  if (differs.day) return writeTwice(locale, ends);

  // Within a day, only the time is a range.
  const { timeStyle, hour, minute, second, timeZoneName, hourCycle } = options;
  const hasShape = (timeStyle === "short" || (hour && !second && !timeZoneName)) && hourCycle !== "h11";
  const range = hasShape
    ? shaped({ time: timeStyle || minute ? "jm" : "j" })
    : writeTwice(locale, format(timePatternFor(locale, options)));
  return format(patternFor(locale, options, "\0"))[0].flatMap(({ type, value }) =>
    value.split(/(\0)/).flatMap((value) => (value === "\0" ? range : value ? [{ type, value }] : [])),
  );
}

/** @type {(...args: Parameters<typeof rangeParts>) => ReturnType<typeof withSources>} */
const formatRangeToParts = (locale, options, times) => withSources(rangeParts(locale, options, times));

module.exports = { formatRangeToParts };
