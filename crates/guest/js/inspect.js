// `util.inspect`, as in Node.

const native = require("cellkeep:native");
const { constructorName } = require("./inspect/classes.js");
const { layOut } = require("./inspect/layout.js");
const { shapeOf } = require("./inspect/shapes.js");
const { counted, displayWidth, escape, numeral, quote } = require("./inspect/text.js");

const { getOwnPropertyDescriptor } = Object;
const CUSTOM = Symbol.for("nodejs.util.inspect.custom");
const PLAIN_KEY = /^[A-Za-z_][A-Za-z_0-9]*$/;

/** After this many objects, deeper ones are shown by name only. Shared objects can make the full text exponential. */
const MOST_OBJECTS = 200_000;
/** The same, after this much of the text of strings. */
const MOST_CHARACTERS = 2 ** 24;
const MOST_DEPTH = 1000;

const defaultOptions = {
  showHidden: false,
  depth: 2,
  colors: false,
  customInspect: true,
  showProxy: false,
  maxArrayLength: 100,
  maxStringLength: 10_000,
  breakLength: 80,
  /** @type {number | boolean} */
  compact: 3,
  /** @type {boolean | ((a: string, b: string) => number)} */
  sorted: false,
  /** @type {boolean | "get" | "set"} */
  getters: false,
  numericSeparator: false,
};

const ourOptions = {
  /** How many properties of one object are shown. */
  maxKeys: 10_000,
  /** Run none of the value's own code. */
  inert: false,
  /** @type {(text: string, style: string) => string} */
  stylize: (text) => text,
};

const styling = () => require("./inspect/styles.js");

/** @typedef {import("./inspect/shapes.js").Shape} Shape */

/** One call of `inspect`. */
class Printer {
  indent = 0;
  /** @type {object[]} The objects being printed, outermost first. */
  #path = [];
  /** @type {object[]} Those that hold themselves, in the order of their numbers. */
  #circular = [];
  #objects = 0;
  #characters = 0;
  #lastLevel = 0;

  /** @param {typeof defaultOptions & typeof ourOptions} options */
  constructor(options) {
    this.options = options;
    this.style = options.stylize;
  }

  /** How many more levels may be opened. */
  get depthLeft() {
    return Math.min(this.options.depth, MOST_DEPTH) - this.#path.length;
  }

  /**
   * @param {any} value
   * @returns {string}
   */
  value(value) {
    if (typeof value === "string") return this.#string(value);
    if (Object(value) !== value) return this.#primitive(value);
    let target = value;
    try {
      for (let inner; (inner = native.proxyTarget(target));) target = inner;
    } catch {
      return this.style("<Revoked Proxy>", "special");
    }
    if (target !== value && this.options.showProxy) return this.#proxy(value);
    const custom = this.options.customInspect && target[CUSTOM];
    if (typeof custom === "function" && custom !== inspect && target.constructor?.prototype !== target) {
      const depth = this.options.depth - this.#path.length;
      const shown = custom.call(value, depth, { ...this.options, depth }, inspect);
      if (typeof shown === "string") return this.indented(shown);
      if (shown !== value) return this.value(shown);
    }
    if (!this.#path.includes(target)) return this.#object(target, shapeOf(this, target));
    if (!this.#circular.includes(target)) this.#circular.push(target);
    return this.style(`[Circular *${this.#circular.indexOf(target) + 1}]`, "special");
  }

  /** @param {unknown} value */
  nested(value, step = 2) {
    this.indent += step;
    const text = this.value(value);
    this.indent -= step;
    return text;
  }

  /** @param {string} text */
  indented(text) {
    return text.replaceAll("\n", `\n${" ".repeat(this.indent)}`);
  }

  /**
   * @param {any} object
   * @param {PropertyDescriptor} descriptor
   */
  propertyValue(object, { get, set, value }, step = 2) {
    if (!get) return set ? this.style("[Setter]", "special") : this.nested(value, step);
    const label = set ? "Getter/Setter" : "Getter";
    const special = (/** @type {string} */ text) => this.style(text, "special");
    if (this.options.getters !== true && this.options.getters !== (set ? "set" : "get")) return special(`[${label}]`);
    let got;
    try {
      got = get.call(object);
    } catch (error) {
      return `${special(`[${label}:`)} <Inspection threw (${/** @type {any} */ (error)?.message})>${special("]")}`;
    }
    return typeof got === "object" && got !== null
      ? `${special(`[${label}]`)} ${this.nested(got)}`
      : `${special(`[${label}:`)} ${this.nested(got)}${special("]")}`;
  }

  /**
   * @param {any} object
   * @param {PropertyKey} key
   * @param {PropertyDescriptor} descriptor
   * @param {boolean} [isInList]
   */
  property(object, key, descriptor, isInList) {
    const text = String(key);
    let name;
    if (typeof key === "symbol") name = `[${this.style(escape(text, "'"), "symbol")}]`;
    else if (text === "__proto__") name = "['__proto__']";
    else if (!descriptor.enumerable) name = `[${escape(text, "'")}]`;
    else name = PLAIN_KEY.test(text) ? this.style(text, "name") : this.style(quote(text), "string");
    if (this.options.compact !== true || isInList) return `${name}: ${this.propertyValue(object, descriptor)}`;
    const shown = this.propertyValue(object, descriptor, 3);
    return `${name}:${displayWidth(shown) > this.options.breakLength ? this.indented("\n   ") : " "}${shown}`;
  }

  /** @param {unknown} value */
  #primitive(value) {
    const isNumeric = typeof value === "number" || typeof value === "bigint";
    const text = isNumeric ? numeral(value, this.options.numericSeparator) : String(value);
    return this.style(text, value === null ? "null" : typeof value);
  }

  /** @param {string} whole */
  #string(whole) {
    const { breakLength, compact, maxStringLength } = this.options;
    const text = whole.slice(0, maxStringLength);
    this.#characters += text.length;
    const rest = text === whole ? "" : `... ${counted(whole.length - text.length, "more character")}`;
    if (compact === true || text.length <= 16 || text.length <= breakLength - this.indent - 4) {
      return this.style(quote(text), "string") + rest;
    }
    const lines = text.split("\n").map((line, at, all) => (at < all.length - 1 ? `${line}\n` : line));
    const quoted = lines.filter(Boolean).map((line) => this.style(quote(line), "string"));
    return quoted.join(this.indented(" +\n  ")) + rest;
  }

  /** @param {object} proxy */
  #proxy(proxy) {
    const parts = [native.proxyTarget(proxy), native.proxyHandler(proxy)];
    const items = () => parts.map((part) => this.nested(part));
    return this.#object(parts, { keys: [], label: "Proxy [Array]", prefix: "Proxy", isList: true, items });
  }

  /**
   * @param {any} object
   * @param {Shape} shape
   */
  #object(object, { keys, described, base = "", style, prefix, isList, items, isEmpty = !items, label }) {
    let opening = (prefix ? `${prefix} ` : "") + (isList ? "[" : "{");
    const closing = isList ? "]" : "}";
    const { compact, maxKeys, showHidden, sorted } = this.options;
    const inherited =
      showHidden && this.depthLeft >= 0 ? require("./inspect/hidden.js").inheritedProperties(object) : [];
    if (isEmpty && keys.length + inherited.length === 0)
      return style ? this.style(base, style) : base || opening + closing;
    if (this.depthLeft < 0 || ++this.#objects > MOST_OBJECTS || this.#characters > MOST_CHARACTERS)
      return this.style(label, "special");

    const level = this.#path.length;
    this.#path.push(object);
    this.#lastLevel = level;
    const contents = items?.() ?? [];
    const properties = keys
      .slice(0, maxKeys)
      .map((key) =>
        this.property(object, key, described?.[key] ?? getOwnPropertyDescriptor(object, key) ?? {}, isList),
      );
    for (const [key, descriptor] of inherited) {
      const text = this.property(object, key, descriptor);
      properties.push(this.options.colors ? `\x1b[2m${text}\x1b[22m` : text);
    }
    this.#path.pop();

    const order = sorted === true ? undefined : sorted || undefined;
    const entries = contents.concat(sorted && isList ? properties.sort(order) : properties);
    if (sorted && !isList) entries.sort(order);
    if (keys.length > maxKeys) entries.push(`... ${counted(keys.length - maxKeys, "more key")}`);
    const number = this.#circular.indexOf(object) + 1;
    const reference = number > 0 && this.style(`<ref *${number}>`, "special");
    if (reference && compact === true) opening = `${reference} ${opening}`;
    else if (reference) base = `${reference} ${base}`.trimEnd();
    const list = isList ? object : undefined;
    return layOut(
      { base, opening, closing, entries, list, levelsBelow: this.#lastLevel - level },
      this.indent,
      this.options,
    );
  }
}

/**
 * @param {unknown} value
 * @param {object | boolean} [given] Node's options, or its older `showHidden` argument.
 * @param {number | null} [depth]
 * @param {boolean} [colors]
 * @returns {string}
 */
function inspect(value, given, depth, colors) {
  const options = { ...ourOptions, ...defaultOptions, ...(typeof given === "boolean" ? { showHidden: given } : given) };
  if (depth !== undefined) options.depth = /** @type {number} */ (depth);
  if (colors ?? options.colors) Object.assign(options, { colors: true, stylize: styling().stylize });
  if (options.inert) options.customInspect = options.getters = false;
  options.depth ??= Infinity;
  options.maxArrayLength ??= Infinity;
  options.maxStringLength ??= Infinity;
  return new Printer(options).value(value);
}
inspect.custom = CUSTOM;

const settings = {
  defaultOptions: () => defaultOptions,
  colors: () => styling().colors,
  styles: () => styling().styles,
};
for (const [name, get] of Object.entries(settings)) {
  Object.defineProperty(inspect, name, {
    get,
    set(changes) {
      Object.assign(get(), changes);
    },
  });
}

/**
 * A short name for the value's type, found without running any of its code.
 * @param {any} value
 */
function typeName(value) {
  if (value === null) return "null";
  if (typeof value !== "object") return typeof value;
  try {
    return native.proxyTarget(value) ? "Proxy" : (constructorName(value) ?? "Object");
  } catch {
    return "Proxy";
  }
}

module.exports = { Printer, defaultOptions, inspect, typeName };
