// Readable byte streams, whose readers may bring their own buffers.

const { className } = require("cellkeep:native");
const { invalidType } = require("../../internal/errors.js");
const { INTERNAL, defineInterface, needInternal, viewBytes } = require("../interface.js");
const { invalidState, invalidValue } = require("./common.js");
const { Queue } = require("./queue.js");
const { Source, controllerClass } = require("./source.js");

/**
 * A view of the same bytes, whose buffer has been taken from its owner.
 * @param {any} view
 * @param {string} name
 */
function takeOver(view, name) {
  if (!ArrayBuffer.isView(view)) throw invalidType(name, "an instance of Buffer, TypedArray, or DataView", view);
  const { buffer, byteOffset, byteLength } = /** @type {ArrayBufferView<ArrayBuffer>} */ (view);
  if (buffer.byteLength === 0) throw invalidState(`${name} ArrayBuffer is zero-length or detached`);
  return new Uint8Array(buffer.transfer(), byteOffset, byteLength);
}

/** A buffer that a read waits to have filled. */
class Target {
  filled = 0;
  /** Its reader has let go, so what the source writes into it joins the queue. */
  isAbandoned = false;

  /** @param {Uint8Array} bytes @param {any} View */
  constructor(bytes, View = Uint8Array, leastElements = 1) {
    this.bytes = bytes;
    // These outlast the buffer, which the source may transfer.
    this.byteOffset = bytes.byteOffset;
    this.byteLength = bytes.length;
    this.View = View;
    this.elementSize = View.BYTES_PER_ELEMENT ?? 1;
    this.leastBytes = leastElements * this.elementSize;
  }

  /** The whole elements that it holds. */
  toView() {
    const { buffer, byteOffset } = takeOver(this.bytes, "view");
    return new this.View(buffer, byteOffset, Math.floor(this.filled / this.elementSize));
  }
}

class ByteSource extends Source {
  #targets = new Queue();
  /** @type {ReadableStreamBYOBRequest | undefined} */
  #request;
  /** Whether the waiting reads have brought their own buffers. */
  #isByob = false;
  /** @type {number | undefined} */
  autoAllocatedBytes;

  start() {
    super.start(new ReadableByteStreamController(INTERNAL, this));
  }

  get request() {
    const target = this.#targets.first;
    if (!target) return null;
    return (this.#request ??= new ReadableStreamBYOBRequest(INTERNAL, this, target.bytes.subarray(target.filled)));
  }

  /** @param {ReadableStreamBYOBRequest} request */
  isCurrent(request) {
    return this.#request === request;
  }

  /** @param {unknown} chunk */
  enqueue(chunk) {
    this.needOpen();
    if (viewBytes(chunk, "chunk").length === 0) throw invalidState("chunk ArrayBuffer is zero-length or detached");
    const bytes = takeOver(chunk, "chunk");
    this.#request = undefined;
    this.#requeueAbandoned();
    this.#keep(bytes);
    this.#serve();
  }

  /** @param {import("./source.js").Read} read */
  wait(read) {
    this.#isByob = false;
    if (this.autoAllocatedBytes) this.#targets.push(new Target(new Uint8Array(this.autoAllocatedBytes)));
    super.wait(read);
  }

  /** @param {ArrayBufferView} view @param {number} leastElements @param {import("./source.js").Read} read */
  readInto(view, leastElements, read) {
    this.isDisturbed = true;
    if (this.state === "errored") return read.reject(this.error);
    const View = /** @type {any} */ (globalThis)[String(className(view))];
    const target = new Target(takeOver(view, "view"), View, leastElements);
    if (this.state === "closed") return read.resolve({ value: target.toView(), done: true });
    this.#isByob = true;
    this.#targets.push(target);
    this.reads.push(read);
    this.#serve();
  }

  /** The source has written that many bytes into the first target. @param {number} count @param {Uint8Array} [moved] */
  respond(count, moved) {
    const target = this.#targets.first;
    if (!(this.state === "closed" ? count === 0 : count > 0)) {
      throw invalidValue(`The argument 'bytesWritten' is invalid. Received ${count}`);
    }
    const { byteOffset, byteLength } = target;
    if (target.filled + count > byteLength)
      throw invalidValue("More bytes were written than the view holds", RangeError);
    if (moved && moved.byteOffset !== byteOffset + target.filled) {
      throw invalidValue("The view must start where the request's view does", RangeError);
    }
    target.bytes = moved ? new Uint8Array(moved.buffer, byteOffset, byteLength) : takeOver(target.bytes, "view");
    target.filled += count;
    this.#request = undefined;
    if (this.state === "closed") return this.#endTargets();
    this.#requeueAbandoned();
    if (target === this.#targets.first && target.filled >= target.leastBytes) {
      this.#keep(target.bytes.slice(target.filled - (target.filled % target.elementSize), target.filled));
      this.#commit(false);
    }
    this.#serve();
  }

  /** @param {Uint8Array} bytes */
  #keep(bytes) {
    if (bytes.length > 0) this.chunks.push(bytes, bytes.length);
  }

  #requeueAbandoned() {
    if (!this.#targets.first?.isAbandoned) return;
    const { bytes, filled } = this.#targets.shift();
    this.#keep(bytes.slice(0, filled));
  }

  /** Answers as many reads as the queue allows. */
  #serve() {
    while (this.reads.length > 0 && this.chunks.length > 0) {
      this.#request = undefined;
      if (!this.#isByob) {
        if (this.#targets.length > 0) this.#targets.shift();
        this.reads.shift().resolve({ value: this.chunks.shift(), done: false });
      } else if (this.#fill(this.#targets.first)) {
        this.#commit(false);
      }
    }
    if (this.state === "readable") this.afterTaking();
  }

  /** Moves queued bytes into it, and says whether it has enough. @param {Target} target */
  #fill(target) {
    const most = Math.min(target.bytes.length, target.filled + this.chunks.size);
    const whole = most - (most % target.elementSize);
    const goal = whole >= target.leastBytes ? whole : most;
    while (target.filled < goal) {
      const chunk = this.chunks.first;
      const count = Math.min(chunk.length, goal - target.filled);
      target.bytes.set(chunk.subarray(0, count), target.filled);
      target.filled += count;
      if (count === chunk.length) this.chunks.shift();
      else this.chunks.shrinkFirst(chunk.subarray(count), chunk.length - count);
    }
    return target.filled >= target.leastBytes;
  }

  /** @param {boolean} done */
  #commit(done) {
    const value = this.#targets.shift().toView();
    this.reads.shift().resolve({ value, done });
  }

  end() {
    const { filled = 0, elementSize = 1 } = this.#targets.first ?? {};
    if (filled % elementSize === 0) super.end();
    else this.fail(invalidState("The stream ended inside an element of the view"));
  }

  endReads() {
    // A source that has taken the request still holds its buffer, until it calls `respond(0)`.
    if (!this.#isByob || this.#targets.length === 0) super.endReads();
    else if (!this.#request) this.#endTargets();
  }

  #endTargets() {
    if (this.#targets.first?.isAbandoned) this.#targets.shift();
    while (this.reads.length > 0) this.#commit(true);
    this.#targets.drain();
  }

  discard() {
    super.discard();
    this.#targets.drain();
    this.#request = undefined;
  }

  release() {
    const [first] = this.#targets.drain();
    if (first) this.#targets.push(Object.assign(first, { isAbandoned: true }));
    super.release();
  }
}

const ReadableByteStreamController = controllerClass("ReadableByteStreamController", true);

class ReadableStreamBYOBRequest {
  #source;
  #view;

  /** @param {unknown} key @param {ByteSource} source @param {Uint8Array} view */
  constructor(key, source, view) {
    needInternal(key);
    this.#source = source;
    this.#view = view;
  }

  get view() {
    return this.#source.isCurrent(this) ? this.#view : null;
  }

  #current() {
    if (!this.#source.isCurrent(this)) throw invalidState("This BYOB request has been invalidated");
    return this.#source;
  }

  /** @param {number} bytesWritten */
  respond(bytesWritten) {
    this.#current().respond(bytesWritten);
  }

  /** @param {ArrayBufferView} view */
  respondWithNewView(view) {
    this.#current().respond(view.byteLength, takeOver(view, "view"));
  }
}

defineInterface(ReadableStreamBYOBRequest, ["view"]);

module.exports = { ByteSource, ReadableByteStreamController, ReadableStreamBYOBRequest };
