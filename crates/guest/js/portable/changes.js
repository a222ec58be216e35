// Finds what has been changed in the built-ins, by comparing them with those of a realm that has just booted.
//
// This runs in that realm, where no cell has had a chance to replace what it calls.

const native = require("cellkeep:native");
const { startKeeping } = require("../last-match.js");
const { provided } = require("../pad.js");
const { scriptOf } = require("../sources.js");
const { attempt, isObject, isProxy } = require("./builtins.js");
const { fileOf, ownValue } = require("./functions.js");
const roots = require("./roots.js");
const { isCarried } = require("./variables.js");

const { defineProperty, deleteProperty, getOwnPropertyDescriptor, getPrototypeOf, isExtensible, ownKeys } = Reflect;

/** What differs between realms, or follows from what a pad has loaded or run. */
const OWN_STATE = new Set(["performance.timeOrigin", "process.exitCode", "require.cache", "node:module._cache"]);
const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");

/** @type {(used: any, fresh: any) => boolean} Objects are alike until their properties are compared. */
function areAlike(used, fresh) {
  if (typeof used !== typeof fresh || native.className(used) !== native.className(fresh)) return false;
  if (typeof used === "function" && !isProxy(used))
    return fileOf(used) === fileOf(fresh) && scriptOf(used) === scriptOf(fresh);
  return typeof used === "symbol" ? used.description === fresh.description : isObject(used) || Object.is(used, fresh);
}

/**
 * The own keys of an object, by the end of their paths. Each realm makes its own symbols.
 * @param {object} holder
 */
const keysOf = (holder) =>
  new Map(ownKeys(holder).map((key) => [typeof key === "symbol" ? `[${key.description}]` : `.${key}`, key]));

/** @type {(holder: object, descriptor: PropertyDescriptor) => unknown} */
const read = (holder, { get, value }) => (get ? attempt(() => Reflect.apply(get, holder, [])) : value);

/** @typedef {[used: object, fresh: object, path: string]} Pair */

class Comparison {
  /** @type {string[]} */
  changes = [];
  /** @type {Set<object>} */
  #seen = new Set();
  /** @type {Pair[]} Breadth first, so that each gets its shortest path. */
  #queue = [];
  /** @type {Pair[]} These wait, since most have a better path. */
  #prototypes = [];

  /** @type {(used: unknown, fresh: unknown, path: string) => void} */
  add(used, fresh, path) {
    if (isObject(used) && isObject(fresh) && !isProxy(used)) this.#queue.push([used, fresh, path]);
  }

  run() {
    for (const pair of this.#queue) if (!this.#seen.has(pair[0])) this.#compare(pair);
    this.#queue = [];
  }

  /** Compares what only a prototype leads to. */
  finish() {
    while ((this.#queue = this.#prototypes.splice(0)).length > 0) this.run();
    return this.changes;
  }

  /** @param {Pair} pair */
  #compare([used, fresh, path]) {
    this.#seen.add(used);
    const [usedKeys, freshKeys, changed] = [keysOf(used), keysOf(fresh), /** @type {string[]} */ ([])];
    for (const [step, key] of new Map([...freshKeys, ...usedKeys])) {
      const [now, before] = [
        getOwnPropertyDescriptor(used, key),
        getOwnPropertyDescriptor(fresh, freshKeys.get(step) ?? key),
      ];
      const isGlobal = fresh === globalThis && typeof key === "string";
      const name = isGlobal && before ? key : path + step;
      if (OWN_STATE.has(name)) continue;
      if (now && before ? this.#isIntact(now, before, [used, fresh, name]) : isGlobal && isCarried(now)) continue;
      // `util.promisify` marks what it returns as its own promisified form.
      if (!before && key === PROMISIFIED && now?.value === used) continue;
      changed.push(name);
      attempt(() => (before ? defineProperty(used, key, before) : deleteProperty(used, key)));
    }
    const [parent, freshParent] = [getPrototypeOf(used), getPrototypeOf(fresh)];
    const hasItsParent = areAlike(parent, freshParent);
    if (parent && freshParent && hasItsParent) this.#prototypes.push([parent, freshParent, `${path}.__proto__`]);
    // Freezing changes every property, and is one change.
    this.changes.push(...(hasItsParent && isExtensible(used) === isExtensible(fresh) ? changed : [path]));
  }

  /** @type {(now: PropertyDescriptor, before: PropertyDescriptor, place: Pair) => boolean} */
  #isIntact(now, before, [used, fresh, path]) {
    const [isValue, wasValue] = ["value" in now, "value" in before];
    if (isValue && wasValue && (now.writable !== before.writable || now.enumerable !== before.enumerable)) return false;
    // One of our own getters may have made way for its value, in either realm.
    if (!isValue && wasValue) return fileOf(now.get)?.startsWith("cellkeep:") === true;
    if (!isValue && !(areAlike(now.get, before.get) && areAlike(now.set, before.set))) return false;
    // Of other accessors, only a setting such as `Error.stackTraceLimit` is read.
    if (!isValue && !(typeof used === "function" && now.set)) return true;
    const [value, original] = [read(used, now), read(fresh, before)];
    if (!areAlike(value, original)) return false;
    this.add(value, original, path);
    return true;
  }
}

/**
 * Undoes each change too, so that the export works as it was written, and takes nothing of a cell's for a built-in.
 * @param {import("cellkeep:native").UsedRealm} used
 * @returns {string[]} The path of each change.
 */
function undoChanges(used) {
  const { load } = /** @type {any} */ (require("../loader.js"));
  const scripts = [...Map.prototype.entries.call(used.scripts)].filter(([path]) => path.startsWith("library/"));
  // All of them, since scripts add to each other's classes as they load.
  const loaded = scripts.map(([path]) => attempt(() => load(path)));
  // That change to `RegExp` is our own.
  if (Map.prototype.get.call(used.scripts, "guest/last-match.js").exports.state.isKeeping) startKeeping();

  const comparison = new Comparison();
  for (const [name, root] of Object.entries(roots)) comparison.add(used.roots[name], root, name);
  for (const name of Object.getOwnPropertyNames(provided)) {
    const value = ownValue(used.provided, name);
    if (value) comparison.add(value, provided[name], name);
  }
  // Before the modules, so that what has a global goes by that name.
  comparison.run();
  scripts.forEach(([path, script], index) => {
    const name = /^library\/node\/(.*)\.js$/.exec(path)?.[1];
    if (name) comparison.add(script.exports, loaded[index], `node:${name}`);
  });
  comparison.run();
  return comparison.finish();
}

module.exports = { undoChanges };
