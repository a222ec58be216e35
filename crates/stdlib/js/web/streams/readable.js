// `ReadableStream`.

const { codedError, invalidType } = require("../../internal/errors.js");
const { defineInterface } = require("../interface.js");
const { ByteSource } = require("./byte-source.js");
const { attempt, ignore, invalidState, invalidValue, methodsOf } = require("./common.js");
const { toStrategy } = require("./queue.js");
const { ReadableStreamBYOBReader, ReadableStreamDefaultReader, sourceOf, sources } = require("./readers.js");
const { Source } = require("./source.js");

/** How much of a body or a blob is handed over at a time. */
const CHUNK_BYTES = 64 * 1024;

class ReadableStream {
  /** @param {any} underlying @param {any} [strategy] */
  constructor(underlying = {}, strategy) {
    const methods = methodsOf(underlying, "source", ["start", "pull", "cancel"]);
    const { type, autoAllocateChunkSize } = underlying;
    let source;
    if (type === undefined) {
      source = new Source(methods, toStrategy(strategy, 1));
    } else {
      if (`${type}` !== "bytes") throw invalidValue(`The property 'source.type' is invalid. Received '${type}'`);
      if (strategy?.size) throw invalidValue("A byte stream's strategy cannot have a size", RangeError);
      if (autoAllocateChunkSize <= 0)
        throw invalidValue("The property 'source.autoAllocateChunkSize' must be positive");
      source = new ByteSource(methods, toStrategy(strategy, 0));
      source.autoAllocatedBytes = autoAllocateChunkSize;
    }
    sources.set(this, source);
    source.start();
  }

  /** @param {any} iterable */
  static from(iterable) {
    const method = iterable?.[Symbol.asyncIterator] ?? iterable?.[Symbol.iterator];
    if (typeof method !== "function") throw codedError(TypeError, "ERR_ARG_NOT_ITERABLE", "The value must be iterable");
    const iterator = method.call(iterable);
    /** @param {any} controller */
    async function pull(controller) {
      const { done, value } = await iterator.next();
      if (done) controller.close();
      else controller.enqueue(await value);
    }
    const cancel = (/** @type {unknown} */ reason) => iterator.return?.(reason);
    return new ReadableStream({ pull, cancel }, { highWaterMark: 0 });
  }

  get locked() {
    return sourceOf(this).lock !== undefined;
  }

  /** @param {unknown} [reason] */
  cancel(reason) {
    return this.locked ? Promise.reject(invalidState("ReadableStream is locked")) : sourceOf(this).cancel(reason);
  }

  /** @param {{ mode?: string }} [options] @returns {any} */
  getReader(options) {
    const mode = options?.mode;
    if (mode === undefined) return new ReadableStreamDefaultReader(this);
    if (`${mode}` !== "byob") throw invalidValue(`The property 'options.mode' is invalid. Received '${mode}'`);
    return new ReadableStreamBYOBReader(this);
  }

  /** @param {any} transform @param {object} [options] */
  pipeThrough(transform, options) {
    const { readable, writable } = Object(transform);
    if (!sources.has(readable)) throw invalidType("transform.readable", "an instance of ReadableStream", readable);
    require("./pipe.js").pipe(sourceOf(this), writable, options).catch(ignore);
    return readable;
  }

  /** @param {unknown} destination @param {object} [options] */
  pipeTo(destination, options) {
    return attempt(() => require("./pipe.js").pipe(sourceOf(this), destination, options));
  }

  tee() {
    return tee(sourceOf(this));
  }

  /** @param {{ preventCancel?: boolean }} [options] @returns {AsyncIterableIterator<any>} */
  values(options) {
    return new Chunks(sourceOf(this), Boolean(options?.preventCancel));
  }

  /** @param {{ preventCancel?: boolean }} [options] */
  [Symbol.asyncIterator](options) {
    return this.values(options);
  }
}

defineInterface(ReadableStream, (self, show) => {
  const source = sourceOf(self);
  return show({ locked: self.locked, state: source.state, supportsBYOB: source instanceof ByteSource });
});

/** A stream's iterator. Its calls take effect one after another. */
class Chunks {
  /** @type {InstanceType<typeof Source> | undefined} */
  #source;
  #preventCancel;
  /** @type {Promise<unknown>} */
  #latest = Promise.resolve();

  /** @param {InstanceType<typeof Source>} source @param {boolean} preventCancel */
  constructor(source, preventCancel) {
    source.acquire();
    this.#source = source;
    this.#preventCancel = preventCancel;
  }

  /** @param {() => Promise<any>} step */
  #inTurn(step) {
    return (this.#latest = this.#latest.then(step, step));
  }

  #release() {
    this.#source?.release();
    this.#source = undefined;
  }

  next() {
    return this.#inTurn(async () => {
      let result = { value: undefined, done: true };
      try {
        if (this.#source) result = await this.#source.next();
        return result;
      } finally {
        if (result.done) this.#release();
      }
    });
  }

  /** @param {unknown} [value] */
  return(value) {
    return this.#inTurn(async () => {
      const cancelled = this.#preventCancel || this.#source?.cancel(value);
      this.#release();
      await cancelled;
      return { value, done: true };
    });
  }

  [Symbol.asyncIterator]() {
    return this;
  }
}

/** @param {InstanceType<typeof Source>} source @returns {ReadableStream[]} */
function tee(source) {
  const closed = source.acquire().promise;
  const type = source instanceof ByteSource ? "bytes" : undefined;
  const cancelled = Promise.withResolvers();
  /** @type {unknown[]} */
  const reasons = [];
  let isReading = false;
  const openBranches = () => branches.map(sourceOf).filter((branch) => branch.isOpen);

  /** @param {{ value: any, done: boolean }} result */
  function share({ value, done }) {
    const open = openBranches();
    // A byte stream takes over the buffer of each chunk.
    const chunks = open.map((_, at) => (type && at > 0 ? value?.slice() : value));
    for (const [at, branch] of open.entries()) {
      if (done) branch.close();
      else branch.enqueue(chunks[at]);
    }
    isReading = false;
    if (openBranches().some((branch) => branch.wantsChunk)) pull();
  }

  function pull() {
    if (isReading) return;
    isReading = true;
    source.next().then(share, ignore);
  }

  const branches = [0, 1].map((at) => {
    /** @param {unknown} reason */
    function cancel(reason) {
      reasons[at] = reason;
      if (0 in reasons && 1 in reasons) cancelled.resolve(source.cancel(reasons));
      return cancelled.promise;
    }
    return new ReadableStream({ type, pull, cancel });
  });
  closed.catch((error) => branches.forEach((branch) => sourceOf(branch).fail(error))).then(cancelled.resolve);
  return branches;
}

/** A byte stream of copies of those bytes. @param {Uint8Array} bytes */
function streamOf(bytes) {
  let at = 0;
  /** @param {any} controller */
  function pull(controller) {
    if (at < bytes.length) controller.enqueue(bytes.slice(at, (at += CHUNK_BYTES)));
    if (at >= bytes.length) controller.close();
  }
  return new ReadableStream({ type: "bytes", pull });
}

module.exports = { ReadableStream, sourceOf, streamOf };
