// `Buffer`'s methods that read and write numbers.

const { checkType, codedError, outOfRange } = require("../errors.js");

const scratch = new DataView(new ArrayBuffer(8));
const scratchBytes = new Uint8Array(scratch.buffer);

/** @type {(bytes: Uint8Array, offset: any, size: number) => void} */
function checkOffset(bytes, offset, size) {
  if (typeof offset === "number" && bytes[offset] !== undefined && offset + size <= bytes.length) return;
  checkType(offset, "offset", "number");
  if (Math.floor(offset) !== offset) throw outOfRange("offset", "an integer", offset);
  if (size <= bytes.length) throw outOfRange("offset", `>= 0 and <= ${bytes.length - size}`, offset);
  throw codedError(RangeError, "ERR_BUFFER_OUT_OF_BOUNDS", "Attempt to access memory outside buffer bounds");
}

/** @param {any} size */
function checkSize(size) {
  checkType(size, "byteLength", "number");
  if (!(Number.isInteger(size) && size >= 1 && size <= 6)) throw outOfRange("byteLength", ">= 1 and <= 6", size);
  return size;
}

/** @type {(value: number | bigint, size: number, signed: boolean) => Error} */
function valueOutOfRange(value, size, signed) {
  const bits = size * 8 - Number(signed);
  const n = typeof value === "bigint" ? "n" : "";
  const power = `2${n} ** ${bits}${n}`;
  const range =
    size > 4
      ? `>= ${signed ? `-(${power})` : `0${n}`} and < ${power}`
      : `>= ${signed ? -(2 ** bits) : 0} and <= ${2 ** bits - 1}`;
  return outOfRange("value", range, value);
}

/** @type {(bytes: Uint8Array, offset: number, size: number, signed: boolean, little: boolean) => number} */
function readInteger(bytes, offset, size, signed, little) {
  checkOffset(bytes, offset, size);
  const step = little ? -1 : 1;
  let at = little ? offset + size - 1 : offset;
  let value = signed ? (bytes[at] << 24) >> 24 : bytes[at];
  while (--size > 0) value = value * 256 + bytes[(at += step)];
  return value;
}

/** @type {(bytes: Uint8Array, value: any, offset: number, size: number, signed: boolean, little: boolean) => number} */
function writeInteger(bytes, value, offset, size, signed, little) {
  value = +value;
  const limit = 2 ** (size * 8 - Number(signed));
  if (value > limit - 1 || value < (signed ? -limit : 0)) throw valueOutOfRange(value, size, signed);
  checkOffset(bytes, offset, size);
  value = Math.trunc(value);
  for (let done = 0; done < size; done++, value = Math.floor(value / 256)) {
    bytes[little ? offset + done : offset + size - 1 - done] = value;
  }
  return offset + size;
}

/** @type {Record<string, (this: Uint8Array, ...args: any[]) => unknown>} */
const methods = {};

/** @type {(name: string, read: (typeof methods)[string], write: (typeof methods)[string]) => void} */
function add(name, read, write) {
  for (const spelling of [name, name.replace("UInt", "Uint")]) {
    methods[`read${spelling}`] = read;
    methods[`write${spelling}`] = write;
  }
}

/**
 * Without a `size`, the methods take one as their last argument.
 * @type {(name: string, size: number | undefined, signed: boolean, little: boolean) => void}
 */
function addInteger(name, size, signed, little) {
  add(
    name,
    function (offset = size && 0, given) {
      return readInteger(this, offset, size ?? checkSize(given), signed, little);
    },
    function (value, offset = size && 0, given) {
      return writeInteger(this, value, offset, size ?? checkSize(given), signed, little);
    },
  );
}

/** @type {(name: string, type: "Float32" | "Float64" | "BigInt64" | "BigUint64", little: boolean) => void} */
function addViewed(name, type, little) {
  const size = type === "Float32" ? 4 : 8;
  const get = /** @type {Function} */ (scratch[`get${type}`]).bind(scratch, 0, little);
  const set = /** @type {Function} */ (scratch[`set${type}`]).bind(scratch, 0);
  add(
    name,
    function (offset = 0) {
      checkOffset(this, offset, size);
      for (let at = 0; at < size; at++) scratchBytes[at] = this[offset + at];
      return get();
    },
    function (value, offset = 0) {
      set(value, little);
      if (typeof value === "bigint" && get() !== value) throw valueOutOfRange(value, size, type === "BigInt64");
      checkOffset(this, offset, size);
      for (let at = 0; at < size; at++) this[offset + at] = scratchBytes[at];
      return offset + size;
    },
  );
}

addInteger("Int8", 1, true, true);
addInteger("UInt8", 1, false, true);
for (const order of ["LE", "BE"]) {
  const little = order === "LE";
  for (const size of [undefined, 2, 4]) {
    addInteger(`Int${size ? size * 8 : ""}${order}`, size, true, little);
    addInteger(`UInt${size ? size * 8 : ""}${order}`, size, false, little);
  }
  addViewed(`Float${order}`, "Float32", little);
  addViewed(`Double${order}`, "Float64", little);
  addViewed(`BigInt64${order}`, "BigInt64", little);
  addViewed(`BigUInt64${order}`, "BigUint64", little);
}

module.exports = methods;
