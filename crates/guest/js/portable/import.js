// The `import` request. A variable is set only once all of its part has been made.

const native = require("cellkeep:native");
const { describe } = require("../errors.js");
const { rebind } = require("../imports.js");
const pad = require("../pad.js");
const { builtInAt, isObject } = require("./builtins.js");
const { distinct } = require("./keys.js");
const { KINDS } = require("./kinds.js");
const { remember } = require("./secrets.js");
const { clearVariables, setVariable } = require("./variables.js");

/**
 * @typedef {import("./format").Slot} Slot
 * @typedef {import("./format").Shape} Shape
 */

const { defineProperty, getPrototypeOf, preventExtensions, setPrototypeOf } = Object;

/** No operation can end during a request, so a module that has not loaded after this many microtasks never will. */
const MOST_MICROTASKS = 100_000;

const NO_ROOM = "the pad's memory limit leaves no room for it";

/** @type {(shape: Shape, kind: string) => boolean} */
const isOrdinary = ({ kind, prototype, extensible }, wanted) =>
  kind === wanted && extensible && String(prototype) === `built-in,${kind},prototype`;

/**
 * Most objects are records and lists, which need no property to be defined one by one.
 * @param {Shape} shape
 * @returns {"record" | "list" | undefined}
 */
function formOf(shape) {
  if (isOrdinary(shape, "Array") && shape.attributes === "2") return "list";
  // Assigning is the same as defining, where nothing is inherited.
  const isAssignable = (/** @type {Slot} */ key) => typeof key === "string" && !(key in Object.prototype);
  if (isOrdinary(shape, "Object") && /^7*$/.test(shape.attributes) && shape.keys.every(isAssignable)) return "record";
  return undefined;
}

/** Makes the objects of one part. */
class Builder {
  #objects;
  #body;
  #forms;
  /** @type {{ keys: any[], prototype: object | null }[]} For each shape. */
  #layouts = [];

  /**
   * @param {any[]} objects Those of all parts so far, by number.
   * @param {import("./format").Body} body
   */
  constructor(objects, body) {
    this.#objects = objects;
    this.#body = body;
    this.#forms = body.shapes.map(formOf);
  }

  build() {
    const [objects, forms, { first, value }] = [this.#objects, this.#forms, this.#body];
    const nodes = /** @type {any[][]} */ (this.#body.nodes);
    for (let index = 0; index < nodes.length; index++) this.#object(first + index);
    for (let index = 0; index < nodes.length; index++) {
      const node = nodes[index];
      const object = objects[first + index];
      const form = forms[node[0]];
      if (form === "list") {
        for (let at = 2; at < node.length; at++)
          if (typeof node[at] === "object") object[at - 2] = this.#value(node[at]);
      } else if (form === "record") {
        const { keys } = this.#layouts[node[0]] ?? this.#layOut(node[0]);
        for (let at = 0; at < keys.length; at++) {
          const slot = node[at + 1];
          object[keys[at]] = typeof slot === "object" ? this.#value(slot) : slot;
        }
      } else if (isObject(object)) {
        this.#fill(object, node);
      }
    }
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
    return (this.#objects[id] ??= this.#make(this.#body.nodes[id - this.#body.first]));
  }

  /** @param {any} node */
  #make(node) {
    if (typeof node === "string") return node;
    const form = this.#forms[node[0]];
    if (!form) return this.#makeOfKind(node, this.#body.shapes[node[0]]);
    if (form === "record") return {};
    // A list's node is its shape, its length, and its elements, unless all are holes.
    const list = node.slice(2);
    list.length = node[1];
    return list;
  }

  /**
   * @param {Slot[]} node
   * @param {Shape} shape
   */
  #makeOfKind(node, { kind, keys, detail, prototype }) {
    const make = KINDS[kind]?.make;
    if (!make) throw unknown(kind);
    const object = make(
      (index) => this.#value(node[1 + keys.length + index]),
      detail,
      () => this.#value(prototype),
    );
    if (object === undefined) throw new TypeError(`its ${kind} could not be made again`);
    return object;
  }

  /** @param {number} index That of a shape. */
  #layOut(index) {
    const { keys, prototype } = this.#body.shapes[index];
    const layout = { keys: distinct(keys.map((key) => this.#value(key))), prototype: this.#value(prototype) };
    return (this.#layouts[index] = layout);
  }

  /**
   * @param {any} object
   * @param {any[]} node
   */
  #fill(object, node) {
    const shape = this.#body.shapes[node[0]];
    const { keys, prototype } = this.#layouts[node[0]] ?? this.#layOut(node[0]);
    const kind = KINDS[shape.kind];
    kind?.fill?.(
      object,
      node.slice(1 + keys.length).map((slot) => this.#value(slot)),
    );
    if (kind?.secrecy === "code") clearProperties(object, keys);
    if (getPrototypeOf(object) !== prototype) setPrototypeOf(object, prototype);
    for (let index = 0; index < keys.length; index++)
      defineProperty(object, keys[index], this.#descriptor(shape.attributes[index], node[index + 1]));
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

/**
 * @param {{ parts: import("./format").Part[], replace: boolean, secrets?: string[] }} input With `replace`, all other
 * variables go. `secrets` are those that the pad knew on its old guest.
 */
async function importVariables({ parts, replace, secrets = [] }) {
  secrets.forEach(remember);
  if (replace) clearVariables();
  /** @type {unknown[]} */
  const objects = [];
  /** @type {Map<string, string>} */
  const failed = new Map();
  for (const { name, needs, body } of parts) {
    try {
      const missing = needs.find((need) => failed.has(need));
      if (missing) throw new Error(`it shares objects with ${missing}`);
      // An array is fast only while it has no holes.
      while (objects.length <= body.first + body.nodes.length) objects.push(undefined);
      if (body.import) {
        await settle(rebind(name, body.import));
        objects[body.first] = pad.variables[name];
      } else {
        setVariable(name, new Builder(objects, body).build());
      }
    } catch (thrown) {
      objects.fill(undefined, body.first);
      // With no memory left for an error, QuickJS throws `null`.
      failed.set(name, thrown === null ? NO_ROOM : describe(thrown).message);
    }
  }
  return Array.from(failed, ([name, reason]) => ({ name, reason }));
}

module.exports = { importVariables };
