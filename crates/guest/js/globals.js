// Adding properties as built-ins have them: writable, and not enumerable.

const { despiteChanges } = require("./repair.js");

const { defineProperty, entries } = Object;

/** @type {WeakSet<Function>} */
const lazyGetters = new WeakSet();

/** @param {unknown} value */
const hidden = (value) => ({ __proto__: null, value, writable: true, configurable: true, enumerable: false });

/**
 * @param {object} target
 * @param {Record<string, unknown>} values
 */
function defineHidden(target, values) {
  for (const [name, value] of entries(values)) defineProperty(target, name, hidden(value));
}

/** @param {Record<string, unknown>} values */
const defineGlobals = (values) => defineHidden(globalThis, values);

/**
 * Adds a property whose value is made on first use, so that a pad stores only what it has used.
 * @param {object} target
 * @param {string} name
 * @param {() => unknown} make
 * @param {(value: unknown) => void} [set] What an assignment before then does, if not replace it.
 */
function defineLazy(target, name, make, set) {
  /** @type {unknown} It is kept here too, since a frozen target keeps the getter. */
  let made;
  /** @param {unknown} value */
  const keep = (value) => (Reflect.defineProperty(target, name, hidden(value)), value);
  const get = () => keep((made ??= despiteChanges(make)));
  lazyGetters.add(get);
  defineProperty(target, name, { get, set: set ?? keep, configurable: true, enumerable: false });
}

/** @param {Record<string, () => unknown>} makers */
function defineLazyGlobals(makers) {
  for (const [name, make] of entries(makers)) defineLazy(globalThis, name, make);
}

/** @param {Function} getter */
const isLazyGlobal = (getter) => lazyGetters.has(getter);

module.exports = { defineGlobals, defineHidden, defineLazy, defineLazyGlobals, isLazyGlobal };
