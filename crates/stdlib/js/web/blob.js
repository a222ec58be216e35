// `Blob` and `File`. Their bytes are in the heap and never change, so slices and clones share them.

const { invalidType } = require("../internal/errors.js");
const { decodeUtf8, encodeUtf8 } = require("./encoding.js");
const {
  CLONE,
  defineInterface,
  isBufferSource,
  joinBytes,
  needArguments,
  toText,
  viewBytes,
} = require("./interface.js");

/** @type {(blob: Blob) => Uint8Array} The caller must not change them. */
let bytesOf;
/** @type {<T extends Blob>(blob: T, bytes: Uint8Array) => T} */
let holding;

class Blob {
  /** @type {Uint8Array} */
  #bytes;
  #type;

  /** @param {any} parts @param {{ type?: unknown, endings?: string }} [options] */
  constructor(parts = [], options) {
    if (typeof parts !== "object" || !parts?.[Symbol.iterator]) throw invalidType("sources", "a sequence", parts);
    const { type = "", endings } = options ?? {};
    /** @param {unknown} part */
    const toBytes = (part) => {
      if (part instanceof Blob) return part.#bytes;
      if (isBufferSource(part)) return viewBytes(part);
      return encodeUtf8(endings === "native" ? `${part}`.replaceAll("\r\n", "\n") : `${part}`);
    };
    this.#bytes = joinBytes(Array.from(parts, toBytes));
    this.#type = /[^ -~]/.test(`${type}`) ? "" : `${type}`.toLowerCase();
  }

  get size() {
    return this.#bytes.length;
  }
  get type() {
    return this.#type;
  }

  /** @param {number} [start] @param {number} [end] @param {string} [type] @returns {Blob} */
  slice(start, end, type) {
    return holding(new Blob([], { type }), this.#bytes.subarray(start, end));
  }

  async arrayBuffer() {
    return this.#bytes.slice().buffer;
  }
  async bytes() {
    return this.#bytes.slice();
  }
  async text() {
    return decodeUtf8(this.#bytes);
  }
  stream() {
    return require("./streams/readable.js").streamOf(this.#bytes);
  }

  [CLONE]() {
    return this.slice(0, this.size, this.#type);
  }

  static {
    bytesOf = (blob) => blob.#bytes;
    holding = (blob, bytes) => ((blob.#bytes = bytes), blob);
  }
}

class File extends Blob {
  #name;
  #lastModified;

  /** @param {unknown} parts @param {unknown} name @param {{ type?: unknown, lastModified?: unknown }} [options] */
  constructor(parts, name, options) {
    needArguments(arguments, "fileBits", "fileName");
    super(parts, options);
    this.#name = toText(name);
    this.#lastModified = Number(options?.lastModified ?? Date.now()) || 0;
  }

  get name() {
    return this.#name;
  }
  get lastModified() {
    return this.#lastModified;
  }

  [CLONE]() {
    return toFile(this, this.#name);
  }
}

/** @type {(blob: Blob, name: unknown) => File} */
const toFile = (blob, name) => holding(new File([], name, blob), bytesOf(blob));

defineInterface(Blob, ["size", "type"]);
defineInterface(File, ["size", "type", "name", "lastModified"]);

/** @type {Map<string, Blob>} What `URL.createObjectURL` has named. */
const objectUrls = new Map();

/** @param {unknown} blob */
function createObjectURL(blob) {
  if (!(blob instanceof Blob)) throw invalidType("obj", "an instance of Blob", blob);
  const url = `blob:nodedata:${/** @type {any} */ (globalThis).crypto.randomUUID()}`;
  objectUrls.set(url, blob);
  return url;
}

module.exports = { Blob, File, bytesOf, createObjectURL, objectUrls, toFile };
