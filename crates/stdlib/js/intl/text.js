// `Intl.Collator`, `Intl.Segmenter`, and the locale-aware methods of strings.

const { beforeEachCell } = require("cellkeep:cells");
const { op } = require("cellkeep:ops");
const { remembering, resolveLocale } = require("./locale.js");
const { Options, unsupported } = require("./options.js");

const [compare, compareAnew, changeCase, segment] = ["compare", "compareAnew", "changeCase", "segment"].map((name) =>
  op(`intl.${name}`),
);

let lastCollatorId = 0;

/** @type {(locales: unknown, given: unknown) => { resolved: object, id: number, spec: string }} */
function resolveCollator(locales, given) {
  const options = new Options("Collator", given);
  const usage = options.choice("usage", ["sort", "search"]);
  const order = {
    caseFirst: options.optional("caseFirst", ["upper", "lower", "false"]),
    numeric: options.flag("numeric"),
  };
  const asked = resolveLocale(locales, { collation: options.text("collation"), ...order });
  const isMissing = asked.settings.co !== undefined && !op("intl.hasCollation")(asked.base, asked.settings.co);
  const { base, locale, settings, fullTag } = isMissing ? resolveLocale(locales, order) : asked;
  const sensitivity = options.choice("sensitivity", ["variant", "base", "accent", "case"]);
  const ignorePunctuation = options.flag("ignorePunctuation") ?? /^th\b/.test(base);
  // ICU4X has no tailorings for searching. English needs none.
  if (usage === "search" && !/^en\b/.test(base)) throw unsupported(`the usage "search" in the locale ${base}`);
  const { co: collation = "default", kn, kf: caseFirst = /^(da|mt)\b/.test(base) ? "upper" : "false" } = settings;
  return {
    resolved: { locale, usage, sensitivity, ignorePunctuation, collation, numeric: kn === "true", caseFirst },
    id: ++lastCollatorId,
    spec: JSON.stringify([fullTag, sensitivity, ignorePunctuation]),
  };
}

const collatorFor = remembering(resolveCollator);

class Collator {
  #resolved;
  /** @type {(a: unknown, b: unknown) => number} */
  #compare;

  /**
   * @param {unknown} [locales]
   * @param {unknown} [options]
   */
  constructor(locales, options) {
    const { resolved, id, spec } = collatorFor(locales, options);
    this.#resolved = resolved;
    this.#compare = (a, b) => {
      if (typeof a !== "string") a = `${a}`;
      if (typeof b !== "string") b = `${b}`;
      return compare(id, a, b) ?? compareAnew(id, a, b, spec);
    };
  }

  get compare() {
    return this.#compare;
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }
}

class Segments {
  #input;
  #hasWords;
  /** Twice the index of each boundary, plus one if a word ends there. */
  #boundaries;

  /**
   * @param {string} input
   * @param {string} granularity
   */
  constructor(input, granularity) {
    this.#input = input;
    this.#hasWords = granularity === "word";
    this.#boundaries = new Uint32Array(segment(input, granularity).buffer);
  }

  /** @param {number} position */
  #at(position) {
    const [index, end] = [this.#boundaries[position] >>> 1, this.#boundaries[position + 1]];
    const data = { segment: this.#input.slice(index, end >>> 1), index, input: this.#input };
    return this.#hasWords ? { ...data, isWordLike: (end & 1) === 1 } : data;
  }

  containing(index = 0) {
    index = Math.trunc(index) || 0;
    if (index < 0 || index >= this.#input.length) return undefined;
    let [low, high] = [0, this.#boundaries.length - 1];
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if (this.#boundaries[middle] >>> 1 <= index) low = middle;
      else high = middle;
    }
    return this.#at(low);
  }

  *[Symbol.iterator]() {
    for (let position = 0; position + 1 < this.#boundaries.length; position++) yield this.#at(position);
  }
}

class Segmenter {
  #resolved;

  /**
   * @param {unknown} [locales]
   * @param {unknown} [given]
   */
  constructor(locales, given) {
    const granularity = new Options("Segmenter", given).choice("granularity", ["grapheme", "word", "sentence"]);
    this.#resolved = { locale: resolveLocale(locales).locale, granularity };
  }

  /** @param {unknown} input */
  segment(input) {
    return new Segments(`${input}`, this.#resolved.granularity);
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }
}

/** @param {unknown} text */
function receiver(text) {
  if (text === undefined || text === null) throw new TypeError(`A method of String.prototype was called on ${text}`);
  return `${text}`;
}

/** The latest collator without options, for which a sort asks a million times. There is none while the id is 0. */
let latestId = 0;
/** @type {unknown} */
let latestLocales;
beforeEachCell.push(() => void (latestId = 0));

/** @type {(a: unknown, b: unknown, locales: unknown, options: unknown) => number} */
function localeCompare(a, b, locales, options) {
  if (typeof a !== "string") a = receiver(a);
  if (typeof b !== "string") b = `${b}`;
  if (options === undefined && locales === latestLocales) {
    const order = compare(latestId, a, b);
    if (order !== null) return order;
  }
  const { id, spec } = collatorFor(locales, options);
  if (options === undefined && typeof locales !== "object") [latestId, latestLocales] = [id, locales];
  return compare(id, a, b) ?? compareAnew(id, a, b, spec);
}

const localeFor = remembering((locales) => resolveLocale(locales).base);

/** @type {(toUpper: boolean) => (text: unknown, locales: unknown) => string} */
const caseChanger = (toUpper) => (text, locales) => {
  const locale = localeFor(locales);
  // An op would replace lone surrogates, so they are left out of its reach.
  return receiver(text).replace(/\P{Cs}+/gu, (run) => changeCase(locale, run, toUpper));
};

module.exports = {
  Collator,
  Segmenter,
  localeCompare,
  toLocaleLowerCase: caseChanger(false),
  toLocaleUpperCase: caseChanger(true),
};
