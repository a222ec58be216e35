// The base of `Gzip`, `Inflate` and the other streams.

const { Transform } = /** @type {any} */ (require("../../node/stream.js"));
const { unavailable } = require("../crypto/common.js");
const { Coder } = require("./coder.js");
const { streamEngine } = require("./engines.js");

/** @type {WeakMap<object, string>} Empty chunks that stand for a flush, so that it keeps its place among the writes. */
const flushMarkers = new WeakMap();

class ZlibStream extends Transform {
  /** @type {(() => void) | undefined} What goes on with a chunk once the reader wants more. */
  #resume;
  #coder;
  /** Callers of `_processChunk` replace its `close` for a while. */
  _handle = { close() {} };

  /**
   * @param {import("./coder.js").Kind} kind
   * @param {Record<string, any>} [options]
   */
  constructor(kind, options) {
    // zlib's `flush` is a number, and a stream's a function.
    super({ ...options, flush: undefined, encoding: undefined, objectMode: false });
    this.#coder = new Coder(kind, streamEngine, options);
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
    const inputEnd = this.#coder.bytesRead + input.length;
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
      // Input that follows the compressed data is ignored, and the reader need not wait for its end.
      if (this.#coder.hasEnded && this.#coder.bytesRead < inputEnd) this.push(null);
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
    resume?.();
    // Only now, since finishing the chunk can hold back the next write, which this lets through.
    super._read(size);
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

  /**
   * Codes a chunk at once. Node does not document it, but npm:tar compresses through it.
   * @param {Uint8Array} chunk
   * @param {number} flush
   */
  _processChunk(chunk, flush) {
    const pieces = [...this.#coder.run(chunk, this.#coder.flushes[flush] ?? "none", this.#coder.chunkSize)];
    return require("../../node/buffer.js").Buffer.concat(pieces);
  }

  reset() {
    this.#coder.close();
    this.#coder.hasEnded = false;
  }

  /** @param {() => void} [callback] */
  close(callback) {
    if (callback && this.closed) queueMicrotask(callback);
    else if (callback) this.once("close", callback);
    this.destroy();
  }
}

Object.assign(ZlibStream.prototype, unavailable("stream", "params", "give the level when you make the stream"));

module.exports = { ZlibStream };
