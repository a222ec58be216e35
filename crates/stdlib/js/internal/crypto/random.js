// Random values. Each comes straight from the kernel: a pool in the heap would repeat itself in a fork.

const { className } = require("cellkeep:native");
const { op } = require("cellkeep:ops");
const { domException, viewBytes } = require("../../web/interface.js");
const { checkInteger, invalidType, outOfRange } = require("../errors.js");
const { answerLater, nowOrLater, toOutput } = require("./common.js");

/** @type {(length: number) => Uint8Array} */
const random = op("crypto.random");

const PIECE_BYTES = 64 << 10;
const MOST_BYTES = 2 ** 31 - 1;
const MOST_RANGE = 2 ** 48 - 1;

/**
 * @param {any} buffer
 * @param {number} [offset] In elements, as is `size`.
 * @param {number} [size]
 */
function randomFillSync(buffer, offset = 0, size) {
  const [bytes, unit] = [viewBytes(buffer, "buf"), buffer.BYTES_PER_ELEMENT ?? 1];
  checkInteger(offset, "offset", 0, bytes.length / unit);
  size ??= bytes.length / unit - offset;
  checkInteger(size, "size", 0, bytes.length / unit - offset);
  for (let at = offset * unit, end = at + size * unit; at < end; at += PIECE_BYTES) {
    bytes.set(random(Math.min(PIECE_BYTES, end - at)), at);
  }
  return buffer;
}

/** @type {(buffer: unknown, ...rest: any[]) => void} */
function randomFill(buffer, ...rest) {
  const callback = rest.pop();
  randomFillSync(buffer, ...rest);
  answerLater(callback, () => buffer);
}

/**
 * @param {number} size
 * @param {unknown} [callback]
 */
function randomBytes(size, callback) {
  if (typeof size === "number") size = Math.trunc(size);
  checkInteger(size, "size", 0, MOST_BYTES);
  return nowOrLater(callback, toOutput(randomFillSync(new Uint8Array(size))));
}

/** @param {any[]} args `[min, ]max[, callback]` */
function randomInt(...args) {
  const [min, max, callback] = args[1] === undefined || typeof args[1] === "function" ? [0, ...args] : args;
  if (!Number.isSafeInteger(min)) throw invalidType("min", "a safe integer", min);
  if (!Number.isSafeInteger(max)) throw invalidType("max", "a safe integer", max);
  const range = max - min;
  if (range <= 0) throw outOfRange("max", `greater than the value of "min" (${min})`, max);
  if (range > MOST_RANGE) throw outOfRange("max - min", `<= ${MOST_RANGE}`, range);
  // Draws above the last whole multiple of the range would favour small results.
  for (const limit = MOST_RANGE - (MOST_RANGE % range); ;) {
    const draw = random(6).reduce((sum, byte) => sum * 256 + byte, 0);
    if (draw < limit) return nowOrLater(callback, min + (draw % range));
  }
}

function randomUUID() {
  const bytes = random(16);
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  const hex = toOutput(bytes, "hex");
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

/** @param {ArrayBufferView} array */
function getRandomValues(array) {
  if (!/^(Big)?(Int|Uint)\d/.test(className(array) ?? "")) {
    throw domException("The data argument must be an integer-type TypedArray", "TypeMismatchError");
  }
  if (array.byteLength > 65_536) throw domException("The requested length exceeds 65,536 bytes", "QuotaExceededError");
  return randomFillSync(array);
}

module.exports = { getRandomValues, randomBytes, randomFill, randomFillSync, randomInt, randomUUID };
