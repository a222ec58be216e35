// `pipe`, for a `Readable` and for a plain `Stream`.

const { nextTick, process } = require("../process.js");
const { fail } = require("./base.js");

/** @typedef {[emitter: any, name: string, listener: (...args: any[]) => unknown]} Subscription */

/** @param {Subscription[]} subscriptions */
function unsubscribe(subscriptions) {
  for (const [emitter, name, listener] of subscriptions) emitter.removeListener(name, listener);
}

/** The process's own output is never ended. @param {unknown} stream */
const isStandardOutput = (stream) => stream === process().stdout || stream === process().stderr;

/** @type {(source: any, destination: any, options?: { end?: boolean }) => any} */
function pipe(source, destination, options) {
  const state = source._readableState;
  const unpipe = () => source.unpipe(destination);
  const onEnd = options?.end === false || isStandardOutput(destination) ? unpipe : () => destination.end();

  function block() {
    if (!state.pipes.includes(destination)) return;
    state.blockedBy.add(destination);
    source.pause();
  }
  function unblock() {
    if (state.blockedBy.delete(destination) && state.blockedBy.size === 0 && source.listenerCount("data") > 0) {
      source.resume();
    }
  }
  /** @param {unknown} error */
  function onError(error) {
    unpipe();
    destination.removeListener("error", onError);
    if (destination.listenerCount("error") > 0) return;
    if (destination._writableState?.errorEmitted === false) fail(destination, error);
    else destination.emit("error", error);
  }
  /** @type {(from: unknown, info?: { hasUnpiped: boolean }) => void} */
  function onUnpipe(from, info) {
    if (from !== source || info?.hasUnpiped !== false) return;
    info.hasUnpiped = true;
    unsubscribe([...subscriptions, [destination, "error", onError]]);
    unblock();
  }

  /** @type {Subscription[]} */
  const subscriptions = [
    [source, "end", onEnd],
    [source, "data", (chunk) => destination.write(chunk) === false && block()],
    [destination, "drain", unblock],
    [destination, "unpipe", onUnpipe],
    [destination, "close", unpipe],
    [destination, "finish", unpipe],
  ];
  state.pipes.push(destination);
  if (state.endEmitted) nextTick(onEnd);
  for (const [emitter, name, listener] of subscriptions) emitter.on(name, listener);
  destination.prependListener("error", onError);
  destination.emit("pipe", source);
  if (destination.writableNeedDrain === true) block();
  else if (!state.flowing) source.resume();
  return destination;
}

/** @type {typeof pipe} */
function pipeEvents(source, destination, options) {
  const ends = options?.end !== false && !isStandardOutput(destination);
  /** @type {(emitter: any) => Subscription} */
  const onError = (emitter) => [
    emitter,
    "error",
    (error) => (unsubscribe(subscriptions), emitter.listenerCount("error") === 0 && emitter.emit("error", error)),
  ];
  /** @type {Subscription[]} */
  const subscriptions = [
    [source, "data", (chunk) => destination.writable && destination.write(chunk) === false && source.pause?.()],
    [destination, "drain", () => source.readable && source.resume?.()],
    [source, "end", () => (unsubscribe(subscriptions), ends && destination.end())],
    [source, "close", () => (unsubscribe(subscriptions), ends && destination.destroy?.())],
    [destination, "close", () => unsubscribe(subscriptions)],
    onError(source),
    onError(destination),
  ];
  for (const [emitter, name, listener] of subscriptions) emitter.on(name, listener);
  destination.emit("pipe", source);
  return destination;
}

module.exports = { isStandardOutput, pipe, pipeEvents, unsubscribe };
