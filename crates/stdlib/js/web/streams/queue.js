// Queues, and the strategies that say when one is full.

const { invalidType } = require("../../internal/errors.js");
const { defineInterface } = require("../interface.js");
const { invalidValue } = require("./common.js");

/** @typedef {{ highWaterMark: number, size: (chunk: any) => number }} Strategy */

/** First in, first out, in constant time, with the total size of what it holds. */
class Queue {
  /** @typedef {{ value: any, size: number, next?: Link }} Link */
  /** @type {Link | undefined} */
  #first;
  /** @type {Link | undefined} */
  #last;
  length = 0;
  size = 0;

  get first() {
    return this.#first?.value;
  }

  /** @param {unknown} value */
  push(value, size = 0) {
    if (!(size >= 0 && size < Infinity))
      throw invalidValue(`The argument 'size' is invalid. Received ${size}`, RangeError);
    const link = { value, size };
    if (this.#last) this.#last.next = link;
    else this.#first = link;
    this.#last = link;
    this.length++;
    this.size += size;
  }

  shift() {
    const { value, size, next } = /** @type {Link} */ (this.#first);
    this.#first = next;
    if (!next) this.#last = undefined;
    this.length--;
    this.size = next ? Math.max(0, this.size - size) : 0;
    return value;
  }

  /** Replaces the first value with what is left of it. @param {unknown} value @param {number} size */
  shrinkFirst(value, size) {
    const first = /** @type {Link} */ (this.#first);
    this.size -= first.size - size;
    Object.assign(first, { value, size });
  }

  /** Empties it, and returns what it held. */
  drain() {
    return Array.from({ length: this.length }, () => this.shift());
  }
}

const one = () => 1;
/** @param {ArrayBufferView} chunk */
const byteLength = (chunk) => chunk.byteLength;

/** @type {(given: any, defaultMark: number) => Strategy} */
function toStrategy(given, defaultMark) {
  const { highWaterMark = defaultMark, size = one } = given ?? {};
  if (typeof size !== "function") throw invalidType("strategy.size", "of type function", size);
  if (!(highWaterMark >= 0)) {
    throw invalidValue(`The property 'strategy.highWaterMark' is invalid. Received ${highWaterMark}`, RangeError);
  }
  return { highWaterMark: Number(highWaterMark), size: (chunk) => Number(size(chunk)) };
}

/** @type {(name: string, size: Strategy["size"]) => Function} */
function strategyClass(name, size) {
  class QueuingStrategy {
    #highWaterMark;

    /** @param {any} init */
    constructor(init) {
      if (init?.highWaterMark === undefined) throw invalidType("init", "an object with a highWaterMark", init);
      this.#highWaterMark = Number(init.highWaterMark);
    }

    get highWaterMark() {
      return this.#highWaterMark;
    }
    get size() {
      return size;
    }
  }
  defineInterface(Object.defineProperty(QueuingStrategy, "name", { value: name }), ["highWaterMark"]);
  return QueuingStrategy;
}

const ByteLengthQueuingStrategy = strategyClass("ByteLengthQueuingStrategy", byteLength);
const CountQueuingStrategy = strategyClass("CountQueuingStrategy", one);

module.exports = { ByteLengthQueuingStrategy, CountQueuingStrategy, Queue, toStrategy };
