// `Intl.PluralRules`, `RelativeTimeFormat`, `ListFormat` and `DisplayNames`, and `toLocaleString` for arrays.

const { op } = require("cellkeep:ops");
const { canonicalLocales, numberingSystemOf, resolveLocale } = require("./locale.js");
const { decimalText } = require("./number-format.js");
const { Options, WIDTHS, defined, unsupported } = require("./options.js");

const [plural, formatRelative, formatList, displayName] = ["plural", "formatRelative", "formatList", "displayName"].map(
  (name) => op(`intl.${name}`),
);

class PluralRules {
  #rules;
  #digits;

  /**
   * @param {unknown} [locales]
   * @param {unknown} [given]
   */
  constructor(locales, given) {
    const options = new Options("PluralRules", given);
    this.#rules = { locale: resolveLocale(locales).locale, type: options.choice("type", ["cardinal", "ordinal"]) };
    this.#digits = options.digits();
  }

  /** @param {unknown} value */
  select(value) {
    return Number.isFinite(Number(value)) ? plural(this.#rules, this.#digits, `${Number(value)}`) : "other";
  }

  /** @type {(start: unknown, end: unknown) => string} */
  selectRange(start, end) {
    return plural(this.#rules, this.#digits, `${Number(start)}`, `${Number(end)}`);
  }

  resolvedOptions() {
    return { ...this.#rules, ...this.#digits, pluralCategories: op("intl.pluralCategories")(this.#rules).sort() };
  }
}

const RELATIVE_DIGITS = new Options("RelativeTimeFormat").digits();

class RelativeTimeFormat {
  #resolved;
  #settings;

  /**
   * @param {unknown} [locales]
   * @param {unknown} [given]
   */
  constructor(locales, given) {
    const options = new Options("RelativeTimeFormat", given);
    const locale = resolveLocale(locales, { numberingSystem: options.text("numberingSystem") });
    const form = { style: options.choice("style", WIDTHS), numeric: options.choice("numeric", ["always", "auto"]) };
    this.#resolved = { locale: locale.locale, ...form, numberingSystem: numberingSystemOf(locale) };
    this.#settings = { locale: locale.fullTag, ...form };
  }

  /** @type {(value: unknown, unit: string) => string} */
  format(value, unit) {
    return this.formatToParts(value, unit)
      .map((part) => part.value)
      .join("");
  }

  /** @type {(value: unknown, units: string) => { type: string, value: string }[]} */
  formatToParts(value, units) {
    const [amount, unit] = [Number(value), `${units}`.replace(/s$/, "")];
    if (!Number.isFinite(amount)) throw new RangeError(`Invalid argument ${amount} for Intl.RelativeTimeFormat`);
    // Rounding a small span in the past gives -0, which is still "today".
    const text = decimalText(this.#settings.numeric === "auto" ? amount + 0 : amount);
    /** @type {{ type: string, value: string }[]} */
    const parts = formatRelative(this.#settings, RELATIVE_DIGITS, text, unit);
    return parts.map((part) => (part.type === "literal" ? part : { ...part, unit }));
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }
}

/** @param {Iterable<unknown>} items */
const strings = (items = []) =>
  [...items].map((item) => {
    if (typeof item !== "string") throw new TypeError(`Iterable yielded ${String(item)} which is not a string`);
    return item;
  });

class ListFormat {
  #resolved;

  /**
   * @param {unknown} [locales]
   * @param {unknown} [given]
   */
  constructor(locales, given) {
    const options = new Options("ListFormat", given);
    const type = options.choice("type", ["conjunction", "disjunction", "unit"]);
    this.#resolved = { locale: resolveLocale(locales).locale, type, style: options.choice("style", WIDTHS) };
  }

  /** @param {Iterable<unknown>} [items] */
  format(items) {
    return formatList(this.#resolved, strings(items), false);
  }

  /** @param {Iterable<unknown>} [items] */
  formatToParts(items) {
    return formatList(this.#resolved, strings(items), true);
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }
}

/** @type {Record<string, (code: string) => string | false>} Each gives a code's canonical form, if it has one. */
const CODES = {
  language: (code) => canonicalLocales(code)[0],
  region: (code) => /^([a-z]{2}|\d{3})$/i.test(code) && code.toUpperCase(),
  script: (code) => /^[a-z]{4}$/i.test(code) && code[0].toUpperCase() + code.slice(1).toLowerCase(),
  currency: (code) => /^[a-z]{3}$/i.test(code) && code.toUpperCase(),
};

class DisplayNames {
  #resolved;

  /**
   * @param {unknown} locales
   * @param {unknown} given
   */
  constructor(locales, given) {
    const options = new Options("DisplayNames", given);
    const type = options.optional("type", [...Object.keys(CODES), "calendar", "dateTimeField"]);
    if (type === undefined) throw new TypeError("Intl.DisplayNames needs the option type");
    if (!CODES[type]) throw unsupported(`display names of the type ${type}`);
    const style = options.choice("style", WIDTHS);
    if (type === "currency" && style !== "long")
      throw unsupported(`${style} names of currencies: use Intl.NumberFormat`);
    this.#resolved = defined({
      locale: resolveLocale(locales).locale,
      style,
      type,
      fallback: options.choice("fallback", ["code", "none"]),
      languageDisplay: type === "language" ? options.choice("languageDisplay", ["dialect", "standard"]) : undefined,
    });
  }

  /** @param {unknown} given */
  of(given) {
    const { type, fallback } = this.#resolved;
    const code = CODES[type](`${given}`);
    if (!code) throw new RangeError(`${given} is not the code of a ${type}`);
    return displayName(this.#resolved, code) ?? (fallback === "code" ? code : undefined);
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }
}

/** @type {(items: ArrayLike<any>, locales: unknown, options: unknown) => string} */
const toLocaleString = (items, locales, options) =>
  Array.from(items, (item) => item?.toLocaleString(locales, options)).join(",");

module.exports = { DisplayNames, ListFormat, PluralRules, RelativeTimeFormat, toLocaleString };
