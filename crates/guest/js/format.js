// `util.format`, as in Node.

const { inspect } = require("./inspect.js");

const BUILT_IN_CLASSES = new Set(Object.getOwnPropertyNames(globalThis).filter((name) => /^[A-Z]/.test(name)));

/** @param {any} object */
function hasOwnIdeaOfText(object) {
  for (let holder = object; holder; holder = Object.getPrototypeOf(holder)) {
    if (Object.hasOwn(holder, "toString") || Object.hasOwn(holder, Symbol.toPrimitive)) {
      return !(Object.hasOwn(holder, "constructor") && BUILT_IN_CLASSES.has(holder.constructor?.name));
    }
  }
  return false;
}

/** @type {(value: any, convert: (value: any) => number) => string} */
const numeric = (value, convert) => inspect(typeof value === "symbol" ? NaN : convert(value));

/** @type {Record<string, (value: any, options: object) => string>} */
const CONVERSIONS = {
  s(value, options) {
    if (typeof value === "number" || typeof value === "bigint") return inspect(value);
    const isPlainObject = typeof value === "object" && value !== null && !hasOwnIdeaOfText(value);
    return isPlainObject ? inspect(value, { ...options, depth: 0, colors: false }) : String(value);
  },
  d: (value) => (typeof value === "bigint" ? `${value}n` : numeric(value, Number)),
  i: (value) => (typeof value === "bigint" ? `${value}n` : numeric(value, parseInt)),
  f: (value) => numeric(value, parseFloat),
  j(value) {
    try {
      return String(JSON.stringify(value));
    } catch (error) {
      if (error instanceof TypeError && error.message.includes("circular")) return "[Circular]";
      throw error;
    }
  },
  o: (value, options) => inspect(value, { ...options, showHidden: true, depth: 4 }),
  O: (value, options) => inspect(value, options),
  c: () => "",
};

/**
 * @param {object} options For `inspect`.
 * @param {unknown[]} args
 */
function formatWithOptions(options, ...args) {
  const [template] = args;
  let used = 0;
  const parts = [];
  if (typeof template === "string" && args.length > 1 && template.includes("%")) {
    used = 1;
    const convert = (/** @type {string} */ whole, /** @type {string} */ letter) =>
      letter === "%" ? "%" : used < args.length ? CONVERSIONS[letter](args[used++], options) : whole;
    parts.push(template.replace(/%([%sdifjoOc])/g, convert));
  }
  for (; used < args.length; used++) {
    const value = args[used];
    parts.push(typeof value === "string" ? value : inspect(value, options));
  }
  return parts.join(" ");
}

const NO_OPTIONS = {};

/** @param {unknown[]} args */
const format = (...args) => formatWithOptions(NO_OPTIONS, ...args);

module.exports = { format, formatWithOptions };
