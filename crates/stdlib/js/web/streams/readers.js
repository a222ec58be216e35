// The readers of a readable stream.

const { invalidType } = require("../../internal/errors.js");
const { defineInterface, viewBytes } = require("../interface.js");
const { ByteSource } = require("./byte-source.js");
const { attempt, invalidState, invalidValue } = require("./common.js");

/** @typedef {InstanceType<typeof import("./source.js").Source>} Source */

/** @type {WeakMap<object, Source>} The state of each `ReadableStream`. */
const sources = new WeakMap();

/** @param {any} stream */
function sourceOf(stream) {
  const source = sources.get(stream);
  if (!source) throw invalidType("stream", "an instance of ReadableStream", stream);
  return source;
}

/** @type {(reader: Reader) => Source} */
let lockedBy;

class Reader {
  /** @type {Source | undefined} */
  #source;
  #closed;

  /** @param {unknown} stream */
  constructor(stream) {
    this.#source = sourceOf(stream);
    this.#closed = this.#source.acquire();
  }

  get closed() {
    return this.#closed.promise;
  }

  /** @param {unknown} [reason] */
  cancel(reason) {
    return attempt(() => lockedBy(this).cancel(reason));
  }

  releaseLock() {
    this.#source?.release();
    this.#source = undefined;
  }

  static {
    lockedBy = (reader) => {
      if (!reader.#source) throw invalidState("The reader is not attached to a stream");
      return reader.#source;
    };
  }
}

class ReadableStreamDefaultReader extends Reader {
  read() {
    return attempt(() => lockedBy(this).next());
  }
}

class ReadableStreamBYOBReader extends Reader {
  /** @param {unknown} stream */
  constructor(stream) {
    if (!(sourceOf(stream) instanceof ByteSource)) throw invalidValue("The argument 'stream' must be a byte stream");
    super(stream);
  }

  /** @param {any} view @param {{ min?: number }} [options] */
  read(view, options) {
    return new Promise((resolve, reject) => {
      const min = options?.min ?? 1;
      if (viewBytes(view, "view").length === 0) throw invalidState("View is zero-length or detached");
      if (!Number.isInteger(min) || min < 1)
        throw invalidValue("The property 'options.min' must be a positive integer");
      if (min > (view.length ?? view.byteLength))
        throw invalidValue("The view is shorter than 'options.min'", RangeError);
      /** @type {InstanceType<typeof ByteSource>} */ (lockedBy(this)).readInto(view, min, { resolve, reject });
    });
  }
}

defineInterface(ReadableStreamDefaultReader, ["closed"]);
defineInterface(ReadableStreamBYOBReader, ["closed"]);

module.exports = { ReadableStreamBYOBReader, ReadableStreamDefaultReader, sourceOf, sources };
