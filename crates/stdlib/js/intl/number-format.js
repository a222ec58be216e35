// `Intl.NumberFormat`, and `toLocaleString` for numbers and bigints.

const { op } = require("cellkeep:ops");
const { numberingSystemOf, remembering, resolveLocale } = require("./locale.js");
const { Options, defined, unsupported } = require("./options.js");

const formatNumber = op("intl.formatNumber");

/**
 * Any of JavaScript's spellings of a number, in the one that Rust reads.
 * @param {string} text
 */
function exactText(text) {
  const decimal = /^\+?(-?)(\d*)\.?(\d*)(e.+)?$/.exec(text);
  if (!decimal) return `${BigInt(text)}`;
  const [, sign, whole, fraction, exponent = ""] = decimal;
  return `${sign}${whole || 0}.${fraction || 0}${exponent}`;
}

/**
 * A value as decimal text. Strings and bigints keep all of their digits.
 * @param {any} value
 */
function decimalText(value) {
  if (typeof value === "bigint" || value instanceof BigInt) return `${value}`;
  const number = Number(value);
  if (typeof value === "string" && number !== 0 && Number.isFinite(number))
    return exactText(value.trim().toLowerCase());
  return Object.is(number, -0) ? "-0" : `${number}`;
}

/** @param {InstanceType<typeof Options>} options */
function readStyle(options) {
  const style = options.choice("style", ["decimal", "percent", "currency", "unit"]);
  const [currency, unit] = [options.text("currency"), options.text("unit")];
  const currencyDisplay = options.choice("currencyDisplay", ["symbol", "narrowSymbol", "code", "name"]);
  const currencySign = options.choice("currencySign", ["standard", "accounting"]);
  const unitDisplay = options.choice("unitDisplay", ["short", "long", "narrow"]);
  if (currency !== undefined && !/^[a-z]{3}$/i.test(currency))
    throw new RangeError(`Invalid currency code : ${currency}`);
  if (style === "currency") {
    if (currency === undefined) throw new TypeError("Currency code is required with currency style.");
    return { style, currency: currency.toUpperCase(), currencyDisplay, currencySign };
  }
  if (style !== "unit") return { style };
  if (unit === undefined) throw new TypeError("Unit is required with unit style.");
  return { style, unit, unitDisplay };
}

/** @type {(options: InstanceType<typeof Options>, isCompact: boolean) => string | false} */
function readGrouping(options, isCompact) {
  const given = options.raw("useGrouping");
  if (given === undefined || given === "true" || given === "false") return isCompact ? "min2" : "auto";
  return given === true ? "always" : given ? options.choice("useGrouping", ["auto", "always", "min2"]) : false;
}

/** @type {(locales: unknown, given: unknown) => { resolved: object, spec: string }} */
function resolve(locales, given) {
  const options = new Options("NumberFormat", given);
  const locale = resolveLocale(locales, { numberingSystem: options.text("numberingSystem") });
  const style = readStyle(options);
  const notation = options.choice("notation", ["standard", "scientific", "engineering", "compact"]);
  const isCompact = notation === "compact";
  const fixed = style.currency ? op("intl.currencyDigits")(style.currency) : style.style === "percent" ? 0 : undefined;
  const compactDisplay = options.choice("compactDisplay", ["short", "long"]);
  const resolved = defined({
    locale: locale.locale,
    numberingSystem: numberingSystemOf(locale),
    ...style,
    ...options.digits(fixed, fixed, isCompact),
    useGrouping: readGrouping(options, isCompact),
    notation,
    compactDisplay: isCompact ? compactDisplay : undefined,
    signDisplay: options.choice("signDisplay", ["auto", "never", "always", "exceptZero", "negative"]),
  });
  const spec = JSON.stringify({
    ...resolved,
    locale: locale.fullTag,
    useGrouping: resolved.useGrouping || "never",
    unitForms: style.unit && require("./english-units.js").englishForms(locale.base, style.unit, style.unitDisplay),
  });
  // What the data lacks is told now, and not at some later use.
  formatNumber(spec, "0", false);
  return { resolved, spec };
}

const formatterFor = remembering(resolve);

class NumberFormat {
  #resolved;
  #spec;
  /** @type {((value: unknown) => string) | undefined} */
  #format;

  /**
   * @param {unknown} [locales]
   * @param {unknown} [given]
   */
  constructor(locales, given) {
    const { resolved, spec } = formatterFor(locales, given);
    this.#resolved = resolved;
    this.#spec = spec;
  }

  get format() {
    return (this.#format ??= (value) => formatNumber(this.#spec, decimalText(value), false));
  }

  /** @param {unknown} value */
  formatToParts(value) {
    return formatNumber(this.#spec, decimalText(value), true);
  }

  formatRange() {
    throw unsupported("formatRange of numbers: format each end");
  }

  formatRangeToParts() {
    return this.formatRange();
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }
}

/** @type {(value: number | bigint, locales: unknown, options: unknown) => string} */
const toLocaleString = (value, locales, options) =>
  formatNumber(formatterFor(locales, options).spec, decimalText(value.valueOf()), false);

module.exports = { NumberFormat, decimalText, toLocaleString };
