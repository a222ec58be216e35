// `http.ClientRequest`, over the exchange that `fetch` uses. It is sent when it is ended.

const { queueMicrotask } = require("cellkeep:tasks");
const { setTimeout, clearTimeout } = require("cellkeep:timers").globals;
const { Buffer } = /** @type {any} */ (require("../../node/buffer.js"));
const EventEmitter = require("../../node/events.js");
const { Writable } = /** @type {any} */ (require("../../node/stream.js"));
const { AbortController, onAbort } = require("../../web/abort.js");
const { Exchange } = require("../../web/fetch/exchange.js");
const { abortError, codedError } = require("../errors.js");
const { IncomingMessage, reset } = require("./response.js");
const { targetOf, validateHeaderName, validateHeaderValue } = require("./target.js");

/** What packages use of a request's socket, which is its idle timer. The connection itself is in Rust. */
class Socket extends EventEmitter {
  #request;
  /** @type {any} */
  #timer;

  /** @param {ClientRequest} request */
  constructor(request) {
    super();
    this.#request = request;
    this.on("timeout", () => request.emit("timeout"));
  }

  /** @type {(ms: number, callback?: () => void) => this} */
  setTimeout(ms, callback) {
    clearTimeout(this.#timer);
    const isWanted = ms > 0 && !this.#request.destroyed && !this.#request.res?.complete;
    this.#timer = isWanted ? setTimeout(() => this.emit("timeout"), ms).unref() : undefined;
    return callback ? this.once("timeout", callback) : this;
  }

  touch() {
    this.#timer?.refresh();
  }

  /** @param {unknown} [error] */
  destroy(error) {
    this.#request.destroy(error);
    return this;
  }

  setKeepAlive = () => this;
  setNoDelay = () => this;
  ref = () => this;
  unref = () => this;
}

class ClientRequest extends Writable {
  #url;
  #variables = {};
  #aborter = new AbortController();
  /** @type {Uint8Array[]} */
  #chunks = [];
  /** @type {Map<string, [string, unknown]>} By their names in lower case. */
  #headers = new Map();
  aborted = false;
  headersSent = false;
  /** @type {any} */
  res = null;
  socket = new Socket(this);

  /**
   * @param {unknown} [input]
   * @param {unknown} [given]
   * @param {unknown} [callback]
   * @param {"http" | "https"} [moduleName]
   */
  constructor(input, given, callback, moduleName = "http") {
    super({ autoDestroy: false });
    const args = [input, given, callback];
    const onResponse = args.find((argument) => typeof argument === "function");
    const { options, url, ...shown } = targetOf(
      moduleName,
      args.filter((argument) => argument !== onResponse),
    );
    const { agent, auth, headers, rejectUnauthorized, signal, timeout } = options;
    Object.assign(this, shown, { agent, protocol: `${moduleName}:` });
    this.#url = url;
    const verifies = agent?.options?.rejectUnauthorized ?? rejectUnauthorized;
    if (verifies !== undefined) this.#variables = { NODE_TLS_REJECT_UNAUTHORIZED: verifies === false ? "0" : "1" };
    if (onResponse) this.once("response", onResponse);
    if (auth) this.setHeader("Authorization", `Basic ${Buffer.from(auth).toString("base64")}`);
    const list = Array.isArray(headers) ? headers.flat() : [];
    for (let at = 0; at < list.length; at += 2) this.appendHeader(list[at], list[at + 1]);
    if (!Array.isArray(headers)) for (const [name, value] of Object.entries(headers ?? {})) this.setHeader(name, value);
    this.setTimeout(timeout ?? agent?.options?.timeout ?? 0);
    // `addAbortSignal` would stop listening at `end()`, which is where the waiting starts.
    if (signal)
      this.once(
        "close",
        onAbort(signal, () => this.destroy(abortError(signal))),
      );
    queueMicrotask(() => {
      if (this.destroyed) return;
      this.emit("socket", this.socket);
      // The server hears nothing before `end()`, so a caller that waited for its word would wait for ever.
      if (/100-continue/i.test(`${this.getHeader("expect")}`)) this.emit("continue");
    });
  }

  /** @type {(name: string, value: unknown) => this} */
  setHeader(name, value) {
    if (this.headersSent)
      throw codedError(Error, "ERR_HTTP_HEADERS_SENT", "Cannot set headers after they are sent to the client");
    validateHeaderName(name);
    validateHeaderValue(name, value);
    this.#headers.set(name.toLowerCase(), [name, value]);
    return this;
  }

  /** @type {(name: string, value: unknown) => this} */
  appendHeader(name, value) {
    return this.setHeader(name, this.hasHeader(name) ? [this.getHeader(name), value].flat() : value);
  }
  /** @param {string} name */
  getHeader(name) {
    return this.#headers.get(name.toLowerCase())?.[1];
  }
  /** @param {string} name */
  hasHeader(name) {
    return this.#headers.has(name.toLowerCase());
  }
  /** @param {string} name */
  removeHeader(name) {
    this.#headers.delete(name.toLowerCase());
  }
  getHeaderNames() {
    return [...this.#headers.keys()];
  }
  getHeaders() {
    return Object.fromEntries(this.getHeaderNames().map((name) => [name, this.getHeader(name)]));
  }

  /** @type {(ms: number, callback?: () => void) => this} */
  setTimeout(ms, callback) {
    this.socket.setTimeout(ms);
    return callback ? this.once("timeout", callback) : this;
  }

  abort() {
    if (!this.aborted) queueMicrotask(() => this.emit("abort"));
    this.aborted = true;
    this.destroy();
  }

  // These tune a connection that the request does not hold.
  flushHeaders() {}
  setNoDelay() {}
  setSocketKeepAlive() {}

  /** @type {(chunk: Uint8Array, encoding: unknown, callback: () => void) => void} */
  _write(chunk, _, callback) {
    // A copy, since the caller may use its buffer again.
    this.#chunks.push(Buffer.from(chunk));
    this.socket.touch();
    callback();
  }

  /** @param {() => void} callback */
  _final(callback) {
    this.#send().then(
      // Outside the promise, so that a listener's exception is not taken for the request's failure.
      (response) => queueMicrotask(() => this.destroyed || this.emit("response", response) || response.resume()),
      (failure) => {
        const error = failure.cause ?? failure;
        this.destroy(error.code === "UND_ERR_SOCKET" ? reset("socket hang up") : error);
      },
    );
    callback();
  }

  async #send() {
    const body = Buffer.concat(this.#chunks.splice(0));
    this.removeHeader("transfer-encoding");
    if (body.length > 0 || this.hasHeader("content-length") || /^(?:POST|PUT|PATCH)$/.test(this.method))
      this.setHeader("Content-Length", body.length);
    this.headersSent = true;
    const headers = [...this.#headers].flatMap(([name, [, value]]) => {
      const values = [value].flat().map(String);
      return name === "cookie" ? [[name, values.join("; ")]] : values.map((one) => [name, one]);
    });
    const request = { url: this.#url, method: this.method, headers, isVerbatim: true };
    const exchange = new Exchange(request, body.length > 0 ? body : undefined, this.#variables);
    const head = await exchange.head(this.#aborter.signal);
    this.socket.touch();
    this.res = IncomingMessage.of(this, head, exchange.body().take());
    return this.res.once("close", () => this.destroy());
  }

  /** @type {(error: unknown, callback: (error?: unknown) => void) => void} */
  _destroy(error, callback) {
    this.socket.setTimeout(0);
    this.#aborter.abort();
    callback(error ?? (this.res ? null : reset("socket hang up")));
    // Second, so that the cause is heard before the response's bare reset.
    this.res?.destroy(this.res.complete ? undefined : reset("aborted"));
  }
}

module.exports = { ClientRequest };
