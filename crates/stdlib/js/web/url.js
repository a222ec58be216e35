// `URL` and `URLSearchParams`.

const { op } = require("cellkeep:ops");
const { codedError } = require("../internal/errors.js");
const { braced, defineInterface, definePairs, needArguments, toPairs, toText, withPair } = require("./interface.js");

/** @type {(input: string, base?: string) => Record<string, string> | null} */
const parse = op("url.parse");
const setPart = op("url.set");
/** @type {(form: string) => [string, string][]} */
const parseForm = op("url.parseForm");
/** @type {(pairs: [string, string][]) => string} */
const formatForm = op("url.formatForm");

const SETTABLE = ["protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"];

/** @type {(params: URLSearchParams, search: string) => void} */
let reset;
/** @type {(params: URLSearchParams) => string | undefined} The query, if it has changed since the last call. */
let takeChange;

class URLSearchParams {
  /** @type {[string, string][]} */
  #pairs = [];
  /** Its URL catches up when it is next read, so that many changes cost one parse. */
  #hasChanged = false;

  /** @param {any} [init] */
  constructor(init = "") {
    if (Object(init) === init) this.#pairs = toPairs(init).map(([name, value]) => [toText(name), toText(value)]);
    else if (init !== null) reset(this, `${init}`);
  }

  /** @param {[string, string][]} pairs */
  #change(pairs) {
    this.#pairs = pairs;
    this.#hasChanged = true;
  }

  get size() {
    return this.#pairs.length;
  }

  /** @param {unknown} name @param {unknown} value */
  append(name, value) {
    needArguments(arguments, "name", "value");
    this.#pairs.push([toText(name), toText(value)]);
    this.#hasChanged = true;
  }

  /** @param {unknown} name @param {unknown} [value] */
  delete(name, value) {
    needArguments(arguments, "name");
    const matches = matcher(name, value);
    this.#change(this.#pairs.filter((pair) => !matches(pair)));
  }

  /** @param {unknown} name */
  get(name) {
    needArguments(arguments, "name");
    return this.#pairs.find(matcher(name))?.[1] ?? null;
  }

  /** @param {unknown} name */
  getAll(name) {
    needArguments(arguments, "name");
    return this.#pairs.filter(matcher(name)).map(([, value]) => value);
  }

  /** @param {unknown} name @param {unknown} [value] */
  has(name, value) {
    needArguments(arguments, "name");
    return this.#pairs.some(matcher(name, value));
  }

  /** @param {unknown} name @param {unknown} value */
  set(name, value) {
    needArguments(arguments, "name", "value");
    this.#change(withPair(this.#pairs, toText(name), toText(value)));
  }

  sort() {
    this.#change(this.#pairs.sort(([a], [b]) => Number(a > b) - Number(a < b)));
  }

  toString() {
    return formatForm(this.#pairs);
  }

  static {
    reset = (params, search) => void (params.#pairs = parseForm(search.replace(/^\?/, "")));
    takeChange = (params) => {
      if (!params.#hasChanged) return undefined;
      params.#hasChanged = false;
      return formatForm(params.#pairs);
    };
    definePairs(this, (self) => self.#pairs);
    defineInterface(this, (/** @type {URLSearchParams} */ self, show) =>
      braced(self.#pairs.map((pair) => pair.map(show).join(" => "))),
    );
  }
}

/** @type {(name: unknown, value?: unknown) => (pair: string[]) => boolean} */
function matcher(name, value) {
  const [wantedName, wantedValue] = [toText(name), value === undefined ? value : toText(value)];
  return (pair) => pair[0] === wantedName && (wantedValue === undefined || pair[1] === wantedValue);
}

/** @type {(input: unknown, base?: unknown) => Record<string, string> | null} */
const tryParse = (input, base) => parse(`${input}`, base === undefined ? base : `${base}`);

/** @param {unknown} input @param {unknown} [base] */
function partsOf(input, base) {
  const parts = tryParse(input, base);
  if (parts) return parts;
  const fields = base === undefined ? { input: `${input}` } : { input: `${input}`, base: `${base}` };
  throw codedError(TypeError, "ERR_INVALID_URL", "Invalid URL", fields);
}

class URL {
  #parts;
  /** @type {URLSearchParams | undefined} */
  #params;

  /** @param {unknown} url @param {unknown} [base] */
  constructor(url, base) {
    needArguments(arguments, "url");
    this.#parts = partsOf(url, base);
  }

  /** @param {unknown} url @param {unknown} [base] */
  static canParse(url, base) {
    needArguments(arguments, "url");
    return tryParse(url, base) !== null;
  }

  /** @param {unknown} url @param {unknown} [base] */
  static parse(url, base) {
    needArguments(arguments, "url");
    return URL.canParse(url, base) ? new URL(url, base) : null;
  }

  /** @param {unknown} blob */
  static createObjectURL(blob) {
    return require("./blob.js").createObjectURL(blob);
  }

  /** @param {unknown} url */
  static revokeObjectURL(url) {
    require("./blob.js").objectUrls.delete(`${url}`);
  }

  #current() {
    const query = this.#params && takeChange(this.#params);
    if (query !== undefined) this.#parts = setPart(this.#parts.href, "search", query);
    return this.#parts;
  }

  /** @param {Record<string, string>} parts */
  #replace(parts) {
    const { search } = this.#current();
    this.#parts = parts;
    if (this.#params && parts.search !== search) reset(this.#params, parts.search);
  }

  get href() {
    return this.#current().href;
  }

  set href(value) {
    this.#replace(partsOf(value));
  }

  get origin() {
    return this.#parts.origin;
  }

  get searchParams() {
    return (this.#params ??= new URLSearchParams(this.#parts.search));
  }

  toString() {
    return this.#current().href;
  }

  toJSON() {
    return this.#current().href;
  }

  static {
    for (const part of SETTABLE) {
      Object.defineProperty(this.prototype, part, {
        /** @this {URL} */
        get() {
          return this.#current()[part];
        },
        /** @this {URL} @param {unknown} value */
        set(value) {
          this.#replace(setPart(this.#current().href, part, `${value}`));
        },
        configurable: true,
      });
    }
    defineInterface(this, ["href", "origin", ...SETTABLE.slice(0, -1), "searchParams", "hash"]);
  }
}

/** @typedef {URL & Record<"protocol" | "username" | "password" | "host" | "hostname" | "port" | "pathname" | "search" | "hash", string>} WholeURL */
/** @typedef {(new (url: unknown, base?: unknown) => WholeURL) & Pick<typeof URL, "canParse" | "parse">} WholeURLClass */

module.exports = { URL: /** @type {WholeURLClass} */ (/** @type {unknown} */ (URL)), URLSearchParams };
