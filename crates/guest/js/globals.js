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
 * Adds globals whose values are made on first use, so that a pad stores only what it has used.
 * @param {Record<string, () => unknown>} makers
 */
function defineLazyGlobals(makers) {
  for (const [name, make] of entries(makers)) {
    /** @type {unknown} It is kept here too, since a frozen `globalThis` keeps the getter. */
    let made;
    /** @param {unknown} value */
    const set = (value) => (Reflect.defineProperty(globalThis, name, hidden(value)), value);
    const get = () => set((made ??= despiteChanges(make)));
    lazyGetters.add(get);
    defineProperty(globalThis, name, { get, set, configurable: true, enumerable: false });
  }
}

/** @param {Function} getter */
const isLazyGlobal = (getter) => lazyGetters.has(getter);

module.exports = { defineGlobals, defineHidden, defineLazyGlobals, isLazyGlobal };
