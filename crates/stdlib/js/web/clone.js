// `structuredClone`. It works from a queue, so no depth overflows the stack.

const { defineHidden } = require("cellkeep:globals");
const { inspect } = require("cellkeep:inspect");
const { className, proxyTarget } = require("cellkeep:native");
const { CLONE, domException, needArguments } = require("./interface.js");

/** @type {Record<string, any>} */
const VIEWS = {
  DataView,
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float16Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
};
const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

/** @param {string} message */
const refusal = (message) => domException(message, "DataCloneError");

/** @param {any} value */
function uncloneable(value) {
  const shown = typeof value === "object" ? inspect(value, { depth: -1, customInspect: false }) : String(value);
  return refusal(`${shown} could not be cloned.`);
}

/** `process.env` is the one proxy that can be cloned, since it is not a proxy in Node. @param {object} proxy */
const environmentCopy = (proxy) => (proxy === require("../internal/system/caller.js").env ? { ...proxy } : undefined);

class Cloner {
  /** @type {Map<any, any>} Each object with its copy. Iterating it also visits those that are added meanwhile. */
  #copies = new Map();

  /** @param {unknown} root */
  clone(root) {
    const result = this.#copy(root);
    for (const [source, copy] of this.#copies) this.#fill(source, copy);
    return result;
  }

  /** @param {any} value @returns {any} */
  #copy(value) {
    if (typeof value === "function" || typeof value === "symbol") throw uncloneable(value);
    if (typeof value !== "object" || value === null) return value;
    let copy = this.#copies.get(value);
    if (copy) return copy;
    copy = proxyTarget(value) ? environmentCopy(value) : this.#shell(value);
    if (!copy) throw uncloneable(value);
    this.#copies.set(value, copy);
    return copy;
  }

  /** A copy that holds no other object yet, if the value can have one. @param {any} value */
  #shell(value) {
    const kind = /** @type {string} */ (className(value));
    switch (kind) {
      case "Object":
        return value[CLONE] ? value[CLONE]() : {};
      case "Array":
        return Object.assign([], { length: value.length });
      case "Map":
        return new Map();
      case "Set":
        return new Set();
      case "Date":
        return new Date(value);
      case "RegExp":
        return new RegExp(value);
      case "Boolean":
      case "Number":
      case "String":
      case "BigInt":
        return Object(value.valueOf());
      case "Error":
        return new (ERRORS.find(({ name }) => name === value.name) ?? Error)();
      case "DOMException":
        return domException(value.message, value.name);
      case "SharedArrayBuffer":
        return value;
      case "ArrayBuffer": {
        if (value.detached) throw refusal("An ArrayBuffer is detached and could not be cloned.");
        const copy = new ArrayBuffer(value.byteLength, value.resizable ? { maxByteLength: value.maxByteLength } : {});
        new Uint8Array(copy).set(new Uint8Array(value));
        return copy;
      }
      default:
        return (
          VIEWS[kind] && new VIEWS[kind](this.#copy(value.buffer), value.byteOffset, value.length ?? value.byteLength)
        );
    }
  }

  /** @param {any} source @param {any} copy */
  #fill(source, copy) {
    if (proxyTarget(source) || source === copy) return;
    switch (className(source)) {
      case "Object":
      case "Array":
        for (const key of Object.keys(source)) {
          const value = this.#copy(source[key]);
          if (key !== "__proto__") copy[key] = value;
          else Object.defineProperty(copy, key, { value, writable: true, enumerable: true, configurable: true });
        }
        break;
      case "Map":
        for (const [key, value] of Map.prototype.entries.call(source)) copy.set(this.#copy(key), this.#copy(value));
        break;
      case "Set":
        for (const value of Set.prototype.values.call(source)) copy.add(this.#copy(value));
        break;
      case "Error":
        if (Object.hasOwn(source, "message")) defineHidden(copy, { message: String(source.message) });
        if (Object.hasOwn(source, "cause")) defineHidden(copy, { cause: this.#copy(source.cause) });
        defineHidden(copy, { stack: source.stack });
    }
  }
}

/** @param {unknown} value @param {{ transfer?: Iterable<ArrayBuffer> }} [options] */
function structuredClone(value, options) {
  needArguments(arguments, "value");
  const moved = [...(options?.transfer ?? [])];
  if (moved.some((buffer) => className(buffer) !== "ArrayBuffer" || buffer.detached)) {
    throw refusal("Only an ArrayBuffer that is not detached can be transferred.");
  }
  if (new Set(moved).size < moved.length) throw refusal("Transfer list contains duplicate ArrayBuffer");
  const copy = new Cloner().clone(value);
  for (const buffer of moved) buffer.transfer(0);
  return copy;
}

module.exports = { structuredClone };
