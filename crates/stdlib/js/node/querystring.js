// `node:querystring`. `escape` and `unescape` are looked up at each use, since Node lets them be replaced.

const { codedError } = require("../internal/errors.js");
const { Buffer } = require("./buffer.js");

/** @param {unknown} text */
function escape(text) {
  if (!`${text}`.isWellFormed()) throw codedError(URIError, "ERR_INVALID_URI", "URI malformed");
  return encodeURIComponent(`${text}`);
}

/** Leaves what is not an escape as it is, and gives U+FFFD for what is not UTF-8. @param {string} text */
const unescape = (text) =>
  `${text}`.replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());

/** @param {unknown} value */
const textOf = (value) =>
  ["string", "bigint", "boolean"].includes(typeof value) || Number.isFinite(value) ? String(value) : "";

/** @type {(object: any, separator?: string, equals?: string, options?: { encodeURIComponent?: typeof escape }) => string} */
function stringify(object, separator, equals, options) {
  if (typeof object !== "object" || object === null) return "";
  const encode = options?.encodeURIComponent ?? module.exports.escape;
  /** @type {(key: string) => string[]} */
  const pairs = (key) =>
    Array.from([].concat(object[key]), (value) => encode(key) + (equals || "=") + encode(textOf(value)));
  return Object.keys(object)
    .flatMap(pairs)
    .join(separator || "&");
}

/** @type {(text: unknown, separator?: string, equals?: string, options?: { maxKeys?: number, decodeURIComponent?: typeof unescape }) => object} */
function parse(text, separator, equals, options) {
  const parsed = Object.create(null);
  if (typeof text !== "string") return parsed;
  const custom = options?.decodeURIComponent ?? module.exports.unescape;
  /** @param {string} part */
  function decode(part) {
    const spaced = part.replaceAll("+", custom === unescape ? " " : "%20");
    try {
      return spaced && custom(spaced);
    } catch {
      return unescape(spaced);
    }
  }
  const most = typeof options?.maxKeys === "number" ? options.maxKeys : 1000;
  // `split` takes its limit modulo 2 ** 32.
  const limit = most >= 1 && most < 2 ** 32 ? most : undefined;
  equals = String(equals || "=");
  for (const pair of text.split(String(separator || "&"), limit).filter(Boolean)) {
    const at = pair.indexOf(equals);
    const [key, value] =
      at === -1 ? [decode(pair), ""] : [pair.slice(0, at), pair.slice(at + equals.length)].map(decode);
    if (Array.isArray(parsed[key])) parsed[key].push(value);
    else parsed[key] = key in parsed ? [parsed[key], value] : value;
  }
  return parsed;
}

module.exports = { decode: parse, encode: stringify, escape, parse, stringify, unescape };
