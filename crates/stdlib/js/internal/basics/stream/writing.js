// The writable side of a stream: its queue of writes, and its way to `finish`.

const { Buffer } = require("../../../node/buffer.js");
const { encodingOf } = require("../encodings.js");
const { nextTick } = require("../process.js");
const { Queue } = require("../queue.js");
const { Side, destroyIfDone, fail, recordError, runHook, toBuffer } = require("./base.js");
const { afterDestroy, calledTwice, nullValue, streamError } = require("./errors.js");

/**
 * @typedef {import("./base.js").Callback} Callback
 * @typedef {{ chunk: any, encoding: string, callback?: Callback }} Write
 */

class WritableState extends Side {
  queue = new Queue();
  corked = 0;
  writing = false;
  needDrain = false;
  ending = false;
  finalCalled = false;
  prefinished = false;
  finished = false;
  /** How many writes have yet to call back, with `_final` and the wait for `finish` as one each. */
  pendingcb = 0;
  /** @type {Callback[]} What was passed to `end`. */
  #endCallbacks = [];
  #isDraining = false;

  /** @param {any} options */
  constructor(options) {
    super(options, "writable");
    this.decodeStrings = options?.decodeStrings !== false;
  }

  getBuffer() {
    return this.queue.toArray();
  }

  /** @param {any} stream */
  start(stream) {
    this.writeQueued(stream);
    this.#finishIfDone(stream, false);
  }

  abandon() {
    nextTick(() => this.#failWaiting());
  }

  /** @param {Write} write */
  #sizeOf({ chunk }) {
    return this.objectMode ? 1 : chunk.length;
  }

  #failWaiting() {
    if (this.writing) return;
    for (const write of this.queue.takeAll()) {
      this.length -= this.#sizeOf(write);
      write.callback?.(this.errored ?? afterDestroy("write"));
    }
    for (const callback of this.#endCallbacks.splice(0)) callback(this.errored ?? afterDestroy("end"));
  }

  /**
   * Says whether there is room for more, or else why the write was refused.
   * @type {(stream: any, chunk: any, encoding?: string, callback?: Callback) => boolean | Error}
   */
  write(stream, chunk, encoding, callback) {
    if (chunk === null) throw nullValue();
    if (encoding && encoding !== "buffer") encodingOf(encoding);
    const write = { chunk, encoding: encoding || this.defaultEncoding, callback };
    if (!this.objectMode && (typeof chunk !== "string" || this.decodeStrings)) {
      write.chunk = typeof chunk === "string" ? Buffer.from(chunk, write.encoding) : toBuffer(chunk);
      write.encoding = "buffer";
    }
    if (this.ending || this.destroyed) {
      const error = this.ending ? streamError("WRITE_AFTER_END", "write after end") : afterDestroy("write");
      if (callback) nextTick(callback, error);
      fail(stream, error, true);
      return error;
    }
    this.pendingcb++;
    this.length += this.#sizeOf(write);
    if (this.writing || this.corked || this.errored || !this.constructed) this.queue.push(write);
    else this.#send(stream, [write]);
    const hasRoom = this.length < this.highWaterMark || this.length === 0;
    if (!hasRoom) this.needDrain = true;
    return hasRoom && !this.errored && !this.destroyed;
  }

  /** @type {(stream: any, writes: Write[]) => void} */
  #send(stream, writes) {
    let called = false;
    /** @type {Callback} */
    const done = (error) => {
      if (called) return fail(stream, calledTwice());
      called = true;
      this.#written(stream, writes, error);
    };
    this.writing = this.sync = true;
    if (writes.length > 1) stream._writev(writes, done);
    else stream._write(writes[0].chunk, writes[0].encoding, done);
    this.sync = false;
  }

  /** @type {(stream: any, writes: Write[], error: unknown) => void} */
  #written(stream, writes, error) {
    const { sync } = this;
    this.writing = false;
    for (const write of writes) this.length -= this.#sizeOf(write);
    recordError(stream, error);
    if (!error) this.writeQueued(stream);
    const report = () => {
      if (!error && this.needDrain && this.length === 0 && !this.ending && !this.destroyed) {
        this.needDrain = false;
        stream.emit("drain");
      }
      this.pendingcb -= writes.length;
      for (const { callback } of writes) callback?.(error ?? null);
      if (error || this.destroyed) this.#failWaiting();
      if (error) fail(stream, error);
      else this.#finishIfDone(stream, false);
    };
    if (!sync) report();
    // A loop of plain writes would otherwise queue a task for each.
    else if (!error && !this.needDrain && !this.ending && writes.length === 1 && !writes[0].callback) this.pendingcb--;
    else nextTick(report);
  }

  /** @param {any} stream */
  writeQueued(stream) {
    if (this.#isDraining || !this.constructed) return;
    this.#isDraining = true;
    while (this.queue.length > 0 && !this.writing && !this.corked && !this.destroyed && !this.errored) {
      this.#send(stream, stream._writev ? this.queue.takeAll() : [this.queue.shift()]);
    }
    this.#isDraining = false;
  }

  /** @type {(stream: any, refusal: unknown, callback?: Callback) => void} */
  end(stream, refusal, callback) {
    this.corked = 0;
    this.writeQueued(stream);
    if (!refusal && !this.errored && !this.ending) {
      this.ending = true;
      this.#finishIfDone(stream, true);
      this.ended = true;
    } else if (this.finished) {
      refusal ??= streamError("ALREADY_FINISHED", "Cannot call end after a stream was finished");
    }
    if (!callback) return;
    refusal ??= this.errored ?? (this.destroyed ? afterDestroy("end") : undefined);
    if (refusal) nextTick(callback, refusal);
    else this.#endCallbacks.push(callback);
  }

  #isFlushed() {
    const isBusy = this.writing || this.length > 0 || this.queue.length > 0 || !this.constructed;
    return this.ending && !isBusy && !this.finished && !this.destroyed && !this.errored;
  }

  /** @type {(stream: any, later: boolean) => void} */
  #finishIfDone(stream, later) {
    if (!this.#isFlushed()) return;
    if (!this.finalCalled) {
      this.finalCalled = true;
      if (typeof stream._final === "function") return this.#runFinal(stream);
      this.prefinished = true;
      stream.emit("prefinish");
    }
    if (this.pendingcb > 0) return;
    if (later) return nextTick(() => this.#finishIfDone(stream, false));
    this.finished = true;
    for (const callback of this.#endCallbacks.splice(0)) callback(null);
    stream.emit("finish");
    destroyIfDone(stream);
  }

  /** @param {any} stream */
  #runFinal(stream) {
    /** @type {Callback} */
    const done = (error) => {
      if (error) {
        for (const callback of this.#endCallbacks.splice(0)) callback(error);
        return fail(stream, error, this.sync);
      }
      if (!this.#isFlushed()) return;
      this.prefinished = true;
      stream.emit("prefinish");
      nextTick(() => (this.pendingcb--, this.#finishIfDone(stream, false)));
    };
    this.pendingcb++;
    this.sync = true;
    runHook(stream, (callback) => stream._final(callback), done);
    this.sync = false;
  }
}

module.exports = { WritableState };
