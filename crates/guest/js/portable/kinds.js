// How each kind of object is taken apart, and made again. Prototypes and properties are the same for all.

const native = require("cellkeep:native");
const { stackOf } = require("../stacks.js");
const functions = require("./functions.js");
const { distinct } = require("./keys.js");

const { getPrototypeOf } = Object;
const MASK = "***";

/** @type {any} */
const globals = globalThis;
const TypedArray = getPrototypeOf(Uint8Array);

/**
 * @typedef {import("./format").Kind & { describe?(object: any): Omit<import("./format").Description, "kind"> }} Kind
 */

/**
 * Reads through the built-in getter, whatever a subclass has put over it.
 * @type {(type: { prototype: object }, object: object, names: string[]) => any[]}
 */
const fields = (type, object, names) => names.map((name) => Reflect.get(type.prototype, name, object));

/** @type {(type: any) => Kind} */
const boxed = (type) => ({
  describe(object) {
    const value = type.prototype.valueOf.call(object);
    return { contents: [value], skipped: type === String ? value.length + 1 : 0 };
  },
  make: (content) => Object(content(0)),
});

/** @type {(type: any, growing: string) => Kind} */
const buffer = (type, growing) => ({
  secrecy: "whole",
  describe(object) {
    const [canGrow, maxByteLength, isDetached, isImmutable] = fields(type, object, [
      growing,
      "maxByteLength",
      "detached",
      "immutable",
    ]);
    if (isDetached || isImmutable) throw new TypeError(`${isDetached ? "a detached" : "an immutable"} ArrayBuffer`);
    const bytes = new Uint8Array(object);
    const masked = native.maskBytes(bytes);
    return {
      detail: canGrow ? { maxByteLength } : undefined,
      contents: [(masked ?? bytes).toBase64()],
      isRedacted: masked !== undefined,
      isBinary: true,
    };
  },
  make(content, options) {
    const bytes = Uint8Array.fromBase64(content(0));
    if (!options && type === ArrayBuffer && bytes.length === bytes.buffer.byteLength) return bytes.buffer;
    const made = new type(bytes.length, options);
    new Uint8Array(made).set(bytes);
    return made;
  },
});

/** @type {(name: string) => Kind} */
const view = (name) => ({
  secrecy: "whole",
  describe(object) {
    const isTyped = name !== "DataView";
    const contents = fields(isTyped ? TypedArray : DataView, object, [
      "buffer",
      "byteOffset",
      isTyped ? "length" : "byteLength",
    ]);
    // Nothing shows whether it follows the size of its buffer.
    if (contents[0].resizable || contents[0].growable) throw new TypeError("a view of a buffer that can be resized");
    return { contents, skipped: isTyped ? contents[2] : 0 };
  },
  make: (content) => (content(0) === MASK ? MASK : new globals[name](content(0), content(1), content(2))),
});

const VIEWS = `DataView Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array
  Float16Array Float32Array Float64Array BigInt64Array BigUint64Array`.split(/\s+/);

/** @type {Record<string, Kind | undefined>} By the engine's own class. */
const LANGUAGE = {
  Object: { describe: () => ({}), make: (_, __, prototype) => Object.create(prototype()) },
  Error: { describe: (error) => ({ stack: [stackOf(error)] }), make: () => new Error() },
  Array: {
    // Its elements are its contents, if they are plain and it has no hole.
    describe: () => ({}),
    make: () => [],
    fill(array, contents) {
      for (let index = 0; index < contents.length; index++) array[index] = contents[index];
    },
  },
  Map: {
    describe(map) {
      /** @type {unknown[]} */
      const contents = [];
      Map.prototype.forEach.call(map, (value, key) => contents.push(key, value));
      return { contents };
    },
    make: () => new Map(),
    fill(map, contents) {
      for (let index = 0; index < contents.length; index += 2) map.set(contents[index], contents[index + 1]);
      if (2 * map.size === contents.length) return;
      map.clear();
      distinct(contents.filter((_, index) => index % 2 === 0)).forEach((key, at) => map.set(key, contents[2 * at + 1]));
    },
  },
  Set: {
    describe: (set) => ({ contents: [...Set.prototype.values.call(set)] }),
    make: () => new Set(),
    fill(set, contents) {
      contents.forEach((item) => set.add(item));
      if (set.size === contents.length) return;
      set.clear();
      distinct(contents).forEach((item) => set.add(item));
    },
  },
  Date: {
    describe: (date) => ({ contents: [Date.prototype.getTime.call(date)] }),
    make: (content) => new Date(content(0)),
  },
  RegExp: {
    secrecy: "whole",
    describe: (pattern) => ({ contents: fields(RegExp, pattern, ["source", "flags"]) }),
    // In a valid pattern three stars stand together only where a secret was, or in brackets.
    make: (content) => new RegExp(content(0).replace(/\\.|\[(?:\\.|[^\]\\])*\]|\*{3}/g, escapeMask), content(1)),
  },
  Boolean: boxed(Boolean),
  Number: boxed(Number),
  BigInt: boxed(BigInt),
  String: boxed(String),
  Symbol: boxed(Symbol),
  ArrayBuffer: buffer(ArrayBuffer, "resizable"),
  SharedArrayBuffer: buffer(SharedArrayBuffer, "growable"),
  ...Object.fromEntries(VIEWS.map((name) => [name, view(name)])),
};

/** @param {string} match */
function escapeMask(match) {
  return match === MASK ? "\\*\\*\\*" : match;
}

/** @param {any} blob */
function bytesOf(blob) {
  const [state, bytes] = native.promiseState(blob.bytes()) ?? [];
  if (state !== "fulfilled") throw new TypeError("a Blob whose bytes are not in memory");
  return bytes;
}

/** @type {Record<string, Kind | undefined>} The classes of the standard library whose whole state is known, by their global. */
const LIBRARY = {
  URL: {
    secrecy: "whole",
    describe: (url) => ({ contents: [url.href] }),
    make: (content) => new globals.URL(content(0)),
  },
  DOMException: {
    describe: (error) => ({ contents: [error.message, error.name], stack: [stackOf(error)] }),
    make: (content) => new globals.DOMException(content(0), content(1)),
  },
  Blob: {
    secrecy: "whole",
    describe: (blob) => ({ contents: [bytesOf(blob), blob.type] }),
    make: (content) => new globals.Blob([content(0)], { type: content(1) }),
  },
  File: {
    secrecy: "whole",
    describe: (file) => ({ contents: [bytesOf(file), file.type, file.name, file.lastModified] }),
    make: (content) => new globals.File([content(0)], content(2), { type: content(1), lastModified: content(3) }),
  },
};

/** @type {Record<string, Kind | undefined>} */
const KINDS = {
  ...LANGUAGE,
  ...LIBRARY,
  ...functions.kinds,
  UniqueSymbol: { secrecy: "code", make: (content) => Symbol(content(0)) },
};

module.exports = { KINDS, LANGUAGE, LIBRARY };
