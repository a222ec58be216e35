// `finished`, and the questions that can be asked of any stream, ours or a package's.

const EventEmitter = require("../../../node/events.js");
const { abortError, checkSignal, checkType, invalidType } = require("../../errors.js");
const { nextTick } = require("../process.js");
const { prematureClose } = require("./errors.js");
const { unsubscribe } = require("./pipe.js");

/** @typedef {(stream: any) => boolean} Question */

/** @type {Question} */
const canRead = (stream) =>
  typeof stream?.pipe === "function" &&
  typeof stream.on === "function" &&
  (stream._readableState ? stream._readableState.enabled !== false : !stream._writableState);
/** @type {Question} */
const canWrite = (stream) =>
  typeof stream?.write === "function" &&
  typeof stream.on === "function" &&
  (stream._writableState ? stream._writableState.enabled !== false : !stream._readableState);
/** @type {Question} */
const isNodeStream = (stream) =>
  Boolean(stream?._readableState || stream?._writableState) || canRead(stream) || canWrite(stream);
/** @type {Question} */
const isWebReadable = (stream) => typeof stream?.getReader === "function";
/** @type {Question} */
const isWebWritable = (stream) => typeof stream?.getWriter === "function";

/** @param {any} stream */
const errorOf = (stream) => stream._writableState?.errored ?? stream._readableState?.errored ?? undefined;
/** @type {Question} */
const hasEnded = (stream) => Boolean(stream._readableState?.endEmitted ?? stream.readableEnded);
/** @type {Question} */
const hasFinished = (stream) => Boolean(stream._writableState?.finished ?? stream.writableFinished);

/**
 * Destroys a stream that is no longer wanted. One that was cut short gets an `AbortError`.
 * @type {(stream: any, error?: unknown) => void}
 */
function discard(stream, error) {
  if (stream.destroyed) return;
  const isDone = (!canRead(stream) || hasEnded(stream)) && (!canWrite(stream) || hasFinished(stream));
  stream.destroy?.(error ?? (isDone ? undefined : abortError()));
}

/**
 * @param {any} stream
 * @param {any} options
 * @param {(error?: any) => void} [callback]
 * @returns {() => void} What removes the listeners.
 */
function finished(stream, options, callback) {
  if (typeof options === "function") [options, callback] = [{}, options];
  checkType(callback, "callback", "function");
  checkSignal(options?.signal);
  if (!isNodeStream(stream)) throw invalidType("stream", "an instance of Stream", stream);
  const { readable = canRead(stream), writable = canWrite(stream), signal } = options ?? {};
  const state = stream._writableState ?? stream._readableState;
  // When the whole stream is watched, it is not done until it has released what it holds.
  const awaitsClose =
    state?.autoDestroy &&
    state.emitClose &&
    !state.closed &&
    readable === canRead(stream) &&
    writable === canWrite(stream);
  const pending = { reading: readable && !hasEnded(stream), writing: writable && !hasFinished(stream) };
  const isComplete = () => !pending.reading && !pending.writing;

  /** @param {unknown[]} outcome */
  function report(...outcome) {
    const once = /** @type {Function | undefined} */ (callback);
    callback = undefined;
    aborting?.[Symbol.dispose]();
    once?.apply(stream, outcome);
  }
  function onClose() {
    const isDrained = stream._readableState?.ended && stream._readableState.length === 0;
    const isFlushed = stream._writableState?.ended && stream._writableState.length === 0;
    if (errorOf(stream)) report(errorOf(stream));
    else if ((pending.reading && !isDrained) || (pending.writing && !isFlushed)) report(prematureClose());
    else report();
  }
  /** @param {keyof typeof pending} side */
  const onDone = (side) => () => {
    pending[side] = false;
    if (isComplete() && (!awaitsClose || stream.destroyed)) report();
  };

  /** @type {import("./pipe.js").Subscription[]} */
  const subscriptions = [
    [stream, "end", onDone("reading")],
    [stream, "finish", onDone("writing")],
    [stream, "close", onClose],
  ];
  if (options?.error !== false) subscriptions.push([stream, "error", report]);
  for (const [, name, listener] of subscriptions) stream.on(name, listener);
  const aborting = signal && EventEmitter.addAbortListener(signal, () => report(abortError(signal)));
  if (state?.closed || (!awaitsClose && (state?.errorEmitted || isComplete()))) nextTick(onClose);

  return () => {
    callback = undefined;
    report();
    unsubscribe(subscriptions);
  };
}

/** @type {Record<string, (stream: any) => boolean | null>} */
const questions = {
  isDestroyed: (stream) => (isNodeStream(stream) ? Boolean(stream.destroyed) : null),
  isDisturbed: (stream) => Boolean(stream?.readableDidRead || stream?.readableAborted),
  isErrored: (stream) => Boolean(stream && errorOf(stream)),
  isReadable: (stream) => (typeof stream?.readable === "boolean" ? stream.readable : null),
  isWritable: (stream) => (typeof stream?.writable === "boolean" ? stream.writable : null),
};

module.exports = { canRead, canWrite, discard, finished, isNodeStream, isWebReadable, isWebWritable, questions };
