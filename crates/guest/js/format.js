// `util.format`, as in Node.

const { proxyTarget } = require("cellkeep:native");
const { defaultOptions, inspect } = require("./inspect.js");
const { chainOf, isBuiltInPrototype } = require("./inspect/classes.js");
const { numeral } = require("./inspect/text.js");

const NO_OPTIONS = {};

/** @param {object} object */
function hasOwnIdeaOfText(object) {
  const holder = chainOf(proxyTarget(object) ?? object).find(
    (holder) => Object.hasOwn(holder, "toString") || Object.hasOwn(holder, Symbol.toPrimitive),
  );
  return holder !== undefined && !isBuiltInPrototype(holder);
}

/** @type {(value: any, options: any, convert: (value: any) => number | bigint) => string} */
const numeric = (value, options, convert) =>
  numeral(
    typeof value === "symbol" ? NaN : convert(value),
    options.numericSeparator ?? defaultOptions.numericSeparator,
  );

/** @type {Record<string, (value: any, options: object) => string>} */
const CONVERSIONS = {
  s(value, options) {
    if (typeof value === "number" || typeof value === "bigint") return CONVERSIONS.d(value, options);
    const isPlainObject = typeof value === "object" && value !== null && !hasOwnIdeaOfText(value);
    return isPlainObject ? inspect(value, { ...options, depth: 0, colors: false, compact: 3 }) : String(value);
  },
  d: (value, options) => numeric(value, options, typeof value === "bigint" ? BigInt : Number),
  i: (value, options) => numeric(value, options, typeof value === "bigint" ? BigInt : parseInt),
  f: (value, options) => numeric(value, options, parseFloat),
  j(value) {
    try {
      return String(JSON.stringify(value));
    } catch (error) {
      if (error instanceof TypeError && error.message.includes("circular")) return "[Circular]";
      throw error;
    }
  },
  o: (value, options) => inspect(value, { ...options, showHidden: true, showProxy: true, depth: 4 }),
  O: (value, options) => inspect(value, options),
  c: () => "",
};

/**
 * @param {unknown[]} args
 * @param {object} options For `inspect`.
 */
function formatList(args, options = NO_OPTIONS) {
  const template = args[0];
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
    const isPlainNumber = typeof value === "number" && options === NO_OPTIONS && !defaultOptions.colors;
    parts.push(
      typeof value === "string"
        ? value
        : isPlainNumber
          ? numeral(value, defaultOptions.numericSeparator)
          : inspect(value, options),
    );
  }
  return parts.join(" ");
}

/** @param {unknown[]} args */
const format = (...args) => formatList(args);
/** @type {(options: object, ...args: unknown[]) => string} */
const formatWithOptions = (options, ...args) => formatList(args, options);

module.exports = { format, formatList, formatWithOptions };
