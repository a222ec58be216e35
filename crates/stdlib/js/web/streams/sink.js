// The state of a writable stream, which hands its chunks to the underlying sink one at a time.

const { AbortController } = require("../abort.js");
const { Status, attempt, invalidState } = require("./common.js");
const { Queue } = require("./queue.js");

/**
 * @typedef {PromiseWithResolvers<void>} Request
 * @typedef {Record<"ready" | "closed", InstanceType<typeof Status>>} Lock
 */

class Sink {
  /** @type {"writable" | "erroring" | "errored" | "closed"} */
  state = "writable";
  /** @type {unknown} */
  error;
  /** @type {Lock | undefined} The promises of the writer that has locked it. */
  lock;
  aborter = new AbortController();
  /** Each has a `chunk`, and is a `Request`. The one being written stays first. */
  #writes = new Queue();
  /** @type {Request | undefined} */
  #close;
  /** @type {(Request & { reason: unknown, wasErroring: boolean }) | undefined} */
  #abort;
  /** Whether `start`, `write` or `close` is running. */
  #isBusy = true;
  /** @type {unknown} */
  #controller;
  #methods;
  #strategy;

  /**
   * @param {Record<string, Function>} methods
   * @param {import("./queue.js").Strategy} strategy
   */
  constructor(methods, strategy) {
    this.#methods = methods;
    this.#strategy = strategy;
  }

  /** @param {unknown} controller */
  start(controller) {
    this.#controller = controller;
    this.#follow(Promise.resolve(this.#methods.start(controller)), () => {});
  }

  get isClosing() {
    return this.#close !== undefined;
  }

  get hasFailed() {
    return this.state === "erroring" || this.state === "errored";
  }

  get #hasEnded() {
    return this.state === "closed" || this.state === "errored";
  }

  get desiredSize() {
    if (this.hasFailed) return null;
    return this.state === "closed" ? 0 : this.#strategy.highWaterMark - this.#writes.size;
  }

  acquire() {
    if (this.lock) throw invalidState("WritableStream is locked");
    const lock = (this.lock = { ready: new Status(), closed: new Status() });
    this.#updateReady();
    if (this.state === "closed") lock.closed.resolve();
    if (this.state === "errored") lock.closed.reject(this.error);
    return lock;
  }

  release() {
    const error = invalidState("Writer has been released");
    this.lock?.ready.reject(error);
    this.lock?.closed.reject(error);
    this.lock = undefined;
  }

  #updateReady() {
    if (this.hasFailed) this.lock?.ready.reject(this.error);
    else if (this.isClosing || Number(this.desiredSize) > 0) this.lock?.ready.resolve();
    else this.lock?.ready.renew();
  }

  /** @param {unknown} chunk @returns {Promise<void>} */
  write(chunk) {
    if (this.state !== "errored" && this.isClosing) return Promise.reject(invalidState("WritableStream is closed"));
    /** @type {Request} */
    const request = Promise.withResolvers();
    try {
      if (!this.hasFailed) this.#writes.push({ ...request, chunk }, this.#strategy.size(chunk));
    } catch (error) {
      this.fail(error);
    }
    if (this.hasFailed) return Promise.reject(this.error);
    this.#updateReady();
    this.#advance();
    return request.promise;
  }

  /** @returns {Promise<void>} */
  close() {
    if (this.#hasEnded || this.isClosing) return Promise.reject(invalidState("WritableStream is closed"));
    this.#close = Promise.withResolvers();
    if (!this.hasFailed) this.#updateReady();
    this.#advance();
    return this.#close.promise;
  }

  /** @param {unknown} [reason] @returns {Promise<void>} */
  abort(reason) {
    if (!this.#hasEnded) this.aborter.abort(reason);
    // A listener of the signal may have ended it.
    if (this.#hasEnded) return Promise.resolve();
    const { promise } = (this.#abort ??= { ...Promise.withResolvers(), reason, wasErroring: this.hasFailed });
    this.fail(reason);
    return promise;
  }

  /** @param {unknown} error */
  fail(error) {
    if (this.state !== "writable") return;
    this.state = "erroring";
    this.error = error;
    this.#updateReady();
    this.#advance();
  }

  #advance() {
    if (this.#isBusy || this.#hasEnded) return;
    if (this.state === "erroring") return this.#finishFailing();
    const write = this.#writes.first;
    if (write) {
      this.#isBusy = true;
      const written = () => {
        this.#writes.shift().resolve();
        if (!this.hasFailed) this.#updateReady();
      };
      this.#follow(
        attempt(() => this.#methods.write(write.chunk, this.#controller)),
        written,
        write.reject,
      );
    } else if (this.#close) {
      this.#isBusy = true;
      /** @param {unknown} error */
      const refused = (error) => {
        this.#close?.reject(error);
        this.#abort?.reject(error);
        this.#abort = undefined;
      };
      this.#follow(
        attempt(() => this.#methods.close()),
        () => this.#finishClosing(),
        refused,
      );
    }
  }

  /** @type {(work: Promise<unknown>, succeeded: () => void, failed?: (error: unknown) => void) => void} */
  #follow(work, succeeded, failed) {
    const goOn = () => {
      this.#isBusy = false;
      this.#advance();
    };
    work.then(
      () => (succeeded(), goOn()),
      (error) => (failed?.(error), this.fail(error), goOn()),
    );
  }

  #finishClosing() {
    this.state = "closed";
    this.error = undefined;
    this.#close?.resolve();
    this.#abort?.resolve();
    this.lock?.closed.resolve();
  }

  #finishFailing() {
    this.state = "errored";
    for (const write of this.#writes.drain()) write.reject(this.error);
    const finish = () => {
      this.#close?.reject(this.error);
      this.lock?.closed.reject(this.error);
    };
    const abort = this.#abort;
    if (abort && !abort.wasErroring) {
      attempt(() => this.#methods.abort(abort.reason))
        .then(() => abort.resolve(), abort.reject)
        .then(finish);
    } else {
      abort?.reject(this.error);
      finish();
    }
  }
}

module.exports = { Sink };
