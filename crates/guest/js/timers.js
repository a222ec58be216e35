// `setTimeout` and its family, as in Node.

const native = require("cellkeep:native");
const ops = require("./ops.js");
const { SturdyMap } = require("./sturdy.js");
const { currentScope, inScope } = require("./tasks.js");

const { apply } = Reflect;
const LONGEST_DELAY_MS = 2 ** 31 - 1;

/** @type {Map<number, Timeout>} Timers by the number that someone has taken for them. */
const numbered = new SturdyMap();

class Timeout {
  #id = 0;
  #number = 0;
  #referenced = true;
  #closed = false;
  #scope = currentScope();
  #callback;
  #args;
  #delayMs;
  #repeats;

  /**
   * @param {Function} callback
   * @param {unknown[]} args
   * @param {number} delayMs
   * @param {boolean} repeats
   */
  constructor(callback, args, delayMs, repeats) {
    if (typeof callback !== "function") {
      throw Object.assign(new TypeError('The "callback" argument must be a function'), {
        code: "ERR_INVALID_ARG_TYPE",
      });
    }
    this.#callback = callback;
    this.#args = args;
    this.#delayMs = delayMs;
    this.#repeats = repeats;
    this.refresh();
  }

  refresh() {
    if (this.#closed) return this;
    ops.close(this.#id);
    this.#id = native.startTimer(this.#delayMs, this.#repeats);
    if (!this.#referenced) this.unref();
    ops.waitOn(this.#id, () => {
      if (!this.#repeats) this.#release();
      inScope(this.#scope, () => apply(this.#callback, this, this.#args));
    });
    return this;
  }

  #release() {
    ops.close(this.#id);
    numbered.delete(this.#number);
  }

  close() {
    this.#closed = true;
    this.#release();
    return this;
  }

  ref() {
    ops.setReferenced(this.#id, (this.#referenced = true));
    return this;
  }

  unref() {
    ops.setReferenced(this.#id, (this.#referenced = false));
    return this;
  }

  hasRef() {
    return this.#referenced;
  }

  [Symbol.toPrimitive]() {
    numbered.set((this.#number ||= this.#id), this);
    return this.#number;
  }

  [Symbol.dispose]() {
    this.close();
  }
}

class Immediate extends Timeout {}

/** @param {unknown} delay */
function toDelayMs(delay) {
  const ms = Number(delay);
  return ms >= 1 && ms <= LONGEST_DELAY_MS ? ms : 1;
}

/** @param {unknown} timer */
function clear(timer) {
  (timer instanceof Timeout ? timer : numbered.get(Number(timer)))?.close();
}

const globals = {
  /** @type {(callback: Function, delay?: unknown, ...args: unknown[]) => Timeout} */
  setTimeout: (callback, delay, ...args) => new Timeout(callback, args, toDelayMs(delay), false),
  /** @type {(callback: Function, delay?: unknown, ...args: unknown[]) => Timeout} */
  setInterval: (callback, delay, ...args) => new Timeout(callback, args, toDelayMs(delay), true),
  /** @type {(callback: Function, ...args: unknown[]) => Immediate} */
  setImmediate: (callback, ...args) => new Immediate(callback, args, 0, false),
  clearTimeout: (/** @type {unknown} */ timer) => clear(timer),
  clearInterval: (/** @type {unknown} */ timer) => clear(timer),
  clearImmediate: (/** @type {unknown} */ timer) => clear(timer),
};

module.exports = { globals };
