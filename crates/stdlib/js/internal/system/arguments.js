// Checking and converting the arguments of `fs`, `path` and `child_process`.

const { checkInteger, checkType, invalidType, invalidValue } = require("../errors.js");

/** @type {unknown} */
let Buffer;
/** Text in UTF-8 needs no `Buffer`, so it is loaded only when bytes do. @returns {any} */
const buffers = () => (Buffer ??= require("../../node/buffer.js").Buffer);

const NO_OPTIONS = Object.freeze({});
const UTF8 = Object.freeze({ encoding: "utf8" });

/** @type {(value: any, name: string) => string} */
const toText = (value, name) => (typeof value === "string" || checkType(value, name, "string"), value);

/** @type {(value: any, name: string) => Function} */
const toFunction = (value, name) => (checkType(value, name, "function"), value);

/** Adding 0 turns -0 into what ops take for an integer. @type {(value: any, name: string, least?: number, most?: number) => number} */
const toInteger = (value, name, least, most) => (checkInteger(value, name, least, most), value + 0);

/** @type {(value: any, name?: string) => string | Uint8Array} */
function toPath(value, name) {
  return typeof value === "string" && !value.includes("\0") ? value : checkPath(value, name);
}

/** @type {(value: any, name?: string) => string | Uint8Array} */
function checkPath(value, name = "path") {
  if (typeof value !== "string" && !(value instanceof Uint8Array)) {
    if (!value?.href || !value.protocol)
      throw invalidType(name, "of type string or an instance of Buffer or URL", value);
    value = require("../../node/url.js").fileURLToPath(value);
  }
  if (value.includes(typeof value === "string" ? "\0" : 0)) {
    throw invalidValue(name, value, "must be a string, Uint8Array, or URL without null bytes");
  }
  return value;
}

/** For functions that build further paths from this one. @type {(value: unknown, name?: string) => string} */
function toPathText(value, name) {
  const path = toPath(value, name);
  return typeof path === "string" ? path : toBuffer(path).toString();
}

/** An argument of `sh` or of a job. @type {(value: any, name: string) => string} */
function toArgument(value, name) {
  if (["string", "number", "bigint", "boolean"].includes(typeof value)) return String(value);
  if (value?.protocol === "file:" || value instanceof Uint8Array) return toPathText(value, name);
  // A URL or a path of some library's knows its own text. A promise, an array or a plain object is a mistake.
  const hasText =
    typeof value === "object" &&
    value &&
    !Array.isArray(value) &&
    value.toString?.() !== Object.prototype.toString.call(value);
  if (hasText) return String(value);
  throw invalidType(name, "a string or a number", value);
}

/** @type {(value: unknown, fallback?: number) => number} */
function toMode(value, fallback) {
  if (typeof value !== "string") return toInteger(value ?? fallback, "mode", 0, 2 ** 32 - 1);
  if (!/^[0-7]+$/.test(value))
    throw invalidValue("mode", value, "must be a 32-bit unsigned integer or an octal string");
  return parseInt(value, 8);
}

/** @param {unknown} encoding */
const isUtf8 = (encoding) => encoding === "utf8" || encoding === "utf-8";

/** Options, for which an encoding alone may stand. @type {(options: any) => Record<string, any>} */
function toOptions(options) {
  if (options === undefined || options === null) return NO_OPTIONS;
  if (options === "utf8") return UTF8;
  if (typeof options === "string") options = { encoding: options };
  if (typeof options !== "object") throw invalidType("options", "one of type string or object", options);
  const { encoding } = options;
  if (encoding && !isUtf8(encoding) && encoding !== "buffer" && !buffers().isEncoding(encoding)) {
    throw invalidValue("encoding", encoding, "is invalid encoding");
  }
  return options;
}

/**
 * Refuses switches that are not booleans, since `recursive: "false"` would count as on.
 * @type {(options: any, ...names: string[]) => void}
 */
function checkSwitches(options, ...names) {
  for (const name of names) if (options?.[name] !== undefined) checkType(options[name], `options.${name}`, "boolean");
}

/** A `Buffer` over the same memory. @type {(view: ArrayBufferView) => any} */
const toBuffer = (view) => buffers().from(view.buffer, view.byteOffset, view.byteLength);

/** @type {(value: unknown, name: string, wanted?: string) => Uint8Array} */
function toBytes(value, name, wanted = "an instance of Buffer, TypedArray, or DataView") {
  if (!ArrayBuffer.isView(value)) throw invalidType(name, wanted, value);
  return value instanceof Uint8Array ? value : new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
}

/** What an op takes as bytes. @type {(data: unknown, encoding?: string, name?: string) => string | Uint8Array} */
function encode(data, encoding, name = "data") {
  if (typeof data === "string") return !encoding || isUtf8(encoding) ? data : buffers().from(data, encoding);
  return toBytes(data, name, "of type string or an instance of Buffer, TypedArray, or DataView");
}

/** What an op gave, as text in that encoding or as a `Buffer`. @type {(data: string | Uint8Array, encoding?: string | null) => any} */
function decode(data, encoding) {
  if (typeof data === "string") return data;
  return encoding && encoding !== "buffer" ? toBuffer(data).toString(encoding) : toBuffer(data);
}

module.exports = {
  buffers,
  checkSwitches,
  decode,
  encode,
  isUtf8,
  toArgument,
  toBuffer,
  toBytes,
  toFunction,
  toInteger,
  toMode,
  toOptions,
  toPath,
  toPathText,
  toText,
};
