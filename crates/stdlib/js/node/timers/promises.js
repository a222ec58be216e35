// `node:timers/promises`.

const { globals } = require("cellkeep:timers");
const { abortError, checkSignal, checkType } = require("../../internal/errors.js");

/** @typedef {{ signal?: any, ref?: boolean }} Options */

/**
 * Starts a timer, and returns what stops it. `onAbort` is called if the signal stops it first.
 * @type {(start: () => any, options: Options, onAbort: (error: Error) => void) => () => void}
 */
function run(start, options, onAbort) {
  checkType(options, "options", "object");
  const { signal, ref = true } = options;
  checkSignal(signal);
  if (signal?.aborted) throw abortError(signal);
  const timer = start();
  if (!ref) timer.unref();
  const abort = () => (stop(), onAbort(abortError(signal)));
  const stop = () => (timer.close(), signal?.removeEventListener("abort", abort));
  signal?.addEventListener("abort", abort);
  return stop;
}

/** @type {(start: (fire: () => void) => unknown, value: unknown, options?: Options) => Promise<any>} */
const after = (start, value, options = {}) =>
  new Promise((resolve, reject) => {
    /** @type {() => void} */
    const stop = run(() => start(() => (stop(), resolve(value))), options, reject);
  });

/** @type {(delay?: number, value?: unknown, options?: Options) => Promise<any>} */
const setTimeout = (delay, value, options) => after((fire) => globals.setTimeout(fire, delay), value, options);

/** @type {(value?: unknown, options?: Options) => Promise<any>} */
const setImmediate = (value, options) => after(globals.setImmediate, value, options);

/** @type {(delay?: number, value?: unknown, options?: Options) => AsyncGenerator<unknown>} */
async function* setInterval(delay, value, options = {}) {
  let [due, wake] = [0, () => {}];
  /** @type {Error | undefined} */
  let failure;
  const stop = run(
    () => globals.setInterval(() => (due++, wake()), delay),
    options,
    (error) => ((failure = error), wake()),
  );
  try {
    while (!failure) {
      if (due === 0) await new Promise((resolve) => (wake = () => resolve(undefined)));
      for (; due > 0; due--) yield value;
    }
    throw failure;
  } finally {
    stop();
  }
}

const scheduler = {
  /** @type {(delay?: number, options?: Options) => Promise<void>} */
  wait: (delay, options) => setTimeout(delay, undefined, options),
  yield: () => setImmediate(),
};

module.exports = { scheduler, setImmediate, setInterval, setTimeout };
