// Node's encodings, between strings and plain `Uint8Array`s.

const { op } = require("cellkeep:ops");
const { codedError } = require("../errors.js");

/**
 * @typedef {object} Encoding
 * @property {string} name
 * @property {(text: string) => Uint8Array} encode
 * @property {(bytes: Uint8Array) => string} decode
 * @property {(text: string) => number} byteLength
 */

const decodeWellFormedUtf16 = op("buffer.toUtf16");

/** How many code units one call of `String.fromCharCode` is given. */
const UNITS_PER_CALL = 16_384;

/**
 * An op never sees a lone surrogate, so such text is encoded here.
 * @type {(name: string, Units: typeof Uint8Array | typeof Uint16Array) => Encoding["encode"]}
 */
function byCodeUnit(name, Units) {
  const encode = op(name);
  return (text) => {
    if (text.isWellFormed()) return encode(text);
    return new Uint8Array(new Units(text.length).map((_, at) => text.charCodeAt(at)).buffer);
  };
}

/** @param {Uint8Array} bytes */
function decodeUtf16(bytes) {
  const wellFormed = decodeWellFormedUtf16(bytes);
  if (wellFormed !== null) return wellFormed;
  const units = new Uint16Array(new Uint8Array(bytes).buffer, 0, bytes.length >>> 1);
  const pieces = [];
  for (let at = 0; at < units.length; at += UNITS_PER_CALL) {
    pieces.push(Reflect.apply(String.fromCharCode, undefined, units.subarray(at, at + UNITS_PER_CALL)));
  }
  return pieces.join("");
}

/** @type {(name: string, encode: Encoding["encode"], decode: Encoding["decode"], byteLength: Encoding["byteLength"]) => Encoding} */
const define = (name, encode, decode, byteLength) => ({ name, encode, decode, byteLength });
/** @param {string} text */
const base64Length = (text) => Math.floor(((text.length - (text.endsWith("==") ? 2 : +text.endsWith("="))) * 3) / 4);

const utf8 = define("utf8", op("buffer.fromUtf8"), op("buffer.toUtf8"), op("buffer.utf8Length"));
const utf16le = define("utf16le", byCodeUnit("buffer.fromUtf16", Uint16Array), decodeUtf16, (text) => text.length * 2);
const latin1 = define(
  "latin1",
  byCodeUnit("buffer.fromLatin1", Uint8Array),
  op("buffer.toLatin1"),
  (text) => text.length,
);
const base64 = define("base64", op("buffer.fromBase64"), op("buffer.toBase64"), base64Length);

const ENCODINGS = new Map(
  Object.entries({
    utf8,
    "utf-8": utf8,
    utf16le,
    "utf-16le": utf16le,
    ucs2: utf16le,
    "ucs-2": utf16le,
    latin1,
    binary: latin1,
    ascii: { ...latin1, name: "ascii", decode: op("buffer.toAscii") },
    base64,
    base64url: { ...base64, name: "base64url", decode: op("buffer.toBase64Url") },
    hex: define("hex", op("buffer.fromHex"), op("buffer.toHex"), (text) => text.length >>> 1),
  }),
);

/** @type {(name: any) => Encoding | undefined} */
const findEncoding = (name) => ENCODINGS.get(name) ?? ENCODINGS.get(String(name).toLowerCase());

/**
 * The encoding of that name, or UTF-8 if none is given.
 * @param {unknown} [name]
 */
function encodingOf(name) {
  const encoding = name ? findEncoding(name) : utf8;
  if (!encoding) throw codedError(TypeError, "ERR_UNKNOWN_ENCODING", `Unknown encoding: ${name}`);
  return encoding;
}

module.exports = { encodingOf, findEncoding };
