// Carries the current cell through `then` and every kind of `await`, without changing the order of
// microtasks. Code that the transform has not seen resumes as the cell whose turn it is.

const { carry, currentCell, enterCell, live } = require("cellkeep:native");
const { defineHidden } = require("./globals.js");

const NativePromise = Promise;
const nativeThen = Promise.prototype.then;
const nativeQueueMicrotask = globalThis.queueMicrotask;
/** @type {<T>(value: T) => Promise<Awaited<T>>} */
const toPromise = Promise.resolve.bind(Promise);
/** @type {(promise: Promise<any>, onValue?: Function, onError?: Function) => Promise<any>} */
const then = Function.prototype.call.bind(nativeThen);

/**
 * A reaction that runs as `cell`. If that is stopped, its chain stays pending for good.
 * @param {number} cell
 * @param {any} reaction
 */
const asCell = (cell, reaction) =>
  typeof reaction === "function"
    ? (/** @type {unknown} */ value) => (enterCell(cell) ? reaction(value) : new NativePromise(() => {}))
    : undefined;

defineHidden(Promise.prototype, {
  /**
   * @this {Promise<unknown>}
   * @param {unknown} onValue
   * @param {unknown} onError
   */
  then(onValue, onError) {
    const cell = currentCell();
    return then(this, asCell(cell, onValue), asCell(cell, onError));
  },
});

/** @param {() => void} callback */
function queueMicrotask(callback) {
  if (typeof callback !== "function") throw new TypeError('The "callback" argument must be a function');
  const cell = currentCell();
  nativeQueueMicrotask(() => enterCell(cell) && callback());
}

/**
 * Prepares a value for `await`. This reaction is queued right before the `await`'s own, so the
 * cell that it carries is the one in which the function resumes.
 * @param {unknown} value
 */
function hold(value) {
  const promise = toPromise(value);
  const cell = currentCell();
  const resume = () => carry(cell);
  then(promise, resume, resume);
  return promise;
}

/**
 * Prepares the source of a `for await` or a `yield*`, so that each of its hidden `await`s is held.
 * @param {any} source
 */
function iterate(source) {
  const asyncMethod = source[Symbol.asyncIterator];
  const method = asyncMethod ?? source[Symbol.iterator];
  if (typeof method !== "function") throw new TypeError("the value in `for await` or `yield*` is not iterable");
  const iterator = method.call(source);
  /** @param {Function} step */
  const held =
    (step) =>
    (/** @type {unknown[]} */ ...args) => {
      const result = step.apply(iterator, args);
      if (asyncMethod) return hold(result);
      const { done, value } = result;
      /** @param {unknown} error */
      const close = (error) => {
        if (!done && step !== iterator.return) iterator.return?.();
        throw error;
      };
      return hold(then(toPromise(value), (/** @type {unknown} */ value) => ({ done, value }), close));
    };
  const steps = {
    next: held(iterator.next),
    return: iterator.return && held(iterator.return),
    throw: iterator.throw && held(iterator.throw),
  };
  return { [Symbol.asyncIterator]: () => steps };
}

/** A function that goes on as the current cell, after an `await` that could not be held. */
function resumer() {
  const cell = currentCell();
  return () => live(enterCell(cell));
}

module.exports = { hold, iterate, live, queueMicrotask, resumer, then, toPromise };
