// `FormData`.

const { invalidType } = require("../internal/errors.js");
const { Blob, File, toFile } = require("./blob.js");
const { defineInterface, definePairs, needArguments, toText, withPair } = require("./interface.js");

/** @typedef {string | InstanceType<typeof File>} Value */

/** @type {(value: unknown, filename: unknown) => Value} */
function toValue(value, filename) {
  if (value instanceof File && filename === undefined) return value;
  if (value instanceof Blob) return toFile(value, filename ?? "blob");
  if (filename !== undefined) throw invalidType("value", "an instance of Blob when there is a file name", value);
  return toText(value);
}

class FormData {
  /** @type {[string, Value][]} */
  #pairs = [];

  /** @param {unknown} name @param {unknown} value @param {unknown} [filename] */
  append(name, value, filename) {
    needArguments(arguments, "name", "value");
    this.#pairs.push([toText(name), toValue(value, filename)]);
  }

  /** @param {unknown} name @param {unknown} value @param {unknown} [filename] */
  set(name, value, filename) {
    needArguments(arguments, "name", "value");
    this.#pairs = withPair(this.#pairs, toText(name), toValue(value, filename));
  }

  /** @param {unknown} name */
  delete(name) {
    const unwanted = toText(name);
    this.#pairs = this.#pairs.filter((pair) => pair[0] !== unwanted);
  }

  /** @param {unknown} name */
  getAll(name) {
    const wanted = toText(name);
    return this.#pairs.filter((pair) => pair[0] === wanted).map(([, value]) => value);
  }

  /** @param {unknown} name */
  get(name) {
    return this.getAll(name)[0] ?? null;
  }
  /** @param {unknown} name */
  has(name) {
    return this.getAll(name).length > 0;
  }

  static {
    definePairs(this, (self) => self.#pairs);
    defineInterface(this, (/** @type {FormData} */ self, show) => {
      const groups = Map.groupBy(self.#pairs, ([name]) => name);
      const shown = Array.from(groups, ([name, pairs]) => [
        name,
        pairs[1] ? pairs.map((pair) => pair[1]) : pairs[0][1],
      ]);
      return show(Object.fromEntries(shown));
    });
  }
}

module.exports = { FormData };
