// One request and its response, over the ops of `src/web/http`.

const ops = require("cellkeep:ops");
const { chosen, settings } = require("../../internal/system/caller.js");
const { onAbort } = require("../abort.js");
const { Body, toChunk } = require("./body.js");

const open = ops.op("http.open");
const upload = ops.asyncOp("http.upload");
const startHead = ops.op("http.head");
const startArrival = ops.op("http.arrival");
/** @type {(id: number) => { bytes: Uint8Array, isLast: boolean }} */
const take = ops.op("http.take");

/** How much of a body is read into the heap before anyone asks for it. */
const READ_AHEAD_BYTES = 1 << 20;

/** Closes the connection of a body that no script can read any more. Closing it twice does no harm. */
const abandoned = new FinalizationRegistry(ops.close);

/**
 * An error that was lost with its guest stays as it is: the notice has named it, and the request may have had its effect.
 * @type {(message: string, cause: any) => Error}
 */
const networkError = (message, cause) => (cause?.code === ops.LOST ? cause : new TypeError(message, { cause }));

class Exchange {
  /** @type {number} */
  #id;
  /** The operation that waits for the head, or for more of the body. */
  #wait = 0;
  /** @type {(error: unknown) => void} Fails the head until that has come, and then the body. */
  #report = () => {};
  #stopListening = () => {};
  /** @type {any} The reader of a request body that is still being sent. */
  #uploading;

  /**
   * @param {{ url: string, method: string, headers: string[][], isVerbatim?: boolean }} request
   * @param {Uint8Array | import("./body.js").Stream | undefined} content
   * @param {object} [variables] What this request sees over its cell's environment.
   */
  constructor(request, content, variables) {
    const [body, stream] = content instanceof Uint8Array ? [content] : [undefined, content];
    const caller = { settings: { ...Object.fromEntries(settings), ...variables }, directory: chosen.directory };
    try {
      this.#id = open({ ...request, ...caller, body, isStreamed: stream !== undefined });
    } catch (cause) {
      throw networkError("fetch failed", cause);
    }
    this.#uploading = stream?.getReader();
  }

  /**
   * @param {any} signal It ends the exchange, until the whole body has arrived.
   * @returns {Promise<{ status: number, statusText: string, headers: string[][] }>}
   */
  head(signal) {
    return new Promise((resolve, reject) => {
      this.#report = reject;
      this.#waitFor(startHead, "fetch failed", resolve);
      this.#stopListening = onAbort(signal, (reason) => this.#fail(reason));
      if (this.#uploading)
        this.#send(this.#uploading).catch((cause) => this.#fail(networkError("fetch failed", cause)));
    });
  }

  body() {
    /** @type {Uint8Array} */
    let first = new Uint8Array();
    try {
      const { bytes, isLast } = take(this.#id);
      if (isLast) return (this.close(), new Body(bytes));
      first = bytes;
    } catch {
      // The stream meets the same failure at its first pull.
    }
    const source = {
      type: "bytes",
      /** @param {any} controller */
      start: (controller) => {
        this.#report = (error) => controller.error(error);
        abandoned.register(this, this.#id);
        if (first.length > 0) controller.enqueue(first);
      },
      pull: (/** @type {any} */ controller) =>
        this.#waitFor(startArrival, "terminated", () => this.#deliver(controller)),
      cancel: () => this.close(),
    };
    const { ReadableStream } = require("../streams/readable.js");
    return new Body(new ReadableStream(source, { highWaterMark: READ_AHEAD_BYTES }));
  }

  /** @param {unknown} [reason] */
  close(reason) {
    ops.close(this.#wait);
    ops.close(this.#id);
    this.#stopListening();
    this.#uploading?.cancel(reason).catch(() => {});
  }

  /** @param {unknown} error */
  #fail(error) {
    this.close(error);
    this.#report(error);
  }

  /**
   * Starts a wait in place of any earlier one, so that it belongs to the cell that now wants it.
   * @param {(id: number) => number} start
   * @param {string} failure The message if it fails.
   * @param {(value: any) => void} proceed
   */
  #waitFor(start, failure, proceed) {
    const fail = (/** @type {unknown} */ cause) => this.#fail(networkError(failure, cause));
    /** @param {() => void} step */
    const guarded = (step) => {
      ops.close(this.#wait);
      try {
        step();
      } catch (cause) {
        fail(cause);
      }
    };
    guarded(() => {
      this.#wait = start(this.#id);
      ops.waitOn(this.#wait, (succeeded, value) => (succeeded ? guarded(() => proceed(value)) : fail(value)), fail);
    });
  }

  /** @param {any} controller */
  #deliver(controller) {
    const { bytes, isLast } = take(this.#id);
    if (bytes.length > 0) controller.enqueue(bytes);
    if (!isLast) return;
    controller.close();
    this.close();
  }

  /** @param {any} reader */
  async #send(reader) {
    for (let isWanted = true; isWanted;) {
      const { value, done } = await reader.read();
      // If the exchange has ended, whatever waits on it has heard why.
      isWanted = (await upload(this.#id, done ? null : toChunk(value)).catch(() => false)) && !done;
    }
  }
}

module.exports = { Exchange, networkError };
