// The state of a readable stream, and the controller with which its underlying source feeds it.

const { INTERNAL, defineInterface, needInternal } = require("../interface.js");
const { Status, attempt, ignore, invalidState } = require("./common.js");
const { Queue } = require("./queue.js");

/**
 * @typedef {object} Read A read that waits for a chunk.
 * @property {(result: { value: any, done: boolean }) => void} resolve
 * @property {(error: unknown) => void} reject
 */

class Source {
  /** @type {"readable" | "closed" | "errored"} */
  state = "readable";
  /** @type {unknown} */
  error;
  isDisturbed = false;
  isClosing = false;
  chunks = new Queue();
  reads = new Queue();
  /** @type {InstanceType<typeof Status> | undefined} The `closed` of the reader that has locked it. */
  lock;
  /** @type {unknown} */
  #controller;
  #methods;
  /** Whether `start` or `pull` is running. */
  #isBusy = true;
  #pullsAgain = false;

  /**
   * @param {Record<string, Function>} methods
   * @param {import("./queue.js").Strategy} strategy
   */
  constructor(methods, strategy) {
    this.#methods = methods;
    this.strategy = strategy;
  }

  /** @param {unknown} controller */
  start(controller = new ReadableStreamDefaultController(INTERNAL, this)) {
    this.#controller = controller;
    this.#pullsAgain = true;
    this.#follow(Promise.resolve(this.#methods.start(controller)));
  }

  get isOpen() {
    return this.state === "readable" && !this.isClosing;
  }

  get desiredSize() {
    if (this.state === "readable") return this.strategy.highWaterMark - this.chunks.size;
    return this.state === "closed" ? 0 : null;
  }

  get wantsChunk() {
    return this.isOpen && (this.reads.length > 0 || Number(this.desiredSize) > 0);
  }

  needOpen() {
    if (!this.isOpen) throw invalidState("Controller is already closed");
  }

  pullIfNeeded() {
    if (!this.wantsChunk) return;
    this.#pullsAgain = this.#isBusy;
    if (this.#isBusy) return;
    this.#isBusy = true;
    this.#follow(attempt(() => this.#methods.pull(this.#controller)));
  }

  /** @param {Promise<unknown>} work */
  #follow(work) {
    const goOn = () => {
      this.#isBusy = false;
      if (this.#pullsAgain) this.pullIfNeeded();
    };
    work.then(goOn, (error) => this.fail(error));
  }

  /** @param {any} chunk */
  enqueue(chunk) {
    this.needOpen();
    if (this.reads.length > 0) {
      this.reads.shift().resolve({ value: chunk, done: false });
    } else {
      try {
        this.chunks.push(chunk, this.strategy.size(chunk));
      } catch (error) {
        this.fail(error);
        throw error;
      }
    }
    this.pullIfNeeded();
  }

  /** @param {Read} read */
  read(read) {
    this.isDisturbed = true;
    if (this.state === "closed") return read.resolve({ value: undefined, done: true });
    if (this.state === "errored") return read.reject(this.error);
    if (this.chunks.length === 0) return this.wait(read);
    const value = this.chunks.shift();
    this.afterTaking();
    read.resolve({ value, done: false });
  }

  /** @param {Read} read */
  wait(read) {
    this.reads.push(read);
    this.pullIfNeeded();
  }

  afterTaking() {
    if (this.isClosing && this.chunks.length === 0) this.end();
    else this.pullIfNeeded();
  }

  close() {
    this.needOpen();
    this.isClosing = true;
    this.afterTaking();
  }

  end() {
    this.state = "closed";
    this.lock?.resolve();
    this.endReads();
  }

  endReads() {
    for (const read of this.reads.drain()) read.resolve({ value: undefined, done: true });
  }

  /** @param {unknown} error */
  fail(error) {
    if (this.state !== "readable") return;
    this.state = "errored";
    this.error = error;
    this.discard();
    this.#rejectReader(error);
  }

  /** @param {unknown} [reason] @returns {Promise<void>} */
  cancel(reason) {
    this.isDisturbed = true;
    if (this.state === "closed") return Promise.resolve();
    if (this.state === "errored") return Promise.reject(this.error);
    this.discard();
    this.end();
    return attempt(() => this.#methods.cancel(reason)).then(ignore);
  }

  discard() {
    this.chunks.drain();
  }

  /** Locks it, and returns the reader's `closed`. */
  acquire() {
    if (this.lock) throw invalidState("ReadableStream is locked");
    this.lock = new Status();
    if (this.state === "closed") this.lock.resolve();
    if (this.state === "errored") this.lock.reject(this.error);
    return this.lock;
  }

  release() {
    this.#rejectReader(invalidState("Reader released"));
    this.lock = undefined;
  }

  /** @param {unknown} error */
  #rejectReader(error) {
    this.lock?.reject(error);
    for (const read of this.reads.drain()) read.reject(error);
  }

  /** @returns {Promise<{ value: any, done: boolean }>} */
  next() {
    return new Promise((resolve, reject) => this.read({ resolve, reject }));
  }
}

/** @type {(name: string, givesRequests: boolean) => new (key: unknown, source: any) => object} */
function controllerClass(name, givesRequests) {
  class Controller {
    #source;

    /** @param {unknown} key @param {any} source */
    constructor(key, source) {
      needInternal(key);
      this.#source = source;
    }

    get byobRequest() {
      return this.#source.request;
    }
    get desiredSize() {
      return this.#source.desiredSize;
    }
    close() {
      this.#source.close();
    }
    /** @param {unknown} [chunk] */
    enqueue(chunk) {
      this.#source.enqueue(chunk);
    }
    /** @param {unknown} [error] */
    error(error) {
      this.#source.fail(error);
    }
  }
  if (!givesRequests) Reflect.deleteProperty(Controller.prototype, "byobRequest");
  defineInterface(Object.defineProperty(Controller, "name", { value: name }));
  return Controller;
}

const ReadableStreamDefaultController = controllerClass("ReadableStreamDefaultController", false);

module.exports = { ReadableStreamDefaultController, Source, controllerClass };
