// `http.IncomingMessage`, as a client gets it.

const { Readable } = /** @type {any} */ (require("../../node/stream.js"));
const { toBuffer } = require("../system/arguments.js");
const { codedError } = require("../errors.js");

/** Of these, a repeated one is dropped. */
const SINGLE = /^(?:age|content-(?:length|type)|etag|expires|last-modified|location|retry-after|server)$/;

/** @param {string} message */
const reset = (message) => codedError(Error, "ECONNRESET", message);

/** @type {(name: string, values: string[]) => string | string[]} */
const merge = (name, values) => (name === "set-cookie" ? values : SINGLE.test(name) ? values[0] : values.join(", "));

class IncomingMessage extends Readable {
  /** @type {any} */
  #reader;
  httpVersion = "1.1";
  httpVersionMajor = 1;
  httpVersionMinor = 1;
  aborted = false;
  complete = false;
  method = null;
  url = "";
  trailers = {};

  /** @param {any} [socket] */
  constructor(socket) {
    super();
    this.socket = this.connection = socket;
  }

  /**
   * @param {any} request
   * @param {{ status: number, statusText: string, headers: string[][] }} head
   * @param {any} content All the bytes, or a web stream of them.
   */
  static of(request, { status, statusText, headers }, content) {
    const distinct = Array.from(
      Map.groupBy(headers, ([name]) => name),
      ([name, pairs]) => /** @type {const} */ ([name, pairs.map(([, value]) => value)]),
    );
    const message = Object.assign(new IncomingMessage(request.socket), {
      req: request,
      statusCode: status,
      statusMessage: statusText,
      headers: Object.fromEntries(distinct.map(([name, values]) => [name, merge(name, values)])),
      headersDistinct: Object.fromEntries(distinct),
      rawHeaders: headers.flat(),
    });
    if (content instanceof Uint8Array) message.#finish(content);
    else message.#reader = content.getReader();
    return message;
  }

  /** @param {Uint8Array} [last] */
  #finish(last) {
    this.complete = true;
    this.socket.setTimeout(0);
    if (last?.length) this.push(toBuffer(last));
    this.push(null);
  }

  _read() {
    this.#reader?.read().then(
      (/** @type {IteratorResult<Uint8Array>} */ { value, done }) => {
        this.socket.touch();
        if (!this.destroyed) return done ? this.#finish() : this.push(toBuffer(value));
      },
      () => this.destroy(reset("aborted")),
    );
  }

  /** @type {(error: unknown, callback: (error?: unknown) => void) => void} */
  _destroy(error, callback) {
    if (!this.complete) this.emit("aborted", (this.aborted = true));
    // As in Node, a response's failure is no error unless someone listens for it.
    callback(this.listenerCount("error") > 0 ? error : null);
  }

  /** @type {(ms: number, callback?: () => void) => this} */
  setTimeout(ms, callback) {
    this.socket.setTimeout(ms, callback);
    return this;
  }
}

module.exports = { IncomingMessage, reset };
