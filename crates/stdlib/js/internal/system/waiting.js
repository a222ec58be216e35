// Work that may wait for another process is written once, as a generator that yields the ops that
// wait. These functions run it either to its end or beside other JavaScript.

const { startTimer } = require("cellkeep:native");
const { close, op, waitOn } = require("cellkeep:ops");
const { abortError } = require("../errors.js");

/**
 * @typedef {{ later: Function, blocking: Function, args: unknown[] }} Wait
 * @typedef {Generator<Wait, any, any>} Work
 */

/**
 * An op that was added with `register_waiting`, as something to yield.
 * @param {string} name
 * @returns {(...args: unknown[]) => Wait}
 */
function waitingOp(name) {
  const [later, blocking] = [op(name), op(`${name}Sync`)];
  return (...args) => ({ later, blocking, args });
}

/** @param {Work} work */
function runBlocking(work) {
  let step = work.next();
  while (!step.done) {
    let value;
    try {
      value = step.value.blocking(...step.value.args);
    } catch (error) {
      step = work.throw(error);
      continue;
    }
    step = work.next(value);
  }
  return step.value;
}

/**
 * Starts the work now, and calls `done` in a later turn of the event loop, so that a loop over
 * files does not starve timers.
 * @param {Work} work
 * @param {(error: any, value?: any) => void} done
 * @param {any} [signal]
 */
function runBeside(work, done, signal) {
  /** @type {number | undefined} The operation that the work last waited for. */
  let operation;
  const abort = () => close(/** @type {number} */ (operation)) && resume(false, abortError(signal));

  /** @type {(error: any, value?: any) => void} */
  function finish(error, value) {
    signal?.removeEventListener("abort", abort);
    if (operation !== undefined) return done(error, value);
    const timer = startTimer(0, false);
    const deliver = () => (close(timer), done(error, value));
    waitOn(timer, deliver, deliver);
  }

  /** @type {(succeeded?: boolean, value?: any) => void} */
  function resume(succeeded, value) {
    let step;
    try {
      step = succeeded ? work.next(value) : work.throw(value);
    } catch (error) {
      return finish(error);
    }
    if (step.done) return finish(null, step.value);
    try {
      const id = (operation = step.value.later(...step.value.args));
      waitOn(
        id,
        (succeeded, value) => (close(id), resume(succeeded, value)),
        (error) => resume(false, error),
      );
    } catch (error) {
      resume(false, error);
    }
  }

  if (signal?.aborted) return finish(abortError(signal));
  signal?.addEventListener("abort", abort);
  resume(true);
}

/** @type {(work: Work, signal?: unknown) => Promise<any>} */
const runAsPromise = (work, signal) =>
  new Promise((resolve, reject) => runBeside(work, (error, value) => (error ? reject(error) : resolve(value)), signal));

/** Work that never waits. @type {(call: Function) => (...args: any[]) => Work} */
const asWork = (call) =>
  // oxlint-disable-next-line require-yield
  function* (...args) {
    return call(...args);
  };

module.exports = { asWork, runAsPromise, runBeside, runBlocking, waitingOp };
