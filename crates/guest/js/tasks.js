// A task is a cell and a scope. Promises carry it by themselves (see `src/tasks.rs`), and this carries it elsewhere.

const { currentCell, currentScope, enterTask, queueTick } = require("cellkeep:native");
const { defineHidden } = require("./globals.js");

const { getPrototypeOf } = Object;
const { prototype: promises } = Promise;
const nativeQueueMicrotask = globalThis.queueMicrotask;
/** @type {(promise: unknown, onValue: unknown, onError: unknown) => Promise<unknown>} */
const nativeThen = Function.prototype.call.bind(promises.then);

/**
 * The callback of a microtask, made to run as the current task. If that is stopped, it gives a promise that never settles.
 * @param {any} callback
 */
function asThisTask(callback) {
  if (typeof callback !== "function") return callback;
  const cell = currentCell();
  const scope = currentScope();
  return (/** @type {unknown} */ value) => (enterTask(cell, scope) ? callback(value) : new Promise(() => {}));
}

defineHidden(promises, {
  /**
   * A subclass may wrap its `resolve`, and then nothing leads from the job to the promise.
   * @param {unknown} onValue
   * @param {unknown} onError
   */
  then(onValue, onError) {
    return getPrototypeOf(this) === promises
      ? nativeThen(this, onValue, onError)
      : nativeThen(this, asThisTask(onValue), asThisTask(onError));
  },
});

/** @param {() => void} callback */
function queueMicrotask(callback) {
  if (typeof callback !== "function") throw new TypeError('The "callback" argument must be a function');
  nativeQueueMicrotask(callback);
}

/**
 * Does the work, and all that follows from it, in that scope.
 * @template T
 * @param {unknown} scope
 * @param {() => T} work
 */
function inScope(scope, work) {
  const outer = currentScope();
  enterTask(currentCell(), scope);
  try {
    return work();
  } finally {
    enterTask(currentCell(), outer);
  }
}

module.exports = { asThisTask, currentScope, inScope, queueMicrotask, queueTick };
