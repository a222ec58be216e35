// The base of `Gzip`, `Inflate` and the other streams.

const { Transform } = require("../../node/stream.js");
const { codedError } = require("../errors.js");
const { Coder } = require("./coder.js");

/** @type {WeakMap<object, string>} Empty chunks that stand for a flush, so that it keeps its place among the writes. */
const flushMarkers = new WeakMap();

class ZlibStream extends Transform {
  /** @type {(() => void) | undefined} What goes on with a chunk once the reader wants more. */
  #resume;
  #coder;

  /**
   * @param {import("./coder.js").Kind} kind
   * @param {Record<string, any>} [options]
   */
  constructor(kind, options) {
    // zlib's `flush` is a number, and a stream's a function.
    super({ ...options, flush: undefined, encoding: undefined, objectMode: false });
    this.#coder = new Coder(kind, options);
  }

  get bytesWritten() {
    return this.#coder.bytesRead;
  }

  /**
   * Stops whenever the reader has enough, so a small chunk that expands hugely is never held whole.
   * @param {Uint8Array} input
   * @param {string} flush
   * @param {(error?: unknown) => void} done
   */
  #feed(input, flush, done) {
    const pieces = this.#coder.run(input, flush, this.#coder.chunkSize);
    const pump = () => {
      while (!this.destroyed) {
        let next;
        try {
          next = pieces.next();
        } catch (error) {
          return done(error);
        }
        if (next.done) break;
        if (!this.push(next.value) && this.readableLength >= this.readableHighWaterMark)
          return void (this.#resume = pump);
      }
      done();
    };
    pump();
  }

  /**
   * @param {Uint8Array} chunk
   * @param {string} _
   * @param {(error?: unknown) => void} done
   */
  _transform(chunk, _, done) {
    this.#feed(chunk, flushMarkers.get(chunk) ?? this.#coder.writeFlush, done);
  }

  /** @param {(error?: unknown) => void} done */
  _flush(done) {
    this.#feed(new Uint8Array(0), this.#coder.finishFlush, done);
  }

  /** @param {number} size */
  _read(size) {
    const resume = this.#resume;
    this.#resume = undefined;
    super._read(size);
    resume?.();
  }

  /**
   * @param {unknown} error
   * @param {(error: unknown) => void} done
   */
  _destroy(error, done) {
    this.#coder.close();
    done(error);
  }

  /** @param {any[]} args `[kind][, callback]` */
  flush(...args) {
    const callback = args.find((argument) => typeof argument === "function");
    if (this.writableFinished) return void (callback && queueMicrotask(callback));
    if (this.writableEnded) return void (callback && this.once("end", callback));
    const marker = require("../../node/buffer.js").Buffer.alloc(0);
    flushMarkers.set(marker, (typeof args[0] === "number" && this.#coder.flushes[args[0]]) || "full");
    this.write(marker, callback);
  }

  reset() {
    this.#coder.close();
    this.#coder.hasEnded = false;
  }

  params() {
    const message = "params is not available in cellkeep: give the level when you make the stream";
    throw codedError(Error, "ERR_FEATURE_UNAVAILABLE_ON_PLATFORM", message);
  }

  /** @param {() => void} [callback] */
  close(callback) {
    if (callback && this.closed) queueMicrotask(callback);
    else if (callback) this.once("close", callback);
    this.destroy();
  }
}

module.exports = { ZlibStream };
