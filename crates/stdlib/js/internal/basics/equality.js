// Deep equality, by the rules of `assert.deepStrictEqual`, `deepEqual` and `partialDeepStrictEqual`.

const { className } = require("cellkeep:native");
const { compare } = require("./search.js");

const { getOwnPropertySymbols, getPrototypeOf, hasOwn, is, keys } = Object;
const { propertyIsEnumerable, toString } = Object.prototype;
const BOXES = new Map(
  [BigInt, Boolean, Date, Number, String, Symbol].map((type) => [type.name, type.prototype.valueOf]),
);

/** Listing a longer typed array's keys would cost far more than comparing its bytes. */
const LONGEST_SEARCHED_VIEW = 10_000;

/** @param {unknown} value */
const isObject = (value) => typeof value === "object" && value !== null;
/** @param {any} value */
const bytesOf = (value) =>
  ArrayBuffer.isView(value) ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength) : new Uint8Array(value);

/** @param {unknown} key */
const materialOf = (key) => require("../crypto/keys.js").materialOf(key);

/** What our own classes hold in private, by their tags. */
const PRIVATE_CONTENTS = new Map(
  Object.entries(
    /** @type {Record<string, (value: any) => unknown>} */ ({
      Blob: (blob) => [blob.size, blob.type],
      CryptoKey: materialOf,
      File: (file) => [file.size, file.type],
      FormData: (form) => Array.from(form),
      KeyObject: materialOf,
      Request: (request) => [request.method, request.url, Array.from(request.headers ?? [])],
      Response: (response) => [response.status, response.url, Array.from(response.headers ?? [])],
      TextDecoder: (decoder) => [decoder.encoding, decoder.fatal, decoder.ignoreBOM],
      URL: (url) => url.href,
    }),
  ),
);

/** One comparison. In partial mode, the right side may leave out what the left has. */
class Comparison {
  /** @type {Map<object, Set<object>>} The pairs that are being compared. Meeting one again closes a cycle. */
  #open = new Map();

  /** @param {"strict" | "loose" | "partial"} mode */
  constructor(mode) {
    this.mode = mode;
  }

  /** @type {(left: any, right: any) => boolean} */
  equal(left, right) {
    if (is(left, right)) return true;
    if (!isObject(left) || !isObject(right))
      return this.mode === "loose" && !isObject(left) && !isObject(right) && left == right;
    if (this.mode === "strict" && getPrototypeOf(left) !== getPrototypeOf(right)) return false;
    if (toString.call(left) !== toString.call(right)) return false;
    const partners = this.#open.get(left) ?? new Set();
    if (partners.has(right)) return true;
    this.#open.set(left, partners.add(right));
    const isEqual = this.#contents(left, right) && this.#properties(left, right);
    partners.delete(right);
    if (partners.size === 0) this.#open.delete(left);
    return isEqual;
  }

  /** What objects hold apart from their enumerable properties. @type {(left: any, right: any) => boolean} */
  #contents(left, right) {
    const isPartial = this.mode === "partial";
    if (Array.isArray(left)) return isPartial ? this.#inOrder(left, right) : left.length === right.length;
    const kind = /** @type {string} */ (className(left));
    if (left instanceof Error || kind === "Error") {
      const isExpected = (/** @type {string} */ key) => !isPartial || (right[key] !== undefined && right[key] !== "");
      const isSame = ["name", "message", "cause", "errors"]
        .filter(isExpected)
        .every((key) => this.equal(left[key], right[key]));
      return isSame && (isPartial || hasOwn(left, "cause") === hasOwn(right, "cause"));
    }
    if (kind === "Object" || kind === "Proxy") {
      const contentsOf = PRIVATE_CONTENTS.get(left[Symbol.toStringTag]);
      return !contentsOf || isDeepEqual(contentsOf(left), contentsOf(right));
    }
    if (kind !== className(right)) return false;
    const unbox = BOXES.get(kind);
    if (unbox) return is(Reflect.apply(unbox, left, []), Reflect.apply(unbox, right, []));
    if (ArrayBuffer.isView(left) || kind.endsWith("ArrayBuffer")) {
      if (isPartial) return this.#inOrder(bytesOf(left), bytesOf(right));
      if (this.mode === "loose" && kind.startsWith("Float")) return this.#sameNumbers(left, right);
      return compare(bytesOf(left), bytesOf(right)) === 0;
    }
    if (kind === "RegExp") return String(left) === String(right) && left.lastIndex === right.lastIndex;
    if (kind === "Map" || kind === "Set")
      return (isPartial || left.size === right.size) && this.#entries(left, right, kind === "Map");
    return kind !== "WeakMap" && kind !== "WeakSet";
  }

  /** @type {(left: any, right: any) => boolean} */
  #sameNumbers(left, right) {
    return (
      left.length === right.length &&
      left.every((/** @type {number} */ item, /** @type {number} */ at) => item === right[at])
    );
  }

  /** Whether the right's items are among the left's, in order. @type {(left: ArrayLike<any>, right: ArrayLike<any>) => boolean} */
  #inOrder(left, right) {
    let found = 0;
    for (let at = 0; at < left.length && found < right.length; at++) {
      if (!(found in right) || (at in left && this.equal(left[at], right[found]))) found++;
    }
    return found === right.length;
  }

  /** @type {(left: any, right: any, hasValues: boolean) => boolean} */
  #entries(left, right, hasValues) {
    /** @type {(key: unknown, other: unknown) => boolean} */
    const sameValue = (key, other) => !hasValues || this.equal(left.get(key), right.get(other));
    const shared = new Set([...right.keys()].filter((key) => left.has(key) && sameValue(key, key)));
    const unmatched = new Set([...left.keys()].filter((key) => !shared.has(key)));
    for (const other of right.keys()) {
      if (shared.has(other)) continue;
      const before = unmatched.size;
      for (const key of unmatched) if (this.equal(key, other) && sameValue(key, other) && unmatched.delete(key)) break;
      if (unmatched.size === before) return false;
    }
    return true;
  }

  /** @param {any} value */
  #keysOf(value) {
    const isView = ArrayBuffer.isView(value);
    /** @type {PropertyKey[]} */
    let found = isView && value.byteLength > LONGEST_SEARCHED_VIEW ? [] : keys(value);
    if (isView || (this.mode === "partial" && Array.isArray(value)))
      found = found.slice(/** @type {any} */ (value).length);
    const symbols = this.mode === "loose" ? [] : getOwnPropertySymbols(value);
    return symbols.length > 0 ? found.concat(symbols.filter((key) => propertyIsEnumerable.call(value, key))) : found;
  }

  /** @type {(left: any, right: any) => boolean} */
  #properties(left, right) {
    const wanted = this.#keysOf(right);
    if (this.mode !== "partial" && wanted.length !== this.#keysOf(left).length) return false;
    for (const key of wanted)
      if (!propertyIsEnumerable.call(left, key) || !this.equal(left[key], right[key])) return false;
    return true;
  }
}

/** @type {(left: unknown, right: unknown, mode?: Comparison["mode"]) => boolean} */
const isDeepEqual = (left, right, mode = "strict") => new Comparison(mode).equal(left, right);

module.exports = { isDeepEqual };
