// `Headers`.

const { invalidType } = require("../../internal/errors.js");
const { defineInterface, definePairs, needArguments, toPairs } = require("../interface.js");

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

/** @param {unknown} name */
function toName(name) {
  if (!TOKEN.test(`${name}`)) throw new TypeError(`"${name}" is an invalid header name.`);
  return `${name}`.toLowerCase();
}

/** @param {string} name @param {unknown} given */
function toValue(name, given) {
  const value = `${given}`.replace(/^[\t\n\r ]+|(?<![\t\n\r ])[\t\n\r ]+$/g, "");
  // The message leaves the value out, since it is often a secret.
  if (/[\n\r\u0100-\uffff]/.test(value) || value.includes("\0")) {
    throw new TypeError(`The value of the "${name}" header holds a line break, a NUL or a character beyond Latin-1.`);
  }
  return value;
}

/** @type {(headers: Headers) => Headers} */
let freeze;
/** @type {(headers: Headers) => Headers} A copy, which is frozen if the original is. */
let cloneHeaders;

class Headers {
  /** @type {Map<string, string[]>} */
  #values = new Map();
  /** @type {[string, string][] | undefined} */
  #sorted;
  #isFrozen = false;

  /** @param {any} [init] */
  constructor(init = {}) {
    if (Object(init) !== init) throw invalidType("headers", "an object, or an iterable of pairs", init);
    if (#values in init) this.#values = new Map(init.#values);
    else for (const [name, value] of toPairs(init)) this.append(name, value);
  }

  /** The name to change. @param {unknown} name */
  #changing(name) {
    if (this.#isFrozen) throw new TypeError("immutable");
    this.#sorted = undefined;
    return toName(name);
  }

  /** @param {unknown} name @param {unknown} value */
  append(name, value) {
    needArguments(arguments, "name", "value");
    const key = this.#changing(name);
    this.#values.set(key, [...(this.#values.get(key) ?? []), toValue(key, value)]);
  }

  /** @param {unknown} name @param {unknown} value */
  set(name, value) {
    needArguments(arguments, "name", "value");
    const key = this.#changing(name);
    this.#values.set(key, [toValue(key, value)]);
  }

  /** @param {unknown} name */
  delete(name) {
    this.#values.delete(this.#changing(name));
  }

  /** @param {unknown} name */
  get(name) {
    const key = toName(name);
    return this.#values.get(key)?.join(key === "cookie" ? "; " : ", ") ?? null;
  }

  /** @param {unknown} name */
  has(name) {
    return this.#values.has(toName(name));
  }

  getSetCookie() {
    return [...(this.#values.get("set-cookie") ?? [])];
  }

  /** @returns {[string, string][]} */
  #sort() {
    return [...this.#values.keys()].sort().flatMap((name) => {
      const values = name === "set-cookie" ? this.getSetCookie() : [String(this.get(name))];
      return values.map((value) => /** @type {[string, string]} */ ([name, value]));
    });
  }

  static {
    freeze = (headers) => ((headers.#isFrozen = true), headers);
    cloneHeaders = (headers) => (headers.#isFrozen ? freeze(new Headers(headers)) : new Headers(headers));
    definePairs(this, (self) => (self.#sorted ??= self.#sort()));
    defineInterface(this, (/** @type {Headers} */ self, show) =>
      show(Object.fromEntries(self.#values.keys().map((name) => [name, self.get(name)]))),
    );
  }
}

module.exports = { Headers, TOKEN, cloneHeaders, freeze };
