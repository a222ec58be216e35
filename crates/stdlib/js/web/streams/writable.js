// `WritableStream`, with its writer and its controller.

const { invalidType } = require("../../internal/errors.js");
const { INTERNAL, defineInterface, needInternal } = require("../interface.js");
const { attempt, invalidState, invalidValue, methodsOf } = require("./common.js");
const { toStrategy } = require("./queue.js");
const { Sink } = require("./sink.js");

/** @type {(stream: unknown) => InstanceType<typeof Sink>} */
let sinkOf;

class WritableStream {
  #sink;

  /** @param {any} underlying @param {unknown} [strategy] */
  constructor(underlying = {}, strategy) {
    const methods = methodsOf(underlying, "sink", ["start", "write", "close", "abort"]);
    if (underlying.type !== undefined) throw invalidValue("A sink cannot have a type", RangeError);
    this.#sink = new Sink(methods, toStrategy(strategy, 1));
    this.#sink.start(new WritableStreamDefaultController(INTERNAL, this.#sink));
  }

  get locked() {
    return this.#sink.lock !== undefined;
  }

  #unlocked() {
    if (this.locked) throw invalidState("WritableStream is locked");
    return this.#sink;
  }

  /** @param {unknown} [reason] */
  abort(reason) {
    return attempt(() => this.#unlocked().abort(reason));
  }
  close() {
    return attempt(() => this.#unlocked().close());
  }
  getWriter() {
    return new WritableStreamDefaultWriter(this);
  }

  static {
    sinkOf = (stream) => {
      if (!(stream instanceof WritableStream)) throw invalidType("stream", "an instance of WritableStream", stream);
      return stream.#sink;
    };
  }
}

class WritableStreamDefaultWriter {
  #sink;
  #lock;

  /** @param {unknown} stream */
  constructor(stream) {
    this.#sink = sinkOf(stream);
    this.#lock = this.#sink.acquire();
  }

  #locked() {
    if (this.#sink.lock !== this.#lock) throw invalidState("Writer is not bound to a WritableStream");
    return this.#sink;
  }

  get closed() {
    return this.#lock.closed.promise;
  }
  get ready() {
    return this.#lock.ready.promise;
  }
  get desiredSize() {
    return this.#locked().desiredSize;
  }

  /** @param {unknown} [reason] */
  abort(reason) {
    return attempt(() => this.#locked().abort(reason));
  }
  close() {
    return attempt(() => this.#locked().close());
  }
  /** @param {unknown} [chunk] */
  write(chunk) {
    return attempt(() => this.#locked().write(chunk));
  }
  releaseLock() {
    if (this.#sink.lock === this.#lock) this.#sink.release();
  }
}

class WritableStreamDefaultController {
  #sink;

  /** @param {unknown} key @param {InstanceType<typeof Sink>} sink */
  constructor(key, sink) {
    needInternal(key);
    this.#sink = sink;
  }

  get signal() {
    return this.#sink.aborter.signal;
  }
  /** @param {unknown} [error] */
  error(error) {
    this.#sink.fail(error);
  }
}

defineInterface(WritableStream, (self, show) => show({ locked: self.locked, state: sinkOf(self).state }));
defineInterface(WritableStreamDefaultWriter, ["closed", "ready"]);
defineInterface(WritableStreamDefaultController);

module.exports = { WritableStream, WritableStreamDefaultController, WritableStreamDefaultWriter, sinkOf };
