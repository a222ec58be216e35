// What the Web's classes share: how they look, and how they take arguments.

const { defineHidden } = require("cellkeep:globals");
const { inspect } = require("cellkeep:inspect");
const { className } = require("cellkeep:native");
const { codedError, invalidType } = require("../internal/errors.js");

/** Our own code passes this to the constructors that scripts may not call. */
const INTERNAL = Symbol("internal");
/** The method that gives an instance's copy for `structuredClone`, or nothing if it has none. */
const CLONE = Symbol("clone");

/**
 * Gives a class the tag and the enumerable members of a Web interface.
 * @param {Function} Class
 * @param {string[] | ((self: any, show: (value: unknown) => string) => string)} [shown]
 *   The properties that are printed, or a function that gives the text after the class's name.
 */
function defineInterface(Class, shown = []) {
  const { prototype } = Class;
  for (const name of Object.getOwnPropertyNames(prototype)) {
    if (name !== "constructor") Object.defineProperty(prototype, name, { enumerable: true });
  }
  Object.defineProperty(prototype, Symbol.toStringTag, { value: Class.name, configurable: true });
  if (!(CLONE in prototype)) Object.defineProperty(prototype, CLONE, { value() {} });
  /** @type {(this: any, depth: number, options: object) => string} */
  const value = function (depth, options) {
    const { name } = this.constructor;
    if (depth < 0) return `[${name}]`;
    const show = (/** @type {unknown} */ value) => inspect(value, { ...options, depth });
    if (typeof shown === "function") return `${name} ${shown(this, show)}`;
    return `${name} ${show(Object.fromEntries(shown.map((key) => [key, this[key]])))}`;
  };
  Object.defineProperty(prototype, inspect.custom, { value, writable: true, configurable: true });
}

/** Printed items in braces, on one line if they fit. @param {string[]} items */
function braced(items) {
  const line = items.join(", ");
  return line.length > 78 ? `{\n  ${items.join(",\n  ")} }` : line ? `{ ${line} }` : "{}";
}

/**
 * Adds `entries`, `keys`, `values`, `forEach` and iteration, which all see changes as they go.
 * @param {Function} Class
 * @param {(self: any) => [string, any][]} pairsOf
 */
function definePairs({ name, prototype }, pairsOf) {
  class PairIterator extends /** @type {new () => Iterable<any>} */ (/** @type {unknown} */ (Iterator)) {
    #owner;
    #pick;
    #at = 0;

    /** @param {unknown} owner @param {(pair: [string, any]) => any} pick */
    constructor(owner, pick) {
      super();
      this.#owner = owner;
      this.#pick = pick;
    }

    /** @returns {IteratorResult<any, undefined>} */
    next() {
      const pair = pairsOf(this.#owner)[this.#at];
      if (!pair) return { value: undefined, done: true };
      this.#at++;
      return { value: this.#pick(pair), done: false };
    }

    static {
      Object.defineProperty(this, "name", { value: `${name} Iterator` });
      defineInterface(this, (/** @type {PairIterator} */ self, show) =>
        braced(pairsOf(self.#owner).slice(self.#at).map(self.#pick).map(show)),
      );
    }
  }
  /** @param {(pair: [string, any]) => any} pick */
  const iterator = (pick) =>
    /** @this {unknown} */
    function () {
      return new PairIterator(this, pick);
    };
  const entries = iterator(([name, value]) => [name, value]);
  defineHidden(prototype, {
    entries,
    keys: iterator(([name]) => name),
    values: iterator(([, value]) => value),
    /** @type {(callback: Function, self?: unknown) => void} */
    forEach(callback, self) {
      if (typeof callback !== "function") throw invalidType("callback", "of type function", callback);
      for (const [name, value] of entries.call(this)) callback.call(self, value, name, this);
    },
  });
  Object.defineProperty(prototype, Symbol.iterator, { value: entries, writable: true, configurable: true });
}

/**
 * A list of pairs in which the first with that name has the value, and the others are gone.
 * @template T
 * @param {[string, T][]} pairs
 * @param {string} name
 * @param {T} value
 */
function withPair(pairs, name, value) {
  const first = pairs.findIndex((pair) => pair[0] === name);
  const others = pairs.filter((pair) => pair[0] !== name);
  others.splice(first < 0 ? others.length : first, 0, [name, value]);
  return others;
}

/**
 * The pairs of an iterable, or an object's properties.
 * @param {any} source
 * @returns {unknown[][]}
 */
function toPairs(source) {
  if (source[Symbol.iterator] === undefined) return Object.entries(source);
  return Array.from(source, (/** @type {any} */ item) => {
    const pair = typeof item === "object" && item?.[Symbol.iterator] ? [...item] : [];
    if (pair.length === 2) return pair;
    throw codedError(TypeError, "ERR_INVALID_TUPLE", "Each pair must be an iterable [name, value] tuple");
  });
}

/** @type {(given: IArguments, ...names: string[]) => void} */
function needArguments(given, ...names) {
  if (given.length >= names.length) return;
  const list = `"${names.join('" and "')}" argument${names.length > 1 ? "s" : ""}`;
  throw codedError(TypeError, "ERR_MISSING_ARGS", `The ${list} must be specified`);
}

/** @param {unknown} key */
function needInternal(key) {
  if (key !== INTERNAL) throw codedError(TypeError, "ERR_ILLEGAL_CONSTRUCTOR", "Illegal constructor");
}

/** @type {(message: string, name: string) => Error} */
const domException = (message, name) => new /** @type {any} */ (globalThis).DOMException(message, name);

/** A string without lone surrogates. @param {unknown} value */
const toText = (value) => `${value}`.toWellFormed();

/** @param {unknown} value @returns {value is ArrayBufferView | ArrayBufferLike} */
const isBufferSource = (value) =>
  ArrayBuffer.isView(value) || className(value) === "ArrayBuffer" || className(value) === "SharedArrayBuffer";

/**
 * A view of the bytes of a buffer, a typed array or a `DataView`.
 * @param {unknown} source
 * @returns {Uint8Array}
 */
function viewBytes(source, name = "input") {
  if (!isBufferSource(source)) throw invalidType(name, "an instance of ArrayBuffer or ArrayBufferView", source);
  if (!ArrayBuffer.isView(source)) return new Uint8Array(source);
  return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
}

/** A copy of them all, end to end. @param {Uint8Array[]} chunks */
function joinBytes(chunks) {
  const joined = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    joined.set(chunk, at);
    at += chunk.length;
  }
  return joined;
}

module.exports = {
  CLONE,
  INTERNAL,
  braced,
  defineInterface,
  definePairs,
  domException,
  isBufferSource,
  joinBytes,
  needArguments,
  needInternal,
  toPairs,
  toText,
  viewBytes,
  withPair,
};
