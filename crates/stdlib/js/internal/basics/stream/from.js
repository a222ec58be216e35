// `Readable.from`, `Duplex.from` and `compose`.

const { abortError, codedError, invalidType, invalidValue } = require("../../errors.js");
const { nextTick } = require("../process.js");
const { newAbortController } = require("./base.js");
const { Duplex, PassThrough } = require("./duplex.js");
const { nullValue } = require("./errors.js");
const { canRead, canWrite, discard, finished, isNodeStream, isWebReadable, isWebWritable } = require("./finished.js");
const { Readable } = require("./readable.js");
const { Writable } = require("./writable.js");

/** @typedef {import("./base.js").Callback} Callback */

/** @param {any} value */
const isIterable = (value) => typeof (value?.[Symbol.asyncIterator] ?? value?.[Symbol.iterator]) === "function";

/** @type {(source: any, options?: object, Class?: any) => any} */
function readableFrom(source, options, Class = Readable) {
  if (typeof source === "string" || source instanceof Uint8Array) source = [source];
  if (!isIterable(source)) throw invalidType("iterable", "an instance of Iterable", source);
  const isAsync = source[Symbol.asyncIterator] !== undefined;
  const iterator = source[isAsync ? Symbol.asyncIterator : Symbol.iterator]();
  let isPulling = false;

  async function pull() {
    isPulling = true;
    try {
      for (let hasRoom = true; hasRoom;) {
        const { value, done } = isAsync ? await iterator.next() : iterator.next();
        const chunk = !done && typeof value?.then === "function" ? await value : value;
        if (!done && chunk === null) throw nullValue();
        hasRoom = stream.push(done ? null : chunk);
      }
    } catch (error) {
      stream.destroy(error);
    }
    isPulling = false;
  }
  /** @param {unknown} error */
  async function close(error) {
    const step = error && iterator.throw ? await iterator.throw(error) : undefined;
    if (!step?.done) await iterator.return?.();
  }

  const stream = new Class({
    objectMode: true,
    highWaterMark: 1,
    ...options,
    read: () => void (isPulling || pull()),
    /** @type {(error: unknown, callback: Callback) => void} */
    destroy: (error, callback) =>
      void close(error).then(
        () => nextTick(callback, error),
        (thrown) => nextTick(callback, thrown || error),
      ),
  });
  return stream;
}

/**
 * One stream that writes to `writable` and reads from `readable`. Either may be missing.
 * @type {(writable: any, readable: any) => any}
 */
function join(writable, readable) {
  /** @type {Callback | undefined} The callback of a write, or of `final`, that waits for `writable`. */
  let waiting;
  const proceed = () => {
    const callback = waiting;
    waiting = undefined;
    callback?.();
  };
  const joined = new Duplex({
    readable: Boolean(readable),
    writable: Boolean(writable),
    readableObjectMode: readable?.readableObjectMode,
    writableObjectMode: writable?.writableObjectMode,
    read: () => readable.resume(),
    /** @type {(chunk: unknown, encoding: string, callback: Callback) => void} */
    write: (chunk, encoding, callback) => void (writable.write(chunk, encoding) ? callback() : (waiting = callback)),
    /** @param {Callback} callback */
    final: (callback) => ((waiting = callback), writable.end()),
    /** @type {(error: unknown, callback: Callback) => void} */
    destroy(error, callback) {
      for (const stream of [writable, readable]) if (stream) discard(stream, error);
      callback(error);
    },
  });
  if (writable) {
    writable.on("drain", proceed);
    finished(writable, { readable: false }, (error) => (error ? joined.destroy(error) : proceed()));
  }
  if (readable) {
    readable.pause().on("data", (/** @type {unknown} */ chunk) => joined.push(chunk) || readable.pause());
    finished(readable, { writable: false }, (error) => (error ? joined.destroy(error) : joined.push(null)));
  }
  return joined;
}

/** A function of the chunks that are written: a generator, or an async function that only consumes. @param {Function} body */
function fromFunction(body) {
  const controller = newAbortController();
  const input = new PassThrough({ objectMode: true });
  const result = body(input.iterator(), { signal: controller.signal });
  let joined;
  if (isIterable(result)) joined = join(input, readableFrom(result));
  else if (typeof result?.then === "function") {
    const outcome = Promise.resolve(result);
    const stream = (joined = join(input, undefined));
    const final = stream._final;
    stream._final = (/** @type {Callback} */ callback) => final(() => outcome.then(() => callback(), callback));
    outcome.catch((error) => stream.destroy(error));
  } else {
    const message = `Expected Iterable, AsyncIterable or AsyncFunction to be returned from the "body" function but got type ${typeof result}.`;
    throw codedError(TypeError, "ERR_INVALID_RETURN_VALUE", message);
  }
  return joined.on("close", () => controller.abort(abortError()));
}

/** @type {(source: any) => any} */
function duplexFrom(source) {
  if (isNodeStream(source)) {
    if (canRead(source) && canWrite(source)) return source;
    return canRead(source) ? join(undefined, source) : join(source, undefined);
  }
  if (isWebReadable(source)) return join(undefined, Readable.fromWeb(source));
  if (isWebWritable(source)) return join(Writable.fromWeb(source), undefined);
  if (typeof source === "function") return fromFunction(source);
  if (typeof source?.stream === "function") return duplexFrom(source.stream());
  if (typeof source?.then === "function") source = [source];
  if (isIterable(source)) return readableFrom(source, { writable: false }, Duplex);
  const { writable, readable } = source ?? {};
  if (typeof writable === "object" || typeof readable === "object") {
    const asStream = (/** @type {any} */ side) => side && (isNodeStream(side) ? side : duplexFrom(side));
    return join(asStream(writable), asStream(readable));
  }
  throw invalidType("body", "a stream, an iterable, a function, a promise or a pair of streams", source);
}

/** @param {unknown[]} parts */
function compose(...parts) {
  if (parts.length === 0) throw codedError(TypeError, "ERR_MISSING_ARGS", 'The "streams" argument must be specified');
  if (parts.length === 1) return duplexFrom(parts[0]);
  const streams = parts.map((part) => (isNodeStream(part) ? part : duplexFrom(part)));
  streams.forEach((stream, at) => {
    if (at < parts.length - 1 && !canRead(stream)) throw invalidValue(`streams[${at}]`, parts[at], "must be readable");
    if (at > 0 && !canWrite(stream)) throw invalidValue(`streams[${at}]`, parts[at], "must be writable");
  });
  const [head, tail] = [streams[0], streams.at(-1)];
  const joined = join(canWrite(head) && head, canRead(tail) && tail);
  const done = Promise.withResolvers();
  require("./pipeline.js").runPipeline(streams, {}, (error) => (error ? joined.destroy(error) : done.resolve(null)));
  // With nothing to read at its end, it has not finished until the last stream has.
  const final = joined._final;
  if (!canRead(tail)) joined._final = (/** @type {Callback} */ callback) => final(() => done.promise.then(callback));
  if (!canRead(tail) && !canWrite(head)) done.promise.then(() => joined.destroy());
  return joined;
}

module.exports = { compose, duplexFrom, isIterable, readableFrom };
