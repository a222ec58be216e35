// Waiting for the events of an emitter or an `EventTarget`, one or all.

const { abortError, checkSignal, invalidType } = require("../errors.js");
const { Queue } = require("./queue.js");

/**
 * @typedef {string | symbol} Name
 * @typedef {(...args: any[]) => unknown} Listener
 */

/**
 * Listens to an emitter or an `EventTarget`, and returns what stops that.
 * @type {(source: any, name: Name, listener: Listener) => () => void}
 */
function listen(source, name, listener) {
  const isEmitter = typeof source?.on === "function";
  if (!isEmitter && !source?.addEventListener) throw invalidType("emitter", "an instance of EventEmitter", source);
  source[isEmitter ? "on" : "addEventListener"](name, listener);
  return () => source[isEmitter ? "removeListener" : "removeEventListener"](name, listener);
}

/**
 * Listens for an event, and for what ends the wait for it: an error or an abort. Returns what stops all that.
 * @type {(source: any, name: Name, signal: any, listener: Listener, fail: (error: unknown) => void) => () => void}
 */
function watch(source, name, signal, listener, fail) {
  checkSignal(signal);
  if (signal?.aborted) throw abortError(signal);
  const stops = [listen(source, name, listener)];
  if (name !== "error" && typeof source.on === "function") stops.push(listen(source, "error", fail));
  if (signal) stops.push(listen(signal, "abort", () => fail(abortError(signal))));
  return () => stops.toReversed().forEach((stop) => stop());
}

/** @type {(source: any, name: Name, options?: { signal?: any }) => Promise<any[]>} */
const once = (source, name, options) =>
  new Promise((resolve, reject) => {
    /** @type {() => void} */
    const stop = watch(
      source,
      name,
      options?.signal,
      (...args) => (stop(), resolve(args)),
      (error) => (stop(), reject(error)),
    );
  });

/**
 * @param {any} source
 * @param {Name} name
 * @param {{ signal?: any, close?: Name[], highWaterMark?: number, lowWaterMark?: number }} [options]
 * @returns {AsyncIterableIterator<any[]>}
 */
const on = (source, name, options) => iterate(source, name, options, (args) => args);

/**
 * @template T
 * @param {any} source
 * @param {Name} name
 * @param {Parameters<typeof on>[2]} options
 * @param {(args: any[]) => T} pick
 * @returns {AsyncIterableIterator<T>}
 */
function iterate(source, name, { signal, close = [], highWaterMark = Infinity, lowWaterMark = 1 } = {}, pick) {
  const [unread, waiting] = [new Queue(), new Queue()];
  let [paused, ended] = [false, false];
  /** @type {{ error: unknown } | undefined} */
  let failure;

  function end() {
    ended = true;
    for (const stop of stops.splice(0).reverse()) stop();
    while (waiting.length > 0) waiting.shift().resolve({ value: undefined, done: true });
    return Promise.resolve({ value: undefined, done: /** @type {const} */ (true) });
  }
  /** @param {unknown} error */
  function fail(error) {
    if (waiting.length > 0) waiting.shift().reject(error);
    else failure = { error };
    return end();
  }
  /** @type {Listener} */
  function hear(...args) {
    if (waiting.length > 0) return waiting.shift().resolve({ value: pick(args), done: false });
    unread.push(pick(args));
    if (!paused && (paused = unread.length > highWaterMark)) source.pause();
  }
  const stops = [watch(source, name, signal, hear, fail), ...close.map((each) => listen(source, each, end))];

  return {
    next() {
      if (unread.length > 0) {
        const value = unread.shift();
        if (paused && !ended && !(paused = unread.length >= lowWaterMark)) source.resume();
        return Promise.resolve({ value, done: false });
      }
      const failed = failure;
      failure = undefined;
      if (failed) return Promise.reject(failed.error);
      return ended ? end() : new Promise((resolve, reject) => waiting.push({ resolve, reject }));
    },
    return: end,
    throw: fail,
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

module.exports = { iterate, listen, on, once };
