// `pipeline`. Each stage that is not a Node stream becomes one, or is given the chunks before it.

const EventEmitter = require("../../../node/events.js");
const { abortError, checkSignal, checkType, codedError, invalidType } = require("../../errors.js");
const { nextTick } = require("../process.js");
const { newAbortController } = require("./base.js");
const { Duplex, PassThrough } = require("./duplex.js");
const { streamError } = require("./errors.js");
const { canRead, discard, finished, isNodeStream, isWebReadable, isWebWritable } = require("./finished.js");
const { duplexFrom, isIterable, readableFrom } = require("./from.js");
const { isStandardOutput } = require("./pipe.js");
const { Writable } = require("./writable.js");

/** @param {any} stage */
function asDestination(stage) {
  if (isNodeStream(stage)) return stage;
  if (isWebWritable(stage)) return Writable.fromWeb(stage, { objectMode: true });
  if (isWebWritable(stage?.writable) && isWebReadable(stage.readable))
    return Duplex.fromWeb(stage, { objectMode: true });
  throw invalidType("streams", "streams or functions after the first", stage);
}

/**
 * @param {any[]} stages
 * @param {{ signal?: any, end?: boolean }} options
 * @param {(error: any, value?: unknown) => void} callback
 * @returns {any} The last stream.
 */
function runPipeline(stages, { signal, end = true }, callback) {
  if (stages.length === 1 && Array.isArray(stages[0])) stages = stages[0];
  if (stages.length < 2) throw codedError(TypeError, "ERR_MISSING_ARGS", 'The "streams" argument must be specified');
  checkSignal(signal);
  const controller = stages.some((stage) => typeof stage === "function") ? newAbortController() : undefined;
  /** @type {Set<any>} The streams that a failure destroys. */
  const open = new Set();
  /** @type {any[]} The streams that are given to a function. */
  const iterated = [];
  let unfinished = 0;
  /** @type {any} */
  let failure;
  /** @type {unknown} */
  let result;

  /** @param {any} error */
  function abort(error) {
    // These follow from another stage's failure, or from its leaving early, and that says more.
    if (!failure || (failure.code === "ERR_STREAM_PREMATURE_CLOSE" && error.name !== "AbortError")) failure = error;
    for (const stream of open) discard(stream, failure);
    controller?.abort();
  }
  /** Counts one more thing to wait for, and returns what ends that wait. */
  function expect() {
    unfinished++;
    return (/** @type {unknown} */ error) => {
      if (error) abort(error);
      if (--unfinished > 0) return;
      aborting?.[Symbol.dispose]();
      controller?.abort();
      nextTick(callback, failure, result);
    };
  }
  /** @type {(stream: any, sides: { readable: boolean, writable: boolean }, isIterated?: boolean) => void} */
  function watch(stream, sides, isIterated) {
    const done = expect();
    open.add(stream);
    if (isIterated) iterated.push(stream);
    finished(stream, sides, (error) => {
      if (!error) open.delete(stream);
      // A function that leaves its loop early aborts the stream before it. That is a failure only if it cuts writes short.
      const wasLeft = isIterated && error?.name === "AbortError" && !stream.listenerCount("data");
      done(wasLeft && (!sides.writable || stream.writableFinished) ? undefined : error);
    });
  }
  /** Once the last stage is done, nothing will read what a function has left unread. */
  function dropUnread() {
    for (const stream of iterated) {
      const drop = () => open.has(stream) && !stream.listenerCount("data") && discard(stream);
      if (stream !== stages[0] && stream.writableFinished === false) stream.once("finish", drop);
      else drop();
    }
  }
  const aborting = signal && EventEmitter.addAbortListener(signal, () => abort(abortError(signal)));

  /** @type {any} A stream or an iterable. */
  let current;
  stages.forEach((stage, at) => {
    const isLast = at === stages.length - 1;
    const isIterated = typeof stages[at + 1] === "function";
    if (typeof stage === "function") {
      const options = { signal: controller?.signal };
      current = at === 0 ? stage(options) : stage(current, options);
      if (isLast) current = finishWith(current);
      else if (!isIterable(current)) {
        const message = `Expected AsyncIterable to be returned from the "${at === 0 ? "source" : `transform[${at - 1}]`}" function but got type ${typeof current}.`;
        throw codedError(TypeError, "ERR_INVALID_RETURN_VALUE", message);
      } else if (isNodeStream(current)) watch(current, { readable: true, writable: false }, isIterated);
    } else if (at === 0) {
      current = isNodeStream(stage) || isIterable(stage) ? stage : duplexFrom(stage);
      if (isNodeStream(current)) watch(current, { readable: true, writable: false }, isIterated);
    } else {
      current = connect(current, asDestination(stage), isLast, isIterated);
    }
  });

  /** @type {(source: any, destination: any, isLast: boolean, isIterated: boolean) => any} */
  function connect(source, destination, isLast, isIterated) {
    if (destination.destroyed) throw streamError("UNABLE_TO_PIPE", "Cannot pipe to a closed or destroyed stream");
    if (!canRead(source)) watch((source = readableFrom(source)), { readable: true, writable: false });
    const ends = (!isLast || end) && !isStandardOutput(destination);
    if (ends) watch(destination, { readable: !isLast, writable: true }, isIterated);
    else {
      destination.on("error", abort);
      finished(source, { writable: false }, () => destination.off("error", abort));
    }
    if (isLast && iterated.length > 0)
      finished(ends ? destination : source, { readable: !ends, writable: ends }, dropUnread);
    source.pipe(destination, { end: ends });
    return destination;
  }

  /** Waits for what a last function returned, and gives a stream that stands for it. @param {any} returned */
  function finishWith(returned) {
    const output = new PassThrough({ objectMode: true });
    if (isIterable(returned)) return connect(returned, output.resume(), true, false);
    if (typeof returned?.then !== "function") {
      const message = `Expected AsyncIterable or Promise to be returned from the "destination" function but got type ${typeof returned}.`;
      throw codedError(TypeError, "ERR_INVALID_RETURN_VALUE", message);
    }
    const done = expect();
    Promise.resolve(returned)
      .then((/** @type {unknown} */ value) => {
        result = value;
        output.end(value);
        done(undefined);
      }, done)
      .then(dropUnread);
    return output;
  }

  return current;
}

/** @param {any[]} stages */
function pipeline(...stages) {
  const callback = stages.pop();
  checkType(callback, "streams[stream.length - 1]", "function");
  return runPipeline(stages, {}, callback);
}

module.exports = { pipeline, runPipeline };
