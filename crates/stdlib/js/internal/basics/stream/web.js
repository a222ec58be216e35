// Converts between Node's streams and the web's.

const { abortError, invalidType } = require("../../errors.js");
const { nextTick } = require("../process.js");
const { Duplex } = require("./duplex.js");
const { canRead, canWrite, discard, finished, isWebReadable, isWebWritable } = require("./finished.js");
const { Readable } = require("./readable.js");
const { Writable } = require("./writable.js");
const { ReadableStream, WritableStream } = /** @type {any} */ (globalThis);

/** @typedef {import("./base.js").Callback} Callback */

/** @type {(work: Promise<unknown>, callback: Callback) => void} */
const callBack = (work, callback) =>
  void work.then(
    () => nextTick(callback),
    (error) => nextTick(callback, error),
  );

/** @type {(Class: any, reader: any, writer: any, options?: object) => any} */
function fromWeb(Class, reader, writer, options) {
  const stream = new Class({
    ...options,
    read: () =>
      void reader.read().then((/** @type {any} */ step) => stream.push(step.done ? null : step.value), destroy),
    /** @type {(chunk: unknown, encoding: string, callback: Callback) => void} */
    write: (chunk, _encoding, callback) => callBack(writer.write(chunk), callback),
    /** @param {Callback} callback */
    final: (callback) => callBack(writer.close(), callback),
    /** @type {(error: unknown, callback: Callback) => void} */
    destroy(error, callback) {
      const endings = [reader?.cancel(error), error ? writer?.abort(error) : writer?.close()];
      callBack(Promise.allSettled(endings), () => callback(error));
    },
  });
  /** @param {unknown} error */
  const destroy = (error) => stream.destroy(error ?? abortError());
  for (const side of [reader, writer]) side?.closed.catch(destroy);
  return stream;
}

/** @param {any} web */
function readerOf(web) {
  if (!isWebReadable(web)) throw invalidType("readableStream", "an instance of ReadableStream", web);
  return web.getReader();
}

/** @param {any} web */
function writerOf(web) {
  if (!isWebWritable(web)) throw invalidType("writableStream", "an instance of WritableStream", web);
  return web.getWriter();
}

/** @type {(stream: any, options?: { strategy?: object }) => unknown} */
function readableToWeb(stream, options) {
  if (!canRead(stream)) throw invalidType("streamReadable", "an instance of stream.Readable", stream);
  const { readableObjectMode: objectMode, readableHighWaterMark: highWaterMark } = stream;
  let isCancelled = false;
  const source = {
    /** @param {any} controller */
    start(controller) {
      stream.pause().on("data", (/** @type {any} */ chunk) => {
        if (isCancelled) return;
        controller.enqueue(chunk instanceof Uint8Array && !objectMode ? new Uint8Array(chunk) : chunk);
        if (controller.desiredSize <= 0) stream.pause();
      });
      finished(
        stream,
        { writable: false },
        (error) => isCancelled || (error ? controller.error(error) : controller.close()),
      );
    },
    pull: () => void stream.resume(),
    /** @param {unknown} reason */
    cancel: (reason) => ((isCancelled = true), discard(stream, reason)),
  };
  const size = (/** @type {any} */ chunk) => (objectMode ? 1 : chunk.length);
  return new ReadableStream(source, options?.strategy ?? { highWaterMark, size });
}

/** @param {any} stream */
function writableToWeb(stream) {
  if (!canWrite(stream)) throw invalidType("streamWritable", "an instance of stream.Writable", stream);
  /** @type {(method: "write" | "end", chunk?: unknown) => Promise<void>} */
  const send = (method, chunk) =>
    new Promise((resolve, reject) =>
      stream[method](chunk, (/** @type {unknown} */ error) => (error ? reject(error) : resolve())),
    );
  return new WritableStream({
    /** @param {any} controller */
    start: (controller) => void finished(stream, { readable: false }, (error) => error && controller.error(error)),
    write: (/** @type {unknown} */ chunk) => send("write", chunk),
    close: () => (stream.writableEnded ? undefined : send("end")),
    abort: (/** @type {unknown} */ reason) => discard(stream, reason),
  });
}

module.exports = {
  readableToWeb,
  writableToWeb,
  /** @type {(web: unknown, options?: object) => any} */
  readableFromWeb: (web, options) => fromWeb(Readable, readerOf(web), undefined, options),
  /** @type {(web: unknown, options?: object) => any} */
  writableFromWeb: (web, options) => fromWeb(Writable, undefined, writerOf(web), options),
  /** @type {(pair: any, options?: object) => any} */
  duplexFromWeb: (pair, options) => fromWeb(Duplex, readerOf(pair?.readable), writerOf(pair?.writable), options),
};
