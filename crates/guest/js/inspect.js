// `util.inspect`, as in Node.

const native = require("cellkeep:native");
const { layOut } = require("./inspect/layout.js");
const { constructorName, shapeOf } = require("./inspect/shapes.js");
const { counted, escape, quote } = require("./inspect/text.js");

const CUSTOM = Symbol.for("nodejs.util.inspect.custom");
const PLAIN_KEY = /^[A-Za-z_][A-Za-z_0-9]*$/;

/** After this many objects, deeper ones are shown by name only. Shared objects can make the full text exponential. */
const MOST_OBJECTS = 200_000;
const MOST_DEPTH = 1000;

const defaultOptions = {
  depth: 2,
  breakLength: 80,
  /** @type {number | boolean} */
  compact: 3,
  maxArrayLength: 100,
  maxStringLength: 10_000,
  showHidden: false,
  customInspect: true,
  /** @type {boolean | ((a: string, b: string) => number)} */
  sorted: false,
  /** @type {boolean | "get" | "set"} */
  getters: false,
  /** Ours: how many properties of one object are shown. */
  maxKeys: 10_000,
  /** Ours: run none of the value's own code. */
  inert: false,
};

/** @param {unknown} value */
function primitive(value) {
  if (typeof value === "bigint") return `${value}n`;
  return Object.is(value, -0) ? "-0" : String(value);
}

/** One call of `inspect`. */
class Printer {
  indent = 0;
  /** @type {object[]} The objects being printed, outermost first. */
  #path = [];
  /** @type {object[]} Those that hold themselves, in the order of their numbers. */
  #circular = [];
  #objects = 0;
  #lastLevel = 0;

  /** @param {typeof defaultOptions} options */
  constructor(options) {
    this.options = options;
  }

  /**
   * @param {any} value
   * @returns {string}
   */
  value(value) {
    if (typeof value === "string") return this.#string(value);
    if (Object(value) !== value) return primitive(value);
    let target = value;
    try {
      for (let inner; (inner = native.proxyTarget(target));) target = inner;
    } catch {
      return "<Revoked Proxy>";
    }
    const custom = this.options.customInspect && !this.options.inert && target[CUSTOM];
    if (typeof custom === "function" && custom !== inspect && target.constructor?.prototype !== target) {
      const depth = this.options.depth - this.#path.length;
      const shown = custom.call(value, depth, { ...this.options, depth, stylize: String }, inspect);
      if (Object(shown) !== shown) return String(shown).replaceAll("\n", `\n${" ".repeat(this.indent)}`);
      if (shown !== value) return this.value(shown);
    }
    if (!this.#path.includes(target)) return this.#object(target);
    if (!this.#circular.includes(target)) this.#circular.push(target);
    return `[Circular *${this.#circular.indexOf(target) + 1}]`;
  }

  /** @param {unknown} value */
  nested(value) {
    this.indent += 2;
    const text = this.value(value);
    this.indent -= 2;
    return text;
  }

  /**
   * A string as itself, and anything else as it is printed.
   * @param {unknown} value
   */
  textOf(value) {
    return typeof value === "string" ? value : this.value(value);
  }

  /**
   * @param {any} object
   * @param {PropertyKey} key
   */
  propertyValue(object, key) {
    const { get, set, value } = Object.getOwnPropertyDescriptor(object, key) ?? {};
    if (!get) return set ? "[Setter]" : this.nested(value);
    const label = set ? "Getter/Setter" : "Getter";
    if (this.options.getters !== true && this.options.getters !== (set ? "set" : "get")) return `[${label}]`;
    try {
      const got = get.call(object);
      return typeof got === "object" && got !== null
        ? `[${label}] ${this.nested(got)}`
        : `[${label}: ${this.nested(got)}]`;
    } catch (error) {
      return `[${label}: <Inspection threw (${/** @type {any} */ (error)?.message})>]`;
    }
  }

  /**
   * @param {object} object
   * @param {PropertyKey} key
   */
  #property(object, key) {
    const text = String(key);
    let name;
    if (typeof key === "symbol" || !Object.prototype.propertyIsEnumerable.call(object, key))
      name = `[${escape(text, "'")}]`;
    else if (text === "__proto__") name = "['__proto__']";
    else name = PLAIN_KEY.test(text) ? text : quote(text);
    return `${name}: ${this.propertyValue(object, key)}`;
  }

  /** @param {string} whole */
  #string(whole) {
    const { breakLength, compact, maxStringLength } = this.options;
    const text = whole.slice(0, maxStringLength);
    const rest = text === whole ? "" : `... ${counted(whole.length - text.length, "more character")}`;
    if (compact === true || text.length <= 16 || text.length <= breakLength - this.indent - 4)
      return quote(text) + rest;
    return (
      text
        .split(/(?<=\n)/)
        .map(quote)
        .join(` +\n${" ".repeat(this.indent + 2)}`) + rest
    );
  }

  /** @param {any} object */
  #object(object) {
    const { keys, base = "", prefix, isList, items, isEmpty = !items, label } = shapeOf(this, object);
    const opening = (prefix ? `${prefix} ` : "") + (isList ? "[" : "{");
    const closing = isList ? "]" : "}";
    if (isEmpty && keys.length === 0) return base || opening + closing;
    const { depth, maxKeys, sorted } = this.options;
    const level = this.#path.length;
    if (level > Math.min(depth, MOST_DEPTH) || ++this.#objects > MOST_OBJECTS) return label;

    this.#path.push(object);
    this.#lastLevel = level;
    const contents = items?.() ?? [];
    const properties = keys.slice(0, maxKeys).map((key) => this.#property(object, key));
    if (sorted) properties.sort(sorted === true ? undefined : sorted);
    if (keys.length > maxKeys) properties.push(`... ${counted(keys.length - maxKeys, "more key")}`);
    this.#path.pop();

    const number = this.#circular.indexOf(object) + 1;
    const block = {
      base: number ? `<ref *${number}> ${base}`.trimEnd() : base,
      opening,
      closing,
      entries: contents.concat(properties),
      list: isList ? object : undefined,
      levelsBelow: this.#lastLevel - level,
    };
    return layOut(block, this.indent, this.options);
  }
}

/**
 * @param {unknown} value
 * @param {object | boolean} [given] Node's options, or its older `showHidden` argument.
 * @param {number | null} [depth]
 * @returns {string}
 */
function inspect(value, given, depth) {
  if (typeof value !== "string" && Object(value) !== value) return primitive(value);
  const options = { ...defaultOptions, ...(typeof given === "boolean" ? { showHidden: given } : given) };
  if (depth !== undefined) options.depth = /** @type {number} */ (depth);
  options.depth ??= Infinity;
  options.maxArrayLength ??= Infinity;
  options.maxStringLength ??= Infinity;
  return new Printer(options).value(value);
}
inspect.custom = CUSTOM;
inspect.defaultOptions = defaultOptions;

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

module.exports = { Printer, inspect, typeName };
