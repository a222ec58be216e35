// Built-in objects travel by name: as a path from a global, a `node:` module or an intrinsic.

const native = require("cellkeep:native");
const pad = require("../pad.js");
const { isFromCell } = require("./functions.js");
const ROOTS = require("./roots.js");

const { getOwnPropertyDescriptor } = Object;
const MOST_STEPS = 4;

/** @type {(value: unknown) => value is object} */
const isObject = (value) => (typeof value === "object" && value !== null) || typeof value === "function";

/** @type {(value: unknown) => boolean} Asking a revoked one for its target throws. */
const isProxy = (value) => attempt(() => native.proxyTarget(value) === undefined) !== true;

/** @param {string} name */
const root = (name) =>
  name.startsWith("node:") ? pad.provided.require(name) : (ROOTS[name] ?? pad.holderOf(name)[name]);

/** @param {string[]} path */
function builtInAt([name, ...steps]) {
  const value = steps.reduce((holder, step) => holder?.[step], root(name));
  if (!isObject(value) && typeof value !== "symbol")
    throw new TypeError(`there is no built-in ${[name, ...steps].join(".")} here`);
  return value;
}

/** The paths of built-ins. Loading the standard library takes time, so it starts with what the pad has used. */
class BuiltIns {
  /** @type {Map<unknown, string[]>} */
  paths = new Map([[globalThis, ["globalThis"]]]);
  /** The roots that are not loaded yet. */
  #waiting = new Set(pad.builtInNames());
  #hasModules = false;

  constructor() {
    const loaded = [...this.#waiting].filter((name) => !getOwnPropertyDescriptor(pad.holderOf(name), name)?.get);
    this.#add([...Object.keys(ROOTS), ...loaded]);
  }

  /**
   * Looks in more places, the global of that name first, and says whether any were left.
   * @param {string} name
   * @param {boolean} orAnywhere
   */
  widen(name, orAnywhere) {
    if (this.#waiting.has(name)) return (this.#add([name]), true);
    if (!orAnywhere || this.#hasModules) return false;
    this.#hasModules = true;
    /** @type {string[]} */
    const modules = attempt(() => root("node:module").builtinModules) ?? [];
    this.#add([...this.#waiting, ...modules.map((module) => `node:${module.replace(/^node:/, "")}`)]);
    return true;
  }

  /** @param {string[]} names */
  #add(names) {
    /** @type {[unknown, string[]][]} Breadth first, so that each gets its shortest path. */
    const queue = names.map((name) => (this.#waiting.delete(name), [attempt(() => root(name)), [name]]));
    for (const [value, path] of queue) {
      if (!isObject(value) || this.paths.has(value) || isFromCell(value)) continue;
      const [keys, attributes, values] = isProxy(value) ? [[], "", []] : native.ownProperties(value);
      // Mere data travels as data.
      const isCode = [value, ...values].some((held) => typeof held === "function");
      if (!isCode && !isProxy(value) && path.length > 1 && path.at(-1) !== "prototype") continue;
      this.paths.set(value, path);
      // The one accessor whose value cells often keep.
      if (path.length === 1 && path[0] === "process") queue.push([Reflect.get(value, "env"), [...path, "env"]]);
      if (path.length === MOST_STEPS) continue;
      keys.forEach((key, index) => {
        if (typeof key === "string" && attributes[index] < "8") queue.push([values[index], [...path, key]]);
      });
    }
  }
}

/**
 * @template T
 * @param {() => T} get
 */
function attempt(get) {
  try {
    return get();
  } catch {
    return undefined;
  }
}

module.exports = { BuiltIns, attempt, builtInAt, isObject, isProxy };
