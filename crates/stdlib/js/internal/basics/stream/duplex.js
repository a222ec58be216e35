// `Duplex`, `Transform` and `PassThrough`.

const { callable, mixIn } = require("../callable.js");
const { nextTick } = require("../process.js");
const { setUp } = require("./base.js");
const { notImplemented } = require("./errors.js");
const { Readable } = require("./readable.js");
const { ReadableState } = require("./reading.js");
const { WRITE_HOOKS, Writable } = require("./writable.js");
const { WritableState } = require("./writing.js");

/** @typedef {(error?: unknown, chunk?: unknown) => void} Callback */

/** The callback of a write that waits for the reader. */
const HELD = Symbol("held");

const Duplex = callable(
  class Duplex extends Readable {
    /** @param {unknown} source */
    static from(source) {
      return require("./from.js").duplexFrom(source);
    }

    /** @param {any} pair @param {object} [options] */
    static fromWeb(pair, options) {
      return require("./web.js").duplexFromWeb(pair, options);
    }

    /** @param {unknown} stream */
    static toWeb(stream) {
      return { readable: Readable.toWeb(stream), writable: Writable.toWeb(stream) };
    }
  },
  (stream, options) => {
    const reading = (stream._readableState = new ReadableState(options));
    const writing = (stream._writableState = new WritableState(options));
    if (!reading.enabled) reading.ended = reading.endEmitted = true;
    if (!writing.enabled) writing.ending = writing.ended = writing.finished = true;
    stream.allowHalfOpen = options?.allowHalfOpen !== false;
    setUp(stream, options, ["read", ...WRITE_HOOKS]);
  },
);
mixIn(Duplex, Writable);
Duplex.prototype.pipe = Readable.prototype.pipe;

/** Lets the write go on that waited for room. @param {any} stream */
function release(stream) {
  const callback = stream[HELD];
  stream[HELD] = null;
  callback?.();
}

/** @type {(stream: any, callback?: Callback) => void} */
function flush(stream, callback) {
  /** @type {Callback} */
  const done = (error, chunk) => {
    if (error) return callback ? callback(error) : stream.destroy(error);
    if (chunk !== undefined && chunk !== null) stream.push(chunk);
    stream.push(null);
    callback?.();
  };
  if (typeof stream._flush === "function" && !stream.destroyed) stream._flush(done);
  else done();
}

const Transform = callable(
  class Transform extends Duplex {
    /** @param {unknown} _chunk @param {string} _encoding @param {Callback} _callback */
    _transform(_chunk, _encoding, _callback) {
      throw notImplemented("_transform");
    }

    /** @this {any} @param {unknown} chunk @param {string} encoding @param {Callback} callback */
    _write(chunk, encoding, callback) {
      const reading = this._readableState;
      const before = reading.length;
      this._transform(chunk, encoding, (/** @type {unknown} */ error, /** @type {unknown} */ output) => {
        if (error) return callback(error);
        if (output !== undefined && output !== null) this.push(output);
        const isFull = reading.length !== before && reading.length >= reading.highWaterMark;
        if (reading.ended) nextTick(callback);
        else if (isFull && !this._writableState.ended) this[HELD] = callback;
        else callback();
      });
    }

    _read() {
      release(this);
    }

    /** @param {Callback} callback */
    _final(callback) {
      flush(this, callback);
    }
  },
  (stream, options) => {
    Duplex.call(stream, options);
    stream._readableState.sync = false;
    stream[HELD] = null;
    if (typeof options?.transform === "function") stream._transform = options.transform;
    if (typeof options?.flush === "function") stream._flush = options.flush;
    // A subclass with a `_final` of its own is flushed after it.
    stream.on("prefinish", () => stream._final !== Transform.prototype._final && flush(stream));
  },
);

const PassThrough = callable(
  class PassThrough extends Transform {
    /** @param {unknown} chunk @param {string} _encoding @param {Callback} callback */
    _transform(chunk, _encoding, callback) {
      callback(null, chunk);
    }
  },
  (stream, options) => Transform.call(stream, options),
);

/** Two streams, each of which reads what is written to the other. @param {object} [options] */
function duplexPair(options) {
  /** @type {any[]} */
  const pair = [1, 0].map(
    (other) =>
      new Duplex({
        ...options,
        read: () => release(pair[other]),
        /** @type {(chunk: unknown, encoding: string, callback: Callback) => void} */
        write(chunk, _encoding, callback) {
          pair[1 - other][HELD] = callback;
          pair[other].push(chunk);
        },
        /** @param {Callback} callback */
        final: (callback) => pair[other].once("end", callback).push(null),
      }),
  );
  return pair;
}

module.exports = { Duplex, PassThrough, Transform, duplexPair };
