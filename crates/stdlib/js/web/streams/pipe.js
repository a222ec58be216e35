// `pipeTo`.

const { invalidType } = require("../../internal/errors.js");
const { AbortSignal, onAbort } = require("../abort.js");
const { ignore, invalidState } = require("./common.js");
const { sinkOf } = require("./writable.js");

/**
 * Throws if it cannot begin.
 * @param {import("./readers.js").Source} source
 * @param {unknown} destination
 * @param {any} options
 * @returns {Promise<void>}
 */
function pipe(source, destination, options) {
  const sink = sinkOf(destination);
  const { preventAbort, preventCancel, preventClose, signal } = options ?? {};
  if (signal !== undefined && !(signal instanceof AbortSignal)) {
    throw invalidType("options.signal", "an instance of AbortSignal", signal);
  }
  if (source.lock) throw invalidState("The ReadableStream is locked");
  if (sink.lock) throw invalidState("The WritableStream is locked");
  const [reader, writer] = [source.acquire(), sink.acquire()];
  source.isDisturbed = true;
  /** @type {PromiseWithResolvers<void>} */
  const outcome = Promise.withResolvers();
  let lastWrite = Promise.resolve();
  let isEnding = false;
  let stopListening = ignore;

  /** Lets the chunks that were read be written, takes the last step, and unlocks both streams. @param {() => unknown} step */
  async function end(step) {
    if (isEnding) return;
    isEnding = true;
    for (let awaited; awaited !== lastWrite;) await (awaited = lastWrite);
    try {
      await step();
      outcome.resolve();
    } catch (error) {
      outcome.reject(error);
    }
    sink.release();
    source.release();
    stopListening();
  }

  /** @type {(error: unknown, ...tellers: ((error: unknown) => unknown)[]) => void} */
  const fail = (error, ...tellers) =>
    void end(async () => {
      await Promise.all(tellers.map((tell) => tell(error)));
      throw error;
    });
  /** @param {unknown} error */
  const abort = (error) => preventAbort || sink.hasFailed || sink.abort(error);
  /** @param {unknown} error */
  const cancel = (error) => preventCancel || source.state !== "readable" || source.cancel(error);
  const close = () => {
    if (sink.state === "errored") throw sink.error;
    return preventClose || sink.isClosing || sink.close();
  };

  function moveChunk() {
    if (isEnding) return;
    if (writer.ready.isPending) return void writer.ready.promise.then(moveChunk, ignore);
    if (sink.hasFailed) return;
    /** @param {{ value: unknown, done: boolean }} result */
    const resolve = ({ value, done }) => {
      if (done) return;
      // The sink's code must not run inside the source's call of `enqueue`.
      const started = Promise.resolve().then(() => sink.write(value));
      lastWrite = started.catch(ignore);
      queueMicrotask(moveChunk);
    };
    source.read({ resolve, reject: ignore });
  }

  stopListening = onAbort(signal, (reason) => fail(reason, abort, cancel));
  reader.promise.then(
    () => end(close),
    (error) => fail(error, abort),
  );
  writer.closed.promise.catch((error) => fail(error, cancel));
  if (sink.isClosing && source.state === "readable") fail(invalidState("Destination WritableStream is closed"), cancel);
  moveChunk();
  return outcome.promise;
}

module.exports = { pipe };
