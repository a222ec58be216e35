// `TransformStream`.

const { INTERNAL, defineInterface, needInternal } = require("../interface.js");
const { Status, attempt, invalidValue, methodsOf } = require("./common.js");
const { toStrategy } = require("./queue.js");
const { ReadableStream, sourceOf } = require("./readable.js");
const { WritableStream, sinkOf } = require("./writable.js");

/** The two streams, and what joins them. */
class Transform {
  /** Pending while the readable side wants no chunk. */
  demand = new Status();
  /** @type {Promise<void> | undefined} Only the first of closing, aborting and cancelling reaches the transformer. */
  #ending;

  /** @param {any} transformer @param {unknown} writableStrategy @param {unknown} readableStrategy */
  constructor(transformer, writableStrategy, readableStrategy) {
    const { start, transform, flush, cancel } = methodsOf(transformer, "transformer", [
      "start",
      "transform",
      "flush",
      "cancel",
    ]);
    if (transformer.readableType !== undefined || transformer.writableType !== undefined) {
      throw invalidValue("A transformer cannot have a type", RangeError);
    }
    const controller = new TransformStreamDefaultController(INTERNAL, this);
    const convert = transformer.transform ? transform : (/** @type {unknown} */ chunk) => this.enqueue(chunk);
    const started = Promise.withResolvers();
    const sink = {
      start: () => started.promise,
      write: (/** @type {unknown} */ chunk) => this.#write(() => convert(chunk, controller)),
      close: () =>
        this.#end(
          () => flush(controller),
          () => this.#closeReadable(),
        ),
      abort: (/** @type {unknown} */ reason) =>
        this.#end(
          () => cancel(reason),
          () => this.source.fail(reason),
        ),
    };
    const source = {
      start: () => started.promise,
      pull: () => this.demand.resolve(),
      cancel: (/** @type {unknown} */ reason) =>
        this.#end(
          () => cancel(reason),
          () => this.#failWritable(reason),
        ),
    };
    this.writable = new WritableStream(sink, writableStrategy);
    this.readable = new ReadableStream(source, toStrategy(readableStrategy, 0));
    this.sink = sinkOf(this.writable);
    this.source = sourceOf(this.readable);
    started.resolve(start(controller));
  }

  /** @param {() => unknown} convert @returns {Promise<unknown>} */
  #write(convert) {
    const run = () => {
      if (this.sink.hasFailed) throw this.sink.error;
      return attempt(convert).catch((error) => this.#failAndThrow(error));
    };
    return this.demand.isPending ? this.demand.promise.then(run) : run();
  }

  /** @param {() => unknown} tell @param {() => void} finish @returns {Promise<void>} */
  #end(tell, finish) {
    const told = () => {
      if (this.source.state === "errored") throw this.source.error;
      finish();
    };
    return (this.#ending ??= attempt(tell).then(told, (error) => this.#failAndThrow(error)));
  }

  #closeReadable() {
    if (this.source.isOpen) this.source.close();
  }

  /** @param {unknown} error */
  #failWritable(error) {
    this.sink.fail(error);
    this.demand.resolve();
  }

  /** @param {unknown} error @returns {never} */
  #failAndThrow(error) {
    this.fail(error);
    throw error;
  }

  /** @param {unknown} chunk */
  enqueue(chunk) {
    this.source.needOpen();
    try {
      this.source.enqueue(chunk);
    } catch (error) {
      this.#failAndThrow(error);
    }
    if (!this.source.wantsChunk) this.demand.renew();
  }

  /** @param {unknown} error */
  fail(error) {
    this.source.fail(error);
    this.#failWritable(error);
  }

  terminate() {
    this.#closeReadable();
    this.#failWritable(new TypeError("TransformStream has been terminated"));
  }
}

class TransformStream {
  #transform;

  /** @param {unknown} transformer @param {unknown} [writableStrategy] @param {unknown} [readableStrategy] */
  constructor(transformer = {}, writableStrategy, readableStrategy) {
    this.#transform = new Transform(transformer ?? {}, writableStrategy, readableStrategy);
  }

  get readable() {
    return this.#transform.readable;
  }
  get writable() {
    return this.#transform.writable;
  }

  static {
    defineInterface(this, (/** @type {TransformStream} */ self, show) => {
      const { readable, writable, demand } = self.#transform;
      return show({ readable, writable, backpressure: demand.isPending });
    });
  }
}

class TransformStreamDefaultController {
  #transform;

  /** @param {unknown} key @param {Transform} transform */
  constructor(key, transform) {
    needInternal(key);
    this.#transform = transform;
  }

  get desiredSize() {
    return this.#transform.source.desiredSize;
  }
  /** @param {unknown} [chunk] */
  enqueue(chunk) {
    this.#transform.enqueue(chunk);
  }
  /** @param {unknown} [error] */
  error(error) {
    this.#transform.fail(error);
  }
  terminate() {
    this.#transform.terminate();
  }
}

defineInterface(TransformStreamDefaultController);

module.exports = { TransformStream, TransformStreamDefaultController };
