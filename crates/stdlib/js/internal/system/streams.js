// `fs.ReadStream` and `fs.WriteStream`, which also serve for a child's pipes.

const { closeHandle } = require("cellkeep:native");
const { queueMicrotask } = require("cellkeep:tasks");
const { Readable, Writable, finished } = /** @type {any} */ (require("../../node/stream.js"));
const { callable, mixIn } = require("../basics/callable.js");
const { outOfRange, unsupported } = require("../errors.js");
const { buffers, toBuffer, toInteger, toOptions, toPath } = require("./arguments.js");
const { CHUNK_BYTES, calls, handleOf, readSome, works, writeAll } = require("./files.js");
const { runBeside } = require("./waiting.js");

/** @typedef {(error?: unknown) => void} Callback */

/** The `FileHandle` that the stream was made from, which must close itself. */
const OWNER = Symbol("owner");

/** @type {(stream: any, file: unknown, options: Record<string, any>, flags: string) => object} */
function prepare(stream, file, options, flags) {
  if (options.fs) throw unsupported("A stream's own `fs`", "extend stream.Readable or stream.Writable");
  const fd = options.fd?.fd ?? options.fd ?? null;
  stream.fd = fd === null ? fd : toInteger(fd, "fd");
  if (typeof options.fd === "object") stream[OWNER] = options.fd;
  if (fd === null)
    Object.assign(stream, { path: toPath(file), flags: options.flags ?? flags, mode: options.mode ?? 0o666 });
  stream.pos = stream.start = options.start === undefined ? undefined : toInteger(options.start, "start");
  return { highWaterMark: CHUNK_BYTES, ...options, autoDestroy: options.autoClose ?? true };
}

/** What both kinds of stream do with their file. */
class FileStream {
  get pending() {
    return /** @type {any} */ (this).fd === null;
  }

  /** @type {(this: any, callback: Callback) => void} */
  _construct(callback) {
    if (this.fd !== null) return callback();
    runBeside(works.open(this.path, this.flags, this.mode), (error, fd) => {
      if (error) return callback(error);
      this.fd = fd;
      callback();
      this.emit("open", fd);
      this.emit("ready");
    });
  }

  /** Closing ends any wait on the file. @type {(this: any, error: unknown, callback: Callback) => void} */
  _destroy(error, callback) {
    const { fd, [OWNER]: owner } = this;
    this.fd = null;
    if (owner)
      return owner.close().then(
        () => callback(error),
        (/** @type {unknown} */ failure) => callback(error ?? failure),
      );
    if (fd !== null) closeHandle(handleOf(fd));
    callback(error);
  }
}

const ReadStream = callable(
  class ReadStream extends Readable {
    /** @param {number} size */
    _read(size) {
      const length = Math.min(size, Math.max(0, this.end + 1 - (this.pos ?? this.bytesRead)));
      runBeside(readSome(this.fd, length, this.pos), (error, bytes) => {
        if (this.destroyed) return;
        if (error) return void this.destroy(error);
        this.bytesRead += bytes.length;
        if (this.pos !== undefined) this.pos += bytes.length;
        this.push(bytes.length > 0 ? toBuffer(bytes) : null);
      });
    }

    /** @param {Callback} [callback] */
    close(callback) {
      if (callback) finished(this, callback);
      this.destroy();
    }
  },
  (stream, file, given) => {
    const options = toOptions(given);
    const streamOptions = prepare(stream, file, options, "r");
    stream.end = (options.end ?? Infinity) === Infinity ? Infinity : toInteger(options.end, "end");
    if (stream.start > stream.end) throw outOfRange("start", `<= "end" (here: ${stream.end})`, stream.start);
    stream.bytesRead = 0;
    Readable.call(stream, streamOptions);
  },
);

const WriteStream = callable(
  class WriteStream extends Writable {
    /** @type {(bytes: Uint8Array, encoding: unknown, callback: Callback) => void} */
    _write(bytes, _, callback) {
      runBeside(writeAll(this.fd, bytes, this.pos), (error, count) => {
        this.bytesWritten += count ?? 0;
        if (this.pos !== undefined) this.pos += count ?? 0;
        callback(error);
      });
    }

    /** @type {(writes: { chunk: Uint8Array }[], callback: Callback) => void} */
    _writev(writes, callback) {
      this._write(buffers().concat(writes.map(({ chunk }) => chunk)), "buffer", callback);
    }

    /** @param {Callback} callback */
    _final(callback) {
      if (this.flush) calls.fsync(this.fd);
      callback();
    }

    /** @param {Callback} [callback] */
    close(callback) {
      if (callback && this.closed) return void queueMicrotask(callback);
      if (callback) this.once("close", callback);
      this.once("finish", () => this.destroy()).end();
    }

    destroySoon() {
      this.end();
    }
  },
  (stream, file, given) => {
    const options = toOptions(given);
    Object.assign(stream, { bytesWritten: 0, flush: Boolean(options.flush) });
    Writable.call(stream, {
      ...prepare(stream, file, options, "w"),
      decodeStrings: true,
      defaultEncoding: options.encoding,
    });
  },
);

mixIn(ReadStream, FileStream);
mixIn(WriteStream, FileStream);

module.exports = { ReadStream, WriteStream };
