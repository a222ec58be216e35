// `node:buffer`. Buffers share no pool, so each one's `buffer` holds its bytes alone.

const { inspect } = require("cellkeep:inspect");
const { className } = require("cellkeep:native");
const { op } = require("cellkeep:ops");
const { encodingOf, findEncoding } = require("../internal/basics/encodings.js");
const { compare, find } = require("../internal/basics/search.js");
const { checkInteger, checkType, codedError, invalidType, invalidValue, outOfRange } = require("../internal/errors.js");

const constants = { MAX_LENGTH: 2 ** 31 - 1, MAX_STRING_LENGTH: 2 ** 30 - 1 };
const plain = Uint8Array.prototype;

/** What makes the instances, since `Buffer` itself has to be a plain function. */
class Bytes extends Uint8Array {}

/** @type {any} */
const Buffer = function Buffer(/** @type {any} */ value, /** @type {any} */ second, /** @type {any} */ third) {
  return typeof value === "number" ? alloc(value) : from(value, second, third);
};
Object.setPrototypeOf(Buffer, Uint8Array);
Buffer.prototype = Bytes.prototype;
Buffer.prototype.constructor = Buffer;

/** @type {(value: unknown) => boolean} */
const isArrayBuffer = (value) => className(value) === "ArrayBuffer" || className(value) === "SharedArrayBuffer";
/** @type {(buffer: any, offset?: number, length?: number) => any} */
const over = (buffer, offset, length) => new Bytes(buffer, offset, length);
/** @type {(view: ArrayBufferView) => any} */
const sharing = (view) => over(view.buffer, view.byteOffset, view.byteLength);
/** @type {(value: any, most: number) => number} */
const clamp = (value, most) => Math.min(Math.max(Math.trunc(value) || 0, 0), most);
/** @type {(index: any, length: number) => number} */
const relative = (index, length) => clamp(index <= -1 ? Math.trunc(index) + length : index, length);
/** @param {string} name */
const outOfBounds = (name) =>
  codedError(RangeError, "ERR_BUFFER_OUT_OF_BOUNDS", `"${name}" is outside of buffer bounds`);

/** @type {(value: any, name: string) => Uint8Array} */
function checkBytes(value, name) {
  if (!(value instanceof Uint8Array)) throw invalidType(name, "an instance of Buffer or Uint8Array", value);
  return value;
}

/** @type {(size: number, fill?: any, encoding?: string) => any} */
function alloc(size, fill, encoding) {
  checkType(size, "size", "number");
  if (!(size >= 0 && size <= constants.MAX_LENGTH))
    throw outOfRange("size", `>= 0 && <= ${constants.MAX_LENGTH}`, size);
  return fill ? over(size).fill(fill, 0, Math.trunc(size), encoding) : over(size);
}

/** @type {(value: any, encodingOrOffset?: any, length?: any) => any} */
function from(value, encodingOrOffset, length) {
  if (typeof value === "string") {
    return sharing(encodingOf(typeof encodingOrOffset === "string" && encodingOrOffset).encode(value));
  }
  if (isArrayBuffer(value)) {
    const offset = +encodingOrOffset || 0;
    if (offset > value.byteLength) throw outOfBounds("offset");
    if (offset + +length > value.byteLength) throw outOfBounds("length");
    return over(value, offset, length === undefined ? undefined : clamp(length, Infinity));
  }
  if (typeof value === "object" && value !== null) {
    const inner = value.valueOf?.();
    if (inner && inner !== value && typeof inner !== "number") return from(inner, encodingOrOffset, length);
    if (typeof value.length === "number") return over(value);
    if (value.length !== undefined || isArrayBuffer(value.buffer)) return over(0);
    if (value.type === "Buffer" && Array.isArray(value.data)) return over(value.data);
    const primitive = value[Symbol.toPrimitive]?.("string");
    if (typeof primitive === "string") return from(primitive, encodingOrOffset);
  }
  const expected = "of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object";
  const error = invalidType("first", expected, value);
  error.message = error.message.replace('"first"', "first");
  throw error;
}

Object.assign(Buffer, {
  poolSize: 8192,
  from,
  alloc,
  allocUnsafe: (/** @type {number} */ size) => alloc(size),
  allocUnsafeSlow: (/** @type {number} */ size) => alloc(size),
  of: (/** @type {number[]} */ ...bytes) => over(bytes),
  isBuffer: (/** @type {unknown} */ value) => value instanceof Bytes,
  isEncoding: (/** @type {unknown} */ name) => typeof name === "string" && findEncoding(name) !== undefined,
  /** @type {(left: unknown, right: unknown) => number} */
  compare: (left, right) => compare(checkBytes(left, "buf1"), checkBytes(right, "buf2")),

  /** @type {(value: any, encoding?: string) => number} */
  byteLength(value, encoding) {
    if (typeof value === "string") return (findEncoding(encoding ?? "utf8") ?? encodingOf()).byteLength(value);
    if (ArrayBuffer.isView(value) || isArrayBuffer(value)) return value.byteLength;
    throw invalidType("string", "of type string or an instance of Buffer or ArrayBuffer", value);
  },

  /** @type {(list: Uint8Array[], length?: number) => Uint8Array} */
  concat(list, length) {
    if (!Array.isArray(list)) throw invalidType("list", "an instance of Array", list);
    if (list.length === 0) return over(0);
    if (length !== undefined) checkInteger(length, "length");
    const total = list.reduce((sum, bytes, at) => sum + checkBytes(bytes, `list[${at}]`).length, 0);
    const joined = alloc(length ?? total);
    let at = 0;
    for (const bytes of list) at += copy(bytes, joined, at, 0, bytes.length);
    return joined;
  },

  /** @type {(view: any, offset?: number, length?: number) => Uint8Array} */
  copyBytesFrom(view, offset = 0, length = view?.length) {
    if (!ArrayBuffer.isView(view) || view instanceof DataView)
      throw invalidType("view", "an instance of TypedArray", view);
    checkInteger(offset, "offset");
    checkInteger(length, "length");
    return over(sharing(/** @type {Uint8Array} */ (view).subarray(offset, offset + length)));
  },
});

/** @type {(source: Uint8Array, target: Uint8Array, at: number, start: number, end: number) => number} */
function copy(source, target, at, start, end) {
  const count = Math.min(Math.min(end, source.length) - start, target.length - at);
  if (count <= 0) return 0;
  plain.set.call(target, count === source.length ? source : over(source.buffer, source.byteOffset + start, count), at);
  return count;
}

/** @type {(bytes: Uint8Array, value: any, offset: any, encoding: any, forwards: boolean) => number} */
function search(bytes, value, offset, encoding, forwards) {
  if (typeof offset === "string") [offset, encoding] = [undefined, offset];
  let start = Number.isNaN(+offset) ? (forwards ? 0 : bytes.length) : Math.trunc(offset);
  if (start < 0) start += bytes.length;
  if (typeof value !== "number" && typeof value !== "string" && !(value instanceof Uint8Array)) {
    throw invalidType("value", "one of type number or string or an instance of Buffer or Uint8Array", value);
  }
  const needle =
    typeof value === "string"
      ? encodingOf(encoding).encode(value)
      : typeof value === "number"
        ? Uint8Array.of(value)
        : value;
  if (needle.length === 0) return clamp(start, bytes.length);
  if (start < 0 && !forwards) return -1;
  start = forwards ? Math.max(start, 0) : Math.min(start, bytes.length - 1);
  if (needle.length === 1) return plain[forwards ? "indexOf" : "lastIndexOf"].call(bytes, needle[0], start);
  const isWide = encoding !== undefined && findEncoding(encoding)?.name === "utf16le";
  let found = find(bytes, needle, start, forwards);
  while (isWide && found % 2 === 1) found = find(bytes, needle, found + (forwards ? 1 : -1), forwards);
  return found;
}

/** @type {(bytes: Uint8Array, size: number) => Uint8Array} */
function swap(bytes, size) {
  if (bytes.length % size !== 0) {
    throw codedError(RangeError, "ERR_INVALID_BUFFER_SIZE", `Buffer size must be a multiple of ${size * 8}-bits`);
  }
  for (let start = 0; start < bytes.length; start += size) {
    for (let low = start, high = start + size - 1; low < high; low++, high--) {
      const byte = bytes[low];
      bytes[low] = bytes[high];
      bytes[high] = byte;
    }
  }
  return bytes;
}

/** @type {(bytes: Uint8Array, encoding?: string, start?: number, end?: number) => string} */
function decode(bytes, encoding, start = 0, end = bytes.length) {
  const isWhole = start === 0 && end === bytes.length;
  return encodingOf(encoding).decode(isWhole ? bytes : bytes.subarray(clamp(start, Infinity), clamp(end, Infinity)));
}

/** @type {Record<PropertyKey, (this: any, ...args: any[]) => unknown> & ThisType<any>} */
const methods = {
  toString(/** @type {any[]} */ ...args) {
    return decode(this, args[0], args[1], args[2]);
  },

  toJSON() {
    return { type: "Buffer", data: Array.from(this) };
  },

  subarray(start, end) {
    const first = relative(start, this.length);
    return over(
      this.buffer,
      this.byteOffset + first,
      Math.max(relative(end === undefined ? this.length : end, this.length) - first, 0),
    );
  },

  equals(other) {
    return checkBytes(other, "otherBuffer").length === this.length && compare(this, other) === 0;
  },

  compare(target, targetStart = 0, targetEnd = target?.length, sourceStart = 0, sourceEnd) {
    sourceEnd ??= this.length;
    checkBytes(target, "target");
    checkInteger(targetStart, "targetStart");
    checkInteger(targetEnd, "targetEnd", 0, target.length);
    checkInteger(sourceStart, "sourceStart");
    checkInteger(sourceEnd, "sourceEnd", 0, this.length);
    return compare(this.subarray(sourceStart, sourceEnd), target.subarray(targetStart, targetEnd));
  },

  copy(target, targetStart = 0, sourceStart = 0, sourceEnd = Infinity) {
    checkBytes(target, "target");
    if (targetStart < 0) throw outOfRange("targetStart", ">= 0", targetStart);
    if (sourceStart < 0 || sourceStart > this.length)
      throw outOfRange("sourceStart", `>= 0 && <= ${this.length}`, sourceStart);
    if (sourceEnd < 0) throw outOfRange("sourceEnd", ">= 0", sourceEnd);
    return copy(this, target, clamp(targetStart, Infinity), clamp(sourceStart, Infinity), clamp(sourceEnd, Infinity));
  },

  write(text, offset = 0, length, encoding) {
    if (typeof offset === "string") [offset, encoding] = [0, offset];
    else if (typeof length === "string") [length, encoding] = [undefined, length];
    checkType(text, "string", "string");
    checkInteger(offset, "offset", 0, this.length);
    if (length !== undefined) checkInteger(length, "length", 0, this.length);
    const { name, encode } = encodingOf(encoding);
    const room = Math.min(length ?? Infinity, this.length - offset);
    // Outside base64, which may have gaps, a byte takes at most two characters.
    const bytes = encode(name.startsWith("base64") ? text : text.slice(0, 2 * room + 2));
    let count = Math.min(room, bytes.length);
    // Part of a character is never written.
    if (name === "utf16le") count -= count % 2;
    if (name === "utf8") while (count > 0 && (bytes[count] & 0xc0) === 0x80) count--;
    return copy(bytes, this, offset, 0, count);
  },

  fill(value, start = 0, end, encoding) {
    end ??= this.length;
    if (typeof start === "string") [start, end, encoding] = [0, this.length, start];
    else if (typeof end === "string") [end, encoding] = [this.length, end];
    checkInteger(start, "offset");
    checkInteger(end, "end", 0, this.length);
    const pattern = typeof value === "string" && value !== "" ? encodingOf(encoding).encode(value) : value;
    if (!ArrayBuffer.isView(pattern)) return plain.fill.call(this, pattern, start, end);
    if (pattern.byteLength === 0) throw invalidValue("value", value);
    const range = this.subarray(start, end);
    let filled = copy(sharing(pattern), range, 0, 0, Infinity);
    for (; filled < range.length; filled *= 2) range.copyWithin(filled, 0, filled);
    return this;
  },

  indexOf(value, offset, encoding) {
    return search(this, value, offset, encoding, true);
  },

  lastIndexOf(value, offset, encoding) {
    return search(this, value, offset, encoding, false);
  },

  includes(value, offset, encoding) {
    return search(this, value, offset, encoding, true) !== -1;
  },

  [inspect.custom](_depth, options) {
    const most = module.exports.INSPECT_MAX_BYTES;
    const more = this.length - most;
    const parts = [this.toString("hex", 0, most).replace(/..(?!$)/g, "$& ")];
    if (more > 0) parts[0] += ` ... ${more} more byte${more > 1 ? "s" : ""}`;
    // Listing the keys of a large one would cost more than all the rest.
    for (const key of this.length > 10_000 ? [] : Object.keys(this).slice(this.length)) {
      parts.push(`${key}: ${inspect(this[key], { ...options, breakLength: Infinity, compact: true })}`);
    }
    return `<${this.constructor.name} ${parts.filter(Boolean).join(", ")}>`;
  },
};

for (const size of [2, 4, 8]) {
  methods[`swap${size * 8}`] = function () {
    return swap(this, size);
  };
}
// Not in Node's documentation, but packages use them.
for (const encoding of ["ascii", "base64", "base64url", "hex", "latin1", "ucs2", "utf8"]) {
  methods[`${encoding}Slice`] = function (start, end) {
    return decode(this, encoding, start, end);
  };
  methods[`${encoding}Write`] = function (text, offset, length) {
    return methods.write.call(this, text, offset, length, encoding);
  };
}
Object.assign(Buffer.prototype, require("../internal/basics/numbers.js"), methods, {
  slice: methods.subarray,
  toLocaleString: methods.toString,
  inspect: methods[inspect.custom],
});

/** @param {string} name */
function validator(name) {
  const check = op(name);
  return (/** @type {unknown} */ input) => {
    if (isArrayBuffer(input) || (ArrayBuffer.isView(input) && !(input instanceof DataView))) return check(input);
    throw invalidType("input", "an instance of ArrayBuffer, Buffer, or TypedArray", input);
  };
}

/** @type {Record<string, RegExp | undefined>} What each narrow encoding cannot hold. */
const UNREPRESENTABLE = { ascii: /\P{ASCII}/gu, latin1: /[\u0100-\u{10ffff}]/gu };

/** @type {(source: Uint8Array, fromEncoding: string, toEncoding: string) => Uint8Array} */
function transcode(source, fromEncoding, toEncoding) {
  const names = [fromEncoding, toEncoding].map((name) => findEncoding(name)?.name ?? "");
  if (!names.every((name) => ["ascii", "latin1", "utf8", "utf16le"].includes(name))) {
    throw codedError(Error, "U_ILLEGAL_ARGUMENT_ERROR", "Unable to transcode Buffer [U_ILLEGAL_ARGUMENT_ERROR]");
  }
  const text = encodingOf(fromEncoding).decode(checkBytes(source, "source"));
  const lost = UNREPRESENTABLE[names[1]];
  return from(lost ? text.replace(lost, "?") : text, toEncoding);
}

module.exports = {
  Buffer,
  SlowBuffer: Buffer,
  INSPECT_MAX_BYTES: 50,
  constants,
  kMaxLength: constants.MAX_LENGTH,
  kStringMaxLength: constants.MAX_STRING_LENGTH,
  isAscii: validator("buffer.isAscii"),
  isUtf8: validator("buffer.isUtf8"),
  resolveObjectURL: (/** @type {unknown} */ url) => require("../web/blob.js").objectUrls.get(`${url}`),
  transcode,
};
for (const name of ["Blob", "File", "atob", "btoa"]) {
  Object.defineProperty(module.exports, name, { get: () => Reflect.get(globalThis, name), enumerable: true });
}
