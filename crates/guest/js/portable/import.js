// The `import` request. A variable is set only once all of its part has been made.

const native = require("cellkeep:native");
const { describe } = require("../errors.js");
const { rebind } = require("../imports.js");
const pad = require("../pad.js");
const { builtInAt, isObject } = require("./builtins.js");
const { KINDS } = require("./kinds.js");
const { clearVariables, setVariable } = require("./variables.js");

/**
 * @typedef {import("./format").Slot} Slot
 * @typedef {import("./format").Shape} Shape
 */

const { defineProperty, getPrototypeOf, preventExtensions, setPrototypeOf } = Object;

/** No operation can end during a request, so a module that has not loaded after this many microtasks never will. */
const MOST_MICROTASKS = 100_000;

const NO_ROOM = "the pad's memory limit leaves no room for it";

/** Makes the objects of one part. */
class Builder {
  #objects;
  #body;
  /** @type {{ keys: any[], prototype: object | null, isPlain: boolean }[]} For each shape. */
  #layouts = [];

  /**
   * @param {Map<number, unknown>} objects Those of all parts so far, by number.
   * @param {import("./format").Body} body
   */
  constructor(objects, body) {
    this.#objects = objects;
    this.#body = body;
  }

  build() {
    const { first, nodes, value } = this.#body;
    const made = nodes.map((_, index) => this.#object(first + index));
    made.forEach((object, index) => isObject(object) && this.#fill(object, /** @type {Slot[]} */ (nodes[index])));
    if (native.isOverMemoryLimit()) throw new RangeError(NO_ROOM);
    return this.#value(value);
  }

  /**
   * @param {any} slot
   * @returns {any}
   */
  #value(slot) {
    if (typeof slot !== "object" || slot === null) return slot;
    if (typeof slot[0] === "number") return this.#object(slot[0]);
    switch (slot[0]) {
      case "undefined":
        return undefined;
      case "number":
        return Number(slot[1]);
      case "bigint":
        return BigInt(slot[1]);
      case "symbol":
        return Symbol.for(slot[1]);
      case "built-in":
        return builtInAt(slot.slice(1));
      default:
        throw unknown(slot[0]);
    }
  }

  /** @param {number} id */
  #object(id) {
    let object = this.#objects.get(id);
    if (object !== undefined) return object;
    const node = this.#body.nodes[id - this.#body.first];
    if (typeof node === "string") return node;
    const { kind, keys, detail, prototype } = this.#body.shapes[/** @type {number} */ (node[0])];
    const make = KINDS[kind]?.make;
    if (!make) throw unknown(kind);
    object = make(
      (index) => this.#value(node[1 + keys.length + index]),
      detail,
      () => this.#value(prototype),
    );
    if (object === undefined) throw new TypeError(`its ${kind} could not be made again`);
    this.#objects.set(id, object);
    return object;
  }

  /** @param {Shape} shape */
  #layout(shape) {
    const keys = shape.keys.map((key) => this.#value(key));
    const prototype = this.#value(shape.prototype);
    // Assigning is much faster than defining, and is the same where nothing is inherited.
    const isPlain = shape.kind === "Object" && prototype === Object.prototype && /^7*$/.test(shape.attributes);
    return { keys, prototype, isPlain: isPlain && !keys.some((key) => key in prototype) };
  }

  /**
   * @param {any} object
   * @param {any[]} node
   */
  #fill(object, node) {
    const shape = this.#body.shapes[node[0]];
    const { keys, prototype, isPlain } = (this.#layouts[node[0]] ??= this.#layout(shape));
    if (isPlain) {
      for (let index = 0; index < keys.length; index++) object[keys[index]] = this.#value(node[index + 1]);
    } else {
      const kind = KINDS[shape.kind];
      kind?.fill?.(
        object,
        node.slice(1 + keys.length).map((slot) => this.#value(slot)),
      );
      if (kind?.secrecy === "code") clearProperties(object, keys);
      if (getPrototypeOf(object) !== prototype) setPrototypeOf(object, prototype);
      for (let index = 0; index < keys.length; index++)
        defineProperty(object, keys[index], this.#descriptor(shape.attributes[index], node[index + 1]));
    }
    if (!shape.extensible) preventExtensions(object);
  }

  /**
   * @param {string} digit
   * @param {any} slot
   * @returns {PropertyDescriptor}
   */
  #descriptor(digit, slot) {
    const bits = parseInt(digit, 16);
    const configurable = (bits & 1) !== 0;
    const enumerable = (bits & 4) !== 0;
    if (bits & 8) return { get: this.#value(slot[1]), set: this.#value(slot[2]), configurable, enumerable };
    return { value: this.#value(slot), writable: (bits & 2) !== 0, configurable, enumerable };
  }
}

/**
 * Removes what a function's source has made, so that its properties come back in their order and no others do.
 * @param {object} object
 * @param {PropertyKey[]} keys
 */
function clearProperties(object, keys) {
  const made = Reflect.ownKeys(object);
  const firstAstray = made.findIndex((key, index) => key !== keys[index]);
  if (firstAstray >= 0) made.slice(firstAstray).forEach((key) => Reflect.deleteProperty(object, key));
}

/** @param {unknown} what */
const unknown = (what) => new TypeError(`it holds a kind of value that this release does not know (${what})`);

/** @param {Promise<void>} loading */
async function settle(loading) {
  for (let turn = 0; native.promiseState(loading)?.[0] === "pending"; turn++) {
    if (turn === MOST_MICROTASKS) throw new Error("its module waits for something that cannot happen during an import");
    await undefined;
  }
  return loading;
}

/** @param {{ parts: import("./format").Part[], replace: boolean }} input With `replace`, all other variables go. */
async function importVariables({ parts, replace }) {
  if (replace) clearVariables();
  /** @type {Map<number, unknown>} */
  const objects = new Map();
  /** @type {Map<string, string>} */
  const failed = new Map();
  for (const { name, needs, body } of parts) {
    try {
      const missing = needs.find((need) => failed.has(need));
      if (missing) throw new Error(`it shares objects with ${missing}`);
      if (body.import) {
        await settle(rebind(name, body.import));
        objects.set(body.first, pad.variables[name]);
      } else {
        setVariable(name, new Builder(objects, body).build());
      }
    } catch (thrown) {
      body.nodes?.forEach((_, index) => objects.delete(body.first + index));
      // With no memory left for an error, QuickJS throws `null`.
      failed.set(name, thrown === null ? NO_ROOM : describe(thrown).message);
    }
  }
  return Array.from(failed, ([name, reason]) => ({ name, reason }));
}

module.exports = { importVariables };
