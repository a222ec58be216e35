// `Intl.DateTimeFormat`, and the `toLocale…String` methods of dates.

const { op } = require("cellkeep:ops");
const { ZONES, defaultHourCycle, patternFor } = require("./date-pattern.js");
const { join, numberingSystemOf, remembering, resolveLocale } = require("./locale.js");
const { Options, WIDTHS, defined, unsupported } = require("./options.js");

const [formatDate, defaultZone] = [op("intl.formatDate"), op("intl.defaultZone")];

const NUMBERS = ["numeric", "2-digit"];
const STYLES = ["full", "long", "medium", "short"];
const CALENDARS = ["gregory", "buddhist", "persian"];
const DATE = { year: "numeric", month: "numeric", day: "numeric" };
const TIME = { hour: "numeric", minute: "numeric", second: "numeric" };
const DATE_FIELDS = ["weekday", ...Object.keys(DATE)];
const TIME_FIELDS = [...Object.keys(TIME), "fractionalSecondDigits"];
const ALL_FIELDS = [...DATE_FIELDS, ...TIME_FIELDS];

/**
 * What a method shows when the options name none of its fields, and the style that it has no use for.
 * @typedef {{ fields: string[], defaults: object, refuses?: string }} Purpose
 */

/** @param {string} locale */
const defaultCalendar = (locale) =>
  /^th\b/.test(locale)
    ? "buddhist"
    : /^(fa|mzn|ps(?!-PK)|lrc(?!-IQ)|ckb-IR|uz-Arab|uz-AF)\b/.test(locale)
      ? "persian"
      : "gregory";

/** @param {string} [name] */
function resolveZone(name) {
  if (name === undefined) return defaultZone();
  const offset = /^([+-](?:[01]\d|2[0-3]))(?::?([0-5]\d))?$/.exec(name);
  return offset ? `${offset[1]}:${offset[2] ?? "00"}` : op("intl.zoneName")(name);
}

/** @type {(options: InstanceType<typeof Options>, purpose: Purpose) => Record<string, unknown>} */
function readFields(options, { fields, defaults, refuses }) {
  // ICU4X's data lacks words such as "in the morning", and it would write AM.
  if (options.raw("dayPeriod") !== undefined) throw unsupported("the option dayPeriod");
  const asked = {
    weekday: options.optional("weekday", WIDTHS),
    era: options.optional("era", WIDTHS),
    year: options.optional("year", NUMBERS),
    month: options.optional("month", [...NUMBERS, ...WIDTHS]),
    day: options.optional("day", NUMBERS),
    hour: options.optional("hour", NUMBERS),
    minute: options.optional("minute", NUMBERS),
    second: options.optional("second", NUMBERS),
    fractionalSecondDigits: options.integer("fractionalSecondDigits", 1, 3),
    timeZoneName: options.optional("timeZoneName", Object.keys(ZONES)),
  };
  const styles = defined({
    dateStyle: options.optional("dateStyle", STYLES),
    timeStyle: options.optional("timeStyle", STYLES),
  });
  const [[style], named] = [Object.keys(styles), Object.keys(defined(asked))];
  if (!style) return named.some((name) => fields.includes(name)) ? asked : { ...asked, ...defaults };
  if (named.length > 0) throw new TypeError(`Can't set option ${named[0]} when ${style} is used`);
  if (refuses && refuses in styles) throw new TypeError(`Invalid option : ${refuses}`);
  return styles;
}

/** @type {(locales: unknown, given: unknown, purpose: Purpose) => { resolved: object, tag: string, spec: string }} */
function resolve(locales, given, purpose) {
  const options = new Options("DateTimeFormat", given);
  const hour12 = options.flag("hour12");
  const askedCycle = options.optional("hourCycle", ["h11", "h12", "h23", "h24"]);
  const locale = resolveLocale(locales, {
    calendar: options.text("calendar"),
    hourCycle: hour12 === undefined ? askedCycle : hour12 ? "h12" : "h23",
    numberingSystem: options.text("numberingSystem"),
  });
  const fields = readFields(options, purpose);
  const calendar = locale.settings.ca ?? defaultCalendar(locale.base);
  if (!CALENDARS.includes(calendar) && (fields.dateStyle || DATE_FIELDS.some((name) => fields[name]))) {
    throw unsupported(`the ${calendar} calendar: it has ${CALENDARS.join(", ")}`);
  }
  const hourCycle = fields.hour || fields.timeStyle ? (locale.settings.hc ?? defaultHourCycle(locale.base)) : undefined;
  if (hourCycle === "h24") throw unsupported('the hour cycle h24: use "h23"');
  const resolved = defined({
    locale: locale.locale,
    calendar,
    numberingSystem: numberingSystemOf(locale),
    timeZone: resolveZone(options.text("timeZone")),
    hourCycle,
    hour12: hourCycle && hourCycle !== "h23",
    ...fields,
  });
  const tag = join(locale.base, { ca: calendar, hc: hourCycle, nu: locale.settings.nu });
  return {
    resolved,
    tag,
    spec: JSON.stringify({ locale: tag, pattern: patternFor(tag, resolved), zone: resolved.timeZone }),
  };
}

/** @param {Purpose} purpose */
const resolver = (purpose) =>
  remembering((locales, options) => resolve(locales, options, purpose), op("intl.zoneSetting"));

const formatterFor = resolver({ fields: ALL_FIELDS, defaults: DATE });

/** @param {unknown} [date] */
function timeOf(date = Date.now()) {
  const time = new Date(Number(date)).getTime();
  if (Number.isNaN(time)) throw new RangeError("Invalid time value");
  return time;
}

/**
 * Like V8, this gives a plain space before AM and PM, since so much code parses it.
 * @type {(spec: string, time: number) => string}
 */
const format = (spec, time) => formatDate(spec, time, false).replaceAll("\u202f", " ");

class DateTimeFormat {
  #resolved;
  #tag;
  #spec;
  /** @type {((date?: unknown) => string) | undefined} */
  #format;

  /**
   * @param {unknown} [locales]
   * @param {unknown} [options]
   */
  constructor(locales, options) {
    const { resolved, tag, spec } = formatterFor(locales, options);
    this.#resolved = resolved;
    this.#tag = tag;
    this.#spec = spec;
  }

  get format() {
    return (this.#format ??= (date) => format(this.#spec, timeOf(date)));
  }

  /** @param {unknown} [date] */
  formatToParts(date) {
    return formatDate(this.#spec, timeOf(date), true);
  }

  /** @type {(start: unknown, end: unknown) => string} */
  formatRange(start, end) {
    const parts = this.formatRangeToParts(start, end);
    const text = parts.map(({ value }) => value).join("");
    return parts.every(({ source }) => source === "shared") ? this.format(start) : text;
  }

  /** @type {(start: unknown, end: unknown) => { value: string, source: string }[]} */
  formatRangeToParts(start, end) {
    if (start === undefined || end === undefined) throw new TypeError("A range needs a start and an end");
    return require("./date-range.js").formatRangeToParts(this.#tag, this.#resolved, [timeOf(start), timeOf(end)]);
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }
}

/** @type {(purpose: Purpose) => (date: Date, locales: unknown, options: unknown) => string} */
function method(purpose) {
  const resolveFor = resolver(purpose);
  return (date, locales, options) => {
    const time = Date.prototype.getTime.call(date);
    return Number.isNaN(time) ? "Invalid Date" : format(resolveFor(locales, options).spec, time);
  };
}

module.exports = {
  DateTimeFormat,
  toLocaleString: method({ fields: ALL_FIELDS, defaults: { ...DATE, ...TIME } }),
  toLocaleDateString: method({ fields: DATE_FIELDS, defaults: DATE, refuses: "timeStyle" }),
  toLocaleTimeString: method({ fields: TIME_FIELDS, defaults: TIME, refuses: "dateStyle" }),
};
