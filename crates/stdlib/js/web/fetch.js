// `fetch`, and its classes.

const { decodeUtf8 } = require("./encoding.js");
const { Body, bodyOf } = require("./fetch/body.js");
const { Exchange, networkError } = require("./fetch/exchange.js");
const { Headers, freeze } = require("./fetch/headers.js");
const { Request, signalOf } = require("./fetch/request.js");
const { REDIRECT_STATUSES, Response, STATUSES_WITHOUT_BODY, responseOf } = require("./fetch/response.js");
const { URL } = require("./url.js");

const MOST_REDIRECTS = 20;
const HTTP = /^https?:/;
const DEFAULT_HEADERS = { accept: "*/*", "accept-language": "*", "sec-fetch-mode": "cors", "user-agent": "node" };
const BODY_HEADERS = ["content-encoding", "content-language", "content-length", "content-location", "content-type"];
const CREDENTIAL_HEADERS = ["authorization", "cookie", "proxy-authorization"];

/** @param {string} reason */
const failure = (reason) => networkError("fetch failed", new Error(reason));
/** @param {string} url */
const withoutFragment = (url) => url.split("#", 1)[0];

/** A request on its way, which each redirect changes. */
class Journey {
  redirects = 0;

  /** @param {any} request */
  constructor(request) {
    this.url = withoutFragment(request.url);
    this.method = request.method;
    this.referrer = `${request.referrer}`;
    this.referrerPolicy = request.referrerPolicy;
    this.content = bodyOf(request)?.take();
    const headers = (this.headers = new Headers(request.headers));
    for (const name of ["host", "transfer-encoding"]) headers.delete(name);
    const defaults = Object.entries(DEFAULT_HEADERS);
    // Part of a compressed body cannot be decompressed.
    defaults.push(["accept-encoding", headers.has("range") ? "identity" : "gzip, deflate, br"]);
    if (/^(?:no-store|reload|no-cache)$/.test(request.cache)) defaults.push(["cache-control", "no-cache"]);
    for (const [name, value] of defaults) if (!headers.has(name)) headers.set(name, value);
    if (this.content instanceof Uint8Array) headers.set("content-length", this.content.length);
    else if (!this.content && /^(?:POST|PUT|PATCH)$/.test(this.method)) headers.set("content-length", 0);
    else if (!this.content) headers.delete("content-length");
  }

  send() {
    const { url, method, content, referrer, referrerPolicy } = this;
    const headers = [.../** @type {any} */ (this.headers)];
    if (HTTP.test(referrer) && !this.headers.has("referer")) {
      const referer = require("./fetch/referrer.js").refererFor(referrer, referrerPolicy, url);
      if (referer) headers.push(["referer", referer]);
    }
    return new Exchange({ url, method, headers }, content);
  }

  /** @param {number} status @param {string} location */
  redirect(status, location) {
    // Servers write it in UTF-8, and headers are read as Latin-1.
    const next = URL.parse(decodeUtf8(Uint8Array.from(location, (character) => character.charCodeAt(0))), this.url);
    if (!next || !HTTP.test(next.href)) throw failure("the redirect does not lead to an HTTP(S) URL");
    const { username, password } = /** @type {import("./url.js").WholeURL} */ (next);
    if (username || password) throw failure("the redirect's URL includes credentials");
    if (++this.redirects > MOST_REDIRECTS) throw failure("redirect count exceeded");
    if (status === 303 ? this.method !== "HEAD" : status < 303 && this.method === "POST") {
      this.method = "GET";
      this.content = undefined;
      for (const name of BODY_HEADERS) this.headers.delete(name);
    }
    if (this.content && !(this.content instanceof Uint8Array))
      throw failure("a streamed body cannot follow a redirect");
    if (next.origin !== new URL(this.url).origin) for (const name of CREDENTIAL_HEADERS) this.headers.delete(name);
    this.url = withoutFragment(next.href);
  }
}

/** @param {string} url */
function fetchLocal(url) {
  try {
    const { bytes, type } = require("./fetch/local.js").readLocal(url);
    const headers = freeze(new Headers({ "content-type": type }));
    return responseOf({ headers, body: new Body(bytes), status: 200, statusText: "OK", type: "basic", url });
  } catch (cause) {
    throw networkError("fetch failed", cause);
  }
}

/** @param {unknown} input @param {any} [init] */
async function fetch(input, init) {
  /** @type {any} */
  const request = new Request(input, init);
  if (request.integrity) throw failure("the integrity option is not supported; hash the body with node:crypto");
  if (init?.dispatcher) throw failure("the dispatcher option is not supported; set HTTPS_PROXY or NODE_EXTRA_CA_CERTS");
  const signal = signalOf(request);
  for (const journey = new Journey(request); ;) {
    if (signal?.aborted) throw signal.reason;
    const { url, method } = journey;
    if (!HTTP.test(url)) return fetchLocal(url);
    const exchange = journey.send();
    const { status, statusText, headers: pairs } = await exchange.head(signal);
    if (signal?.aborted) throw signal.reason;
    const headers = freeze(new Headers(pairs));
    const location = REDIRECT_STATUSES.has(status) && request.redirect !== "manual" ? headers.get("location") : null;
    const hasBody = location === null && method !== "HEAD" && !STATUSES_WITHOUT_BODY.has(status);
    const body = hasBody ? exchange.body() : (exchange.close(), null);
    if (location === null) {
      return responseOf({ headers, body, status, statusText, type: "basic", url, redirected: journey.redirects > 0 });
    }
    if (request.redirect === "error") throw failure("unexpected redirect");
    journey.redirect(status, location);
  }
}

module.exports = { Headers, Request, Response, fetch };
