// `Request`.

const { checkSignal, invalidValue } = require("../../internal/errors.js");
const { AbortController, onAbort } = require("../abort.js");
const { INTERNAL, defineInterface, needArguments } = require("../interface.js");
const { URL } = require("../url.js");
const { Body, Message, bodyOf, toBody } = require("./body.js");
const { Headers, TOKEN } = require("./headers.js");

/** The options that a request only has to remember, with their defaults. */
const OPTIONS = {
  destination: "",
  referrer: "about:client",
  referrerPolicy: "",
  mode: "cors",
  credentials: "same-origin",
  cache: "default",
  redirect: "follow",
  integrity: "",
  keepalive: false,
  isReloadNavigation: false,
  isHistoryNavigation: false,
};

/** @param {unknown} input */
function toUrl(input) {
  let url;
  try {
    url = new URL(input);
  } catch (cause) {
    throw new TypeError(`Failed to parse URL from ${input}`, { cause });
  }
  if (url.username || url.password)
    throw new TypeError("Request cannot be constructed from a URL that includes credentials");
  return url.href;
}

/** @param {string} method */
function toMethod(method) {
  if (!TOKEN.test(method)) throw new TypeError(`'${method}' is not a valid HTTP method.`);
  if (/^(?:connect|trace|track)$/i.test(method)) throw new TypeError(`'${method}' HTTP method is unsupported.`);
  return /^(?:delete|get|head|options|post|put)$/i.test(method) ? method.toUpperCase() : method;
}

/** @type {(request: Request) => any} The signal that it was given, if any. */
let signalOf;

class Request extends Message {
  #url;
  #method;
  /** @type {Record<string, unknown>} */
  #options;
  /** @type {any} */
  #givenSignal;
  /** @type {InstanceType<typeof AbortController> | undefined} Made on demand, since a lasting signal holds on to it. */
  #follower;

  /** @param {unknown} input @param {any} [given] */
  constructor(input, given) {
    needArguments(arguments, "input");
    const init = given ?? {};
    /** @type {Request | undefined} */
    const original = input instanceof Request ? input : undefined;
    /** @type {string} */
    const url = original ? original.#url : toUrl(input);
    const method = toMethod(`${init.method ?? original?.method ?? "GET"}`);
    const headers = new Headers(init.headers ?? original?.headers);
    const inherited = original && bodyOf(original);
    if ((init.body ?? inherited ?? null) !== null && (method === "GET" || method === "HEAD")) {
      throw new TypeError("Request with GET/HEAD method cannot have body.");
    }
    if (![undefined, "follow", "manual", "error"].includes(init.redirect))
      throw invalidValue("init.redirect", init.redirect);
    checkSignal(init.signal ?? undefined, "init.signal");
    const body = init.body == null ? null : toBody(init.body, headers);
    super(headers, body ?? init[INTERNAL] ?? (inherited ? new Body(inherited.take()) : null));
    this.#url = url;
    this.#method = method;
    const defaults = Object.entries(original ? original.#options : OPTIONS);
    this.#options = Object.fromEntries(defaults.map(([name, value]) => [name, init[name] ?? value]));
    this.#givenSignal = init.signal === undefined && original ? signalOf(original) : init.signal;
  }

  get method() {
    return this.#method;
  }
  get url() {
    return this.#url;
  }
  get duplex() {
    return "half";
  }

  get signal() {
    if (!this.#follower) {
      const follower = (this.#follower = new AbortController());
      onAbort(this.#givenSignal, (reason) => follower.abort(reason));
    }
    return this.#follower.signal;
  }

  /** @returns {Request} */
  clone() {
    return new Request(this, { [INTERNAL]: bodyOf(this)?.clone() });
  }

  static {
    signalOf = (request) => request.#givenSignal;
    for (const name of Object.keys(OPTIONS)) {
      Object.defineProperty(this.prototype, name, {
        /** @this {Request} */
        get() {
          return this.#options[name];
        },
        configurable: true,
      });
    }
  }
}

defineInterface(Request, ["method", "url", "headers", ...Object.keys(OPTIONS), "signal"]);

module.exports = { Request, signalOf };
