// `Response`.

const { INTERNAL, defineInterface } = require("../interface.js");
const { URL } = require("../url.js");
const { Message, bodyOf, toBody } = require("./body.js");
const { Headers, cloneHeaders, freeze } = require("./headers.js");

const STATUSES_WITHOUT_BODY = new Set([101, 204, 205, 304]);
const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);

/**
 * @typedef {object} Parts
 * @property {InstanceType<typeof Headers>} headers
 * @property {InstanceType<typeof import("./body.js").Body> | null} body
 * @property {number} status
 * @property {string} [statusText]
 * @property {string} [type]
 * @property {string} [url]
 * @property {boolean} [redirected]
 */

/** @param {unknown} content @param {any} init @returns {Parts} */
function toParts(content, init) {
  const [status, statusText] = [Math.trunc(init?.status ?? 200), `${init?.statusText ?? ""}`];
  if (!(status >= 200 && status <= 599))
    throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
  if (/[^\t -~\x80-\xff]/.test(statusText)) throw new TypeError("Invalid statusText");
  if (content != null && STATUSES_WITHOUT_BODY.has(status)) {
    throw new TypeError(`Response constructor: Invalid response status code ${status}`);
  }
  const headers = new Headers(init?.headers);
  return { headers, body: content == null ? null : toBody(content, headers), status, statusText };
}

class Response extends Message {
  #parts;

  /** @param {unknown} [content] @param {any} [init] */
  constructor(content, init) {
    /** @type {Parts} */
    const parts = content === INTERNAL ? init : toParts(content, init);
    super(parts.headers, parts.body);
    this.#parts = parts;
  }

  static error() {
    return responseOf({ headers: freeze(new Headers()), body: null, status: 0, type: "error" });
  }

  /** @param {unknown} data @param {any} [init] */
  static json(data, init) {
    const text = JSON.stringify(data);
    if (text === undefined) throw new TypeError("Value is not JSON serializable");
    const headers = new Headers(init?.headers);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    return new Response(text, { status: init?.status, statusText: init?.statusText, headers });
  }

  /** @param {unknown} url */
  static redirect(url, status = 302) {
    if (!REDIRECT_STATUSES.has(status)) throw new RangeError(`Invalid status code ${status}`);
    return responseOf({ headers: freeze(new Headers({ location: new URL(url) })), body: null, status });
  }

  get type() {
    return this.#parts.type ?? "default";
  }
  get url() {
    return this.#parts.url ?? "";
  }
  get redirected() {
    return this.#parts.redirected ?? false;
  }
  get status() {
    return this.#parts.status;
  }
  get ok() {
    return this.#parts.status >= 200 && this.#parts.status < 300;
  }
  get statusText() {
    return this.#parts.statusText ?? "";
  }

  clone() {
    return responseOf({ ...this.#parts, headers: cloneHeaders(this.headers), body: bodyOf(this)?.clone() ?? null });
  }
}

defineInterface(Response, ["status", "statusText", "headers", "body", "bodyUsed", "ok", "redirected", "type", "url"]);

/** @type {(parts: Parts) => Response} */
const responseOf = (parts) => new Response(INTERNAL, parts);

module.exports = { REDIRECT_STATUSES, Response, STATUSES_WITHOUT_BODY, responseOf };
