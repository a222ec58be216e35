// `util.MIMEType` and `MIMEParams`, by the WHATWG's rules for parsing and writing them.

const { codedError } = require("../../errors.js");

const TOKEN = /^[!#$%&'*+\-.^`|~\w]+$/;
const VALUE = /^[\t -~\x80-\xff]*$/;
const PARAMETER = /;[ \t\r\n]*([^;=]*)(?:=(?:"((?:\\[^]|[^"])*)"?[^;]*|([^;]*)))?/g;

/** @type {(text: string, pattern: RegExp, part: string, whole?: string) => string} */
function checked(text, pattern, part, whole = text) {
  if (pattern.test(text)) return text;
  throw codedError(TypeError, "ERR_INVALID_MIME_SYNTAX", `The MIME syntax for a ${part} in "${whole}" is invalid`);
}

class MIMEParams {
  /** @type {Map<string, string>} */
  #values = new Map();

  /** @param {string} name */
  get(name) {
    return this.#values.get(name) ?? null;
  }

  /** @param {string} name */
  has(name) {
    return this.#values.has(name);
  }

  /** @param {string} name @param {string} value */
  set(name, value) {
    this.#values.set(checked(`${name}`, TOKEN, "parameter name"), checked(`${value}`, VALUE, "parameter value"));
  }

  /** @param {string} name */
  delete(name) {
    this.#values.delete(name);
  }

  entries() {
    return this.#values.entries();
  }

  keys() {
    return this.#values.keys();
  }

  values() {
    return this.#values.values();
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toString() {
    const quoted = (/** @type {string} */ value) =>
      TOKEN.test(value) ? value : `"${value.replace(/["\\]/g, "\\$&")}"`;
    return Array.from(this, ([name, value]) => `${name}=${quoted(value)}`).join(";");
  }

  toJSON() {
    return this.toString();
  }
}

class MIMEType {
  #type;
  #subtype;
  #params = new MIMEParams();

  /** @param {unknown} input */
  constructor(input) {
    const text = `${input}`.trim();
    const [, type = "", subtype = "", rest = ""] = /^([^/]*)\/([^;]*)([^]*)$/.exec(text) ?? [];
    this.#type = checked(type, TOKEN, "type", text).toLowerCase();
    this.#subtype = checked(subtype.trimEnd(), TOKEN, "subtype", text).toLowerCase();
    for (const [, rawName, quoted, bare] of rest.matchAll(PARAMETER)) {
      const name = rawName.toLowerCase();
      const value = quoted?.replace(/\\([^])/g, "$1") ?? (bare?.trimEnd() || undefined);
      if (value !== undefined && TOKEN.test(name) && VALUE.test(value) && !this.#params.has(name))
        this.#params.set(name, value);
    }
  }

  get type() {
    return this.#type;
  }

  set type(type) {
    this.#type = checked(`${type}`, TOKEN, "type").toLowerCase();
  }

  get subtype() {
    return this.#subtype;
  }

  set subtype(subtype) {
    this.#subtype = checked(`${subtype}`, TOKEN, "subtype").toLowerCase();
  }

  get essence() {
    return `${this.#type}/${this.#subtype}`;
  }

  get params() {
    return this.#params;
  }

  toString() {
    return [this.essence, String(this.#params)].filter(Boolean).join(";");
  }

  toJSON() {
    return this.toString();
  }
}

module.exports = { MIMEParams, MIMEType };
