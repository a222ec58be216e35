// The readable side of a stream: its buffer, and when to ask for more and tell the reader.

const { Buffer } = require("../../../node/buffer.js");
const { nextTick } = require("../process.js");
const { Queue } = require("../queue.js");
const { Side, destroyIfDone, fail, toBuffer } = require("./base.js");
const { streamError } = require("./errors.js");

class ReadableState extends Side {
  chunks = new Queue();
  /** @type {any[]} */
  pipes = [];
  /** @type {Set<unknown>} The destinations that are full. */
  blockedBy = new Set();
  /** @type {boolean | null} `null` until something says how the stream will be read. */
  flowing = null;
  /** Whether `pause` was called since `resume`. */
  paused = false;
  /** Whether `_read` has yet to answer. */
  reading = false;
  needReadable = false;
  readableListening = false;
  dataEmitted = false;
  endEmitted = false;
  /** @type {any} */
  decoder = null;
  /** @type {string | null} */
  encoding = null;
  emittedReadable = false;
  resumeScheduled = false;
  #isFilling = false;

  /** @param {any} options */
  constructor(options) {
    super(options, "readable");
    if (options?.encoding) this.setEncoding(options.encoding);
  }

  get buffer() {
    return this.chunks.toArray();
  }

  /** @param {string} encoding */
  setEncoding(encoding) {
    this.decoder = new (require("../../../node/string_decoder.js").StringDecoder)(encoding);
    this.encoding = this.decoder.encoding;
    if (this.objectMode) return;
    const text = this.chunks.takeAll().reduce((text, chunk) => text + this.decoder.write(chunk), "");
    if (text) this.chunks.push(text);
    this.length = text.length;
  }

  /** @param {any} stream */
  start(stream) {
    if (this.needReadable) this.#fillSoon(stream);
  }

  /** @type {(stream: any, chunk: any, encoding: string | undefined, atFront: boolean) => boolean} */
  add(stream, chunk, encoding, atFront) {
    if (chunk === null) return (this.#end(stream), false);
    let isDecoded = false;
    if (!this.objectMode && typeof chunk === "string") {
      encoding ||= this.defaultEncoding;
      isDecoded = encoding === this.encoding;
      if (!isDecoded) chunk = Buffer.from(chunk, encoding);
      if (!isDecoded && atFront && this.encoding) chunk = chunk.toString(this.encoding);
    } else if (!this.objectMode && chunk !== undefined) {
      try {
        chunk = toBuffer(chunk);
      } catch (error) {
        return (fail(stream, error), false);
      }
    }
    const hasContent = () => this.objectMode || chunk?.length > 0;
    if (hasContent()) {
      if (atFront && this.endEmitted)
        fail(stream, streamError("UNSHIFT_AFTER_END_EVENT", "stream.unshift() after end event"));
      if (!atFront && this.ended) fail(stream, streamError("PUSH_AFTER_EOF", "stream.push() after EOF"));
      if (this.destroyed || this.errored) return false;
      if (this.decoder && !isDecoded && !atFront) chunk = this.decoder.write(chunk);
    }
    if (!atFront) this.reading = false;
    if (hasContent()) this.#deliver(stream, chunk, atFront);
    this.#fillSoon(stream);
    return !this.ended && this.#hasRoom();
  }

  #hasRoom() {
    return this.length < this.highWaterMark || this.length === 0;
  }

  /** @type {(stream: any, chunk: any, atFront: boolean) => void} */
  #deliver(stream, chunk, atFront) {
    if (this.flowing && this.length === 0 && !this.sync && stream.listenerCount("data") > 0) {
      return this.#emitData(stream, chunk);
    }
    this.length += this.objectMode ? 1 : chunk.length;
    this.chunks[atFront ? "unshift" : "push"](chunk);
    if (this.needReadable) this.announceSoon(stream);
  }

  /** @type {(stream: any, chunk: unknown) => void} */
  #emitData(stream, chunk) {
    this.blockedBy.clear();
    this.dataEmitted = true;
    stream.emit("data", chunk);
  }

  /** @param {any} stream */
  #end(stream) {
    this.reading = false;
    if (this.ended) return;
    const rest = this.decoder?.end();
    if (rest) {
      this.chunks.push(rest);
      this.length += this.objectMode ? 1 : rest.length;
    }
    this.ended = true;
    if (this.sync) this.announceSoon(stream);
    else this.#announce(stream);
  }

  /** @param {any} stream */
  announceSoon(stream) {
    this.needReadable = false;
    if (this.emittedReadable) return;
    this.emittedReadable = true;
    nextTick(() => this.#announce(stream));
  }

  /** @param {any} stream */
  #announce(stream) {
    if (!this.destroyed && !this.errored && (this.length > 0 || this.ended)) {
      stream.emit("readable");
      this.emittedReadable = false;
    }
    this.needReadable = !this.flowing && !this.ended && this.length <= this.highWaterMark;
    this.flow(stream);
  }

  /** @param {any} stream */
  flow(stream) {
    while (this.flowing && stream.read() !== null);
  }

  /** Reads ahead, up to the high-water mark. @param {any} stream */
  #fillSoon(stream) {
    if (this.#isFilling || !this.constructed) return;
    this.#isFilling = true;
    nextTick(() => {
      const wantsMore = () => this.length < this.highWaterMark || (this.flowing && this.length === 0);
      for (let before = -1; before !== this.length && !this.ended && !this.reading && wantsMore();) {
        before = this.length;
        stream.read(0);
      }
      this.#isFilling = false;
    });
  }

  /** How much a read of `size` gets now. @param {number | undefined} size */
  #available(size) {
    if (this.length === 0 || (size !== undefined && size <= 0)) return 0;
    if (this.objectMode) return 1;
    if (size === undefined) return this.flowing ? this.chunks.first.length : this.length;
    return size <= this.length ? size : this.ended ? this.length : 0;
  }

  /** @param {number} count */
  #take(count) {
    this.length -= count;
    if (this.objectMode || this.chunks.first.length === count) return this.chunks.shift();
    const pieces = [];
    for (let left = count; left > 0;) {
      const chunk = this.chunks.shift();
      if (chunk.length > left) this.chunks.unshift(chunk.slice(left));
      pieces.push(chunk.length > left ? chunk.slice(0, left) : chunk);
      left -= chunk.length;
    }
    return pieces.length === 1 ? pieces[0] : this.decoder ? pieces.join("") : Buffer.concat(pieces);
  }

  /** @type {(stream: any, size: number | undefined) => any} */
  read(stream, size) {
    if (size && size > this.highWaterMark) this.highWaterMark = 2 ** Math.ceil(Math.log2(size));
    if (size !== 0) this.emittedReadable = false;
    if (this.ended && this.length === 0) return (this.#finishSoon(stream), null);
    if (size === 0 && this.needReadable && (this.ended || !this.#hasRoom())) return (this.announceSoon(stream), null);

    const isLow = this.needReadable || this.length === 0 || this.length - this.#available(size) < this.highWaterMark;
    if (isLow && !this.ended && !this.reading && !this.destroyed && !this.errored && this.constructed) {
      this.reading = this.sync = true;
      if (this.length === 0) this.needReadable = true;
      try {
        stream._read(this.highWaterMark);
      } catch (error) {
        fail(stream, error);
      }
      this.sync = false;
    }

    const count = this.#available(size);
    const chunk = count > 0 ? this.#take(count) : null;
    if (count === 0 && this.length <= this.highWaterMark) this.needReadable = true;
    if (this.length === 0 && !this.ended) this.needReadable = true;
    if (this.length === 0 && this.ended && size !== count) this.#finishSoon(stream);
    if (count > 0 && !this.errorEmitted && !this.closeEmitted) this.#emitData(stream, chunk);
    return chunk;
  }

  /** @param {any} stream */
  #finishSoon(stream) {
    if (this.endEmitted) return;
    nextTick(() => {
      // Something may have been put back meanwhile.
      if (this.errored || this.closeEmitted || this.endEmitted || this.length > 0) return;
      this.endEmitted = true;
      stream.emit("end");
      if (stream.writable && stream.allowHalfOpen === false) nextTick(() => stream.writable && stream.end());
      else destroyIfDone(stream);
    });
  }
}

module.exports = { ReadableState };
