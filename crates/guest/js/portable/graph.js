// Turns variables into parts. Each object gets a number, and belongs to the first variable that reaches it.

const native = require("cellkeep:native");
const { stackOf } = require("../stacks.js");
const { BuiltIns, isObject } = require("./builtins.js");
const { AGAIN, Describer } = require("./describe.js");
const { MASK } = require("./kinds.js");

/**
 * @typedef {import("./format").Slot} Slot
 * @typedef {import("./format").Part} Part
 * @typedef {{ index: number, isSecret: boolean[], isRedacted: boolean, label: number, labelled: number }} Layout
 */

const { getOwnPropertyNames, getPrototypeOf, is, isExtensible } = Object;
const { stringify } = JSON;

/** The least that a value takes in JSON, with its comma. */
const LEAST_BYTES = 2;
const MOST_STEPS_SHOWN = 6;

/** @type {Slot} */
const UNDEFINED = ["undefined"];
/** @type {Map<unknown, string>} */
const WELL_KNOWN_SYMBOLS = new Map(getOwnPropertyNames(Symbol).map((name) => [Reflect.get(Symbol, name), name]));

/** In `{ name: "DB_PASSWORD", value }`, one property names another. */
const LABEL = /^(name|key)$/i;
const LABELLED = /^value$/i;

/** @param {unknown} label */
const isSecretLabel = (label) => typeof label === "string" && native.isSecretName(label);

class Graph {
  /** @type {Part[]} */
  parts = [];
  /** @type {Map<unknown, import("./format").Reference>} */
  references = new Map();
  /** @type {unknown[]} What was found under a secret name. */
  secrets = [];
  /** @type {Set<number>} The objects in which something was replaced. */
  redacted = new Set();

  // For each object, by its number:
  /** @type {unknown[]} */
  objects = [];
  /** @type {Part[]} */
  owners = [];
  /** @type {number[]} The object through which it was found, or -1. */
  #finders = [];

  builtIns = new BuiltIns();
  #describer = new Describer(this.builtIns);
  /** @type {Map<unknown, string>} What is known not to travel, so that many aliases do not each walk it. */
  #hopeless = new Map();
  #mostBytes;

  // For the variable that is being walked:
  /** @type {Part} */
  #part = /** @type {any} */ (undefined);
  /** @type {Set<string>} */
  #needs = new Set();
  /** @type {Map<unknown, Map<string, Layout>>} By prototype, and by all else. */
  #layouts = new Map();
  #current = -1;
  #bytes = 0;

  /** @param {number} mostBytes A variable that is sure to be larger is given up early. */
  constructor(mostBytes) {
    this.#mostBytes = mostBytes;
  }

  /**
   * @param {string} name
   * @param {import("../imports.js").Origin} origin
   * @param {unknown} value
   */
  addImport(name, origin, value) {
    this.#start(name).body.import = origin;
    if (isObject(value) && !this.references.has(value)) this.#claim(value);
    else this.#claim(Symbol());
    this.parts.push(this.#part);
  }

  /**
   * @param {string} name
   * @param {unknown} value
   * @returns {string | undefined} Why not, if it cannot travel. Its objects are then free for other variables.
   */
  add(name, value) {
    const part = this.#start(name);
    const { first, nodes } = part.body;
    try {
      part.body.value = this.#slot(value, native.isSecretName(name));
      for (this.#current = first; this.#current < this.objects.length; this.#current++)
        nodes.push(this.#node(this.objects[this.#current]));
      part.needs = [...this.#needs];
      this.parts.push(part);
      return undefined;
    } catch (thrown) {
      const reason = thrown === AGAIN ? undefined : this.#explain(thrown, value);
      this.objects.splice(first).forEach((object, index) => {
        this.references.delete(object);
        this.redacted.delete(first + index);
      });
      this.owners.length = this.#finders.length = first;
      return reason ?? this.add(name, value);
    }
  }

  /** @param {string} name */
  #start(name) {
    [this.#needs, this.#layouts, this.#current, this.#bytes] = [new Set(), new Map(), -1, 0];
    const body = { value: null, first: this.objects.length, shapes: [], nodes: [] };
    return (this.#part = /** @type {Part} */ ({ name, needs: [], redacted: false, body }));
  }

  /**
   * @param {any} thrown
   * @param {unknown} value
   */
  #explain(thrown, value) {
    const { first, nodes, shapes } = this.#part.body;
    if (this.#bytes > this.#mostBytes) {
      const words = `over the cap of ${this.#mostBytes} bytes for a variable`;
      if (isObject(value)) this.#hopeless.set(value, words);
      return `it is ${words}`;
    }
    const words = this.#withoutSecrets(thrown?.message ?? "too large for the memory that is left");
    const steps = [];
    for (let id = this.#current; id >= first; id = this.#finders[id]) {
      if (!this.#hopeless.has(this.objects[id]))
        this.#hopeless.set(this.objects[id], id === this.#current ? words : `an object that holds ${words}`);
      const [shape, ...slots] = /** @type {Slot[]} */ (nodes[this.#finders[id] - first] ?? []);
      if (shape === undefined) continue;
      const index = slots.indexOf(/** @type {Slot} */ (this.references.get(this.objects[id])));
      const key = shapes[/** @type {number} */ (shape)].keys[index];
      steps.push(typeof key === "string" ? `.${key}` : index < 0 ? ".__proto__" : "[…]");
    }
    if (steps.length === 0) return `it is ${words}`;
    const shown = steps.reverse().slice(0, MOST_STEPS_SHOWN).join("");
    return `${this.#part.name}${shown}${steps.length > MOST_STEPS_SHOWN ? "…" : ""} is ${words}`;
  }

  /** @param {unknown} object */
  #claim(object) {
    /** @type {import("./format").Reference} */
    const reference = [this.objects.push(object) - 1];
    this.owners.push(this.#part);
    this.#finders.push(this.#current);
    this.references.set(object, reference);
    return reference;
  }

  /** @param {number} bytes */
  #count(bytes) {
    if ((this.#bytes += bytes) > this.#mostBytes) throw new RangeError("too large");
  }

  #noteRedaction() {
    if (this.#current < 0) this.#part.redacted = true;
    else this.redacted.add(this.#current);
  }

  /** @param {string} text */
  #withoutSecrets(text) {
    const bounds = native.findSecrets(text);
    if (!bounds) return text;
    this.#noteRedaction();
    let kept = text.slice(0, bounds[0]);
    for (let end = 1; end < bounds.length; end += 2) kept += MASK + text.slice(bounds[end], bounds[end + 1]);
    return kept;
  }

  /**
   * @param {any} value
   * @param {boolean} [isSecret]
   * @returns {Slot}
   */
  #slot(value, isSecret) {
    switch (typeof value) {
      case "string":
        if (isSecret && value !== "") return (this.#noteRedaction(), MASK);
        this.#count(value.length);
        return this.#withoutSecrets(value);
      case "number":
        if (value - value === 0 && (value !== 0 || is(value, 0))) return value;
        return ["number", value === 0 ? "-0" : `${value}`];
      case "boolean":
        return value;
      case "undefined":
        return UNDEFINED;
      case "bigint":
        return ["bigint", `${value}`];
      case "symbol": {
        const [name, key] = [WELL_KNOWN_SYMBOLS.get(value), Symbol.keyFor(value)];
        if (name) return ["built-in", "Symbol", name];
        if (key !== undefined) return ["symbol", this.#withoutSecrets(key)];
      }
    }
    if (value === null) return null;
    if (isSecret) this.secrets.push(value);
    const reference = this.references.get(value);
    if (!reference) {
      const path = this.builtIns.paths.get(value);
      return path ? ["built-in", ...path] : this.#claim(value);
    }
    const owner = this.owners[reference[0]];
    if (owner !== this.#part) this.#needs.add(owner.name);
    return reference;
  }

  /**
   * @param {any} object
   * @returns {Slot[]}
   */
  #node(object) {
    if (this.#hopeless.has(object)) throw new TypeError(this.#hopeless.get(object));
    if (typeof object === "symbol")
      return [this.#layout({ kind: "UniqueSymbol" }, null, [], "", true).index, this.#slot(object.description)];
    const description = this.#describer.describe(object);
    const { kind, contents = [], skipped = 0 } = description;
    this.#count(skipped);
    let [keys, attributes, values, hasPrivateMembers] = native.ownProperties(object, skipped);
    if (hasPrivateMembers && !description.isComplete) throw new TypeError("an object with private members");
    if (kind === "Error" || kind === "DOMException") attributes = withStack(object, keys, attributes, values);
    this.#count(LEAST_BYTES * (values.length + contents.length) - skipped);

    const layout = this.#layout(description, getPrototypeOf(object), keys, attributes, isExtensible(object));
    if (layout.isRedacted || description.isRedacted) this.#noteRedaction();
    /** @type {Slot[]} */
    const node = [layout.index];
    const labelled = isSecretLabel(values[layout.label]) ? layout.labelled : -1;
    for (let index = 0; index < values.length; index++) {
      const value = values[index];
      if (attributes[index] < "8") node.push(this.#slot(value, layout.isSecret[index] || index === labelled));
      else node.push(["accessor", this.#slot(value[0]), this.#slot(value[1])]);
    }
    if (description.isBinary) return (this.#count(`${contents[0]}`.length), [...node, `${contents[0]}`]);
    const hasEntries = kind === "Map" || (kind === "Array" && contents.length === 2 && this.#isInList());
    for (let index = 0; index < contents.length; index++)
      node.push(this.#slot(contents[index], hasEntries && index % 2 === 1 && isSecretLabel(contents[index - 1])));
    return node;
  }

  /** Whether the current object was found in an array, as each of `Object.entries` is. */
  #isInList() {
    return Array.isArray(this.objects[this.#finders[this.#current]]);
  }

  /**
   * @param {import("./format").Description} description
   * @param {object | null} prototype
   * @param {(string | symbol)[]} keys
   * @param {string} attributes
   * @param {boolean} extensible
   */
  #layout({ kind, detail }, prototype, keys, attributes, extensible) {
    let layouts = this.#layouts.get(prototype);
    if (!layouts) this.#layouts.set(prototype, (layouts = new Map()));
    const hasSymbols = typeof keys[keys.length - 1] === "symbol";
    const names = hasSymbols ? keys.map((key) => (typeof key === "symbol" ? this.#slot(key) : key)) : keys;
    const signature = stringify([kind, attributes, extensible, names, detail]);
    let layout = layouts.get(signature);
    if (!layout) {
      const isSecret = keys.map((key) => native.isSecretName(typeof key === "string" ? key : (key.description ?? "")));
      // A password that is "password" must not cost the property its name.
      const slots = keys.map((key, index) =>
        typeof key === "string" && isSecret[index] && /^[a-z_]+$/i.test(key) ? key : this.#slot(key),
      );
      const shape = { kind, prototype: this.#slot(prototype), keys: slots, attributes, extensible, detail };
      const isRedacted = slots.some((slot, index) => typeof slot === "string" && slot !== keys[index]);
      const [label, labelled] = [LABEL, LABELLED].map((pattern) =>
        keys.findIndex((key) => typeof key === "string" && pattern.test(key)),
      );
      layout = { index: this.#part.body.shapes.push(shape) - 1, isSecret, isRedacted, label, labelled };
      layouts.set(signature, layout);
    }
    return layout;
  }
}

/**
 * Adds an error's stack to its properties, as the text that it reads as, and returns their attributes.
 * @param {Error} error
 * @param {(string | symbol)[]} keys
 * @param {string} attributes
 * @param {unknown[]} values
 */
function withStack(error, keys, attributes, values) {
  const index = keys.indexOf("stack");
  if (index < 0) {
    keys.unshift("stack");
    values.unshift(stackOf(error));
    return `3${attributes}`;
  }
  values[index] = stackOf(error);
  return attributes[index] < "8" ? attributes : `${attributes.slice(0, index)}3${attributes.slice(index + 1)}`;
}

module.exports = { Graph };
