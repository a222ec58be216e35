// Language tags: `Intl.Locale`, and choosing the locale that a formatter uses.

const { beforeEachCell } = require("cellkeep:cells");
const { op } = require("cellkeep:ops");
const { Options } = require("./options.js");

const [canonical, isSupported, likely] = ["canonicalLocale", "supportsLocale", "likelyLocale"].map((name) =>
  op(`intl.${name}`),
);

const MOST_REMEMBERED = 512;
/** Keys that no argument can be. */
const [LIST, BUILT] = [Symbol(), Symbol()];

/** Options that a tag can hold too, after `-u-`. */
const KEYWORDS = {
  calendar: "ca",
  collation: "co",
  hourCycle: "hc",
  caseFirst: "kf",
  numeric: "kn",
  numberingSystem: "nu",
};

/**
 * @param {string} tag A canonical one.
 * @returns {{ base: string, keywords: Record<string, string> }}
 */
function split(tag) {
  const extension = /-u((?:-\w{2,8})+)/.exec(tag.replace(/-x-.*/, ""))?.[1] ?? "";
  const keywords = [...extension.matchAll(/-(\w\w)\b((?:-\w{3,8})*)/g)].map(([, key, value]) => [
    key,
    value.slice(1) || "true",
  ]);
  return { base: tag.replace(/-\w-.*/, ""), keywords: Object.fromEntries(keywords) };
}

/** @type {(base: string, keywords: Record<string, unknown>) => string} */
function join(base, keywords) {
  const pairs = Object.entries(keywords).filter(([, value]) => value !== undefined);
  return pairs.length ? canonical(`${base}-u-${pairs.flat().join("-")}`) : base;
}

class Locale {
  /** @type {string} */
  #tag;

  /**
   * @param {unknown} tag
   * @param {object} [given]
   */
  constructor(tag, given) {
    if (typeof tag !== "string" && !(tag instanceof Locale))
      throw new TypeError("A locale must be a string or an Intl.Locale");
    this.#tag = canonical(`${tag}`);
    if (given === undefined) return;
    const options = new Options("Locale", given);
    const subtags = ["language", "script", "region"].map((name, index) => options.text(name) ?? this.#subtags[index]);
    const { base, keywords } = split(this.#tag);
    const otherExtensions = this.#tag.slice(base.length).replace(/(?<!-x\b.*)-u(-\w{2,8})+/, "");
    for (const [name, key] of Object.entries(KEYWORDS)) keywords[key] = options.text(name) ?? keywords[key];
    this.#tag = canonical(join([...subtags, this.#subtags[3]].filter(Boolean).join("-"), keywords) + otherExtensions);
  }

  /** The language, script, region and variants. */
  get #subtags() {
    return /^(\w+)(?:-([A-Z][a-z]{3}))?(?:-([A-Z]{2}|\d{3})\b)?(?:-(.+))?/.exec(this.baseName)?.slice(1) ?? [];
  }

  static {
    /** @type {(name: string, get: (this: Locale) => unknown) => void} */
    const define = (name, get) => Object.defineProperty(this.prototype, name, { get, configurable: true });
    ["language", "script", "region"].forEach((name, index) =>
      define(name, function () {
        return this.#subtags[index];
      }),
    );
    for (const [name, key] of Object.entries(KEYWORDS)) {
      define(name, function () {
        const value = split(this.#tag).keywords[key];
        return name === "numeric" ? value === "true" : value;
      });
    }
  }

  get baseName() {
    return split(this.#tag).base;
  }

  maximize() {
    return new Locale(likely(this.#tag, true));
  }

  minimize() {
    return new Locale(likely(this.#tag, false));
  }

  toString() {
    return this.#tag;
  }
}

/**
 * No language has so long a name, and ICU4X refuses one. But it is a valid tag, and `"default"` is an idiom.
 * @param {unknown} tag
 */
const isPlaceholder = (tag) => typeof tag === "string" && /^[a-z]{5,8}$/i.test(tag);

/** @type {(locales?: any) => string[]} */
function canonicalLocales(locales = []) {
  const list = typeof locales === "string" || locales instanceof Locale ? [locales] : Array.from(locales);
  return [...new Set(list.map((tag) => (isPlaceholder(tag) ? tag.toLowerCase() : new Locale(tag).toString())))];
}

/** @param {unknown} locales */
const supportedLocalesOf = (locales) =>
  canonicalLocales(locales).filter((tag) => !isPlaceholder(tag) && isSupported(tag));

/**
 * Picks the first locale that there is data for, or else the caller's. An option overrides the tag's keyword for it.
 * @param {unknown} locales
 * @param {Partial<Record<keyof typeof KEYWORDS, unknown>>} [overrides] It names every keyword that the service heeds.
 */
function resolveLocale(locales, overrides = {}) {
  const { base, keywords } = split(supportedLocalesOf(locales)[0] ?? op("intl.defaultLocale")());
  /** @type {Record<string, string | undefined>[]} */
  const [kept, settings] = [{}, {}];
  for (const [name, override] of Object.entries(overrides)) {
    const key = KEYWORDS[/** @type {keyof typeof KEYWORDS} */ (name)];
    settings[key] = override === undefined ? keywords[key] : `${override}`;
    if (settings[key] === keywords[key]) kept[key] = keywords[key];
  }
  return { base, settings, locale: join(base, kept), fullTag: join(base, settings) };
}

/**
 * The numbering system that a resolved locale asks for, or else its own.
 * @param {ReturnType<typeof resolveLocale>} resolved
 * @returns {string}
 */
const numberingSystemOf = ({ base, settings }) => settings.nu ?? op("intl.numberingSystem")(base);

/**
 * Remembers, within a cell, what was built for some arguments, since methods such as `toLocaleString` get them again and again.
 * @template T
 * @param {(locales: any, options: any) => T} build
 * @param {() => string} [context] What else the result depends on.
 * @returns {(locales: any, options?: any) => T}
 */
function remembering(build, context) {
  /** @type {Map<unknown, any>} A tree with a level for each piece of the arguments, so that no key has to be made. */
  let root = new Map();
  let size = 0;

  function forget() {
    [root, size] = [new Map(), 0];
  }
  // The next cell may have another caller, with another default locale.
  beforeEachCell.push(forget);

  /** @type {(node: Map<unknown, any>, key: unknown) => Map<unknown, any>} */
  const grow = (node, key) => (size++, node.set(key, new Map()).get(key));

  return (locales, options) => {
    if (size > MOST_REMEMBERED) forget();
    let node = root;
    if (context) {
      const key = context();
      node = node.get(key) ?? grow(node, key);
    }
    if (locales === undefined || typeof locales === "string") node = node.get(locales) ?? grow(node, locales);
    else if (!Array.isArray(locales) || locales.some((tag) => typeof tag !== "string")) return build(locales, options);
    else for (const tag of [LIST, ...locales, LIST]) node = node.get(tag) ?? grow(node, tag);
    // Only a plain object shows all of its options to `for…in`, and only a primitive cannot change.
    if (options !== undefined && options?.constructor !== Object) return build(locales, options);
    for (const name in options) {
      const value = options[name];
      if (typeof value === "object") return build(locales, options);
      node = node.get(name) ?? grow(node, name);
      node = node.get(value) ?? grow(node, value);
    }
    return node.get(BUILT) ?? node.set(BUILT, build(locales, options)).get(BUILT);
  };
}

module.exports = { Locale, canonicalLocales, join, numberingSystemOf, remembering, resolveLocale, supportedLocalesOf };
