// Adding properties as built-ins have them: writable, and not enumerable.

const { defineProperty, entries } = Object;

/** @type {WeakSet<Function>} */
const lazyGetters = new WeakSet();

/**
 * @param {object} target
 * @param {Record<string, unknown>} values
 */
function defineHidden(target, values) {
  for (const [name, value] of entries(values)) {
    defineProperty(target, name, { value, writable: true, configurable: true, enumerable: false });
  }
}

/** @param {Record<string, unknown>} values */
const defineGlobals = (values) => defineHidden(globalThis, values);

/**
 * Adds globals whose values are made on first use, so that a pad stores only what it has used.
 * @param {Record<string, () => unknown>} makers
 */
function defineLazyGlobals(makers) {
  for (const [name, make] of entries(makers)) {
    /** @param {unknown} value */
    const set = (value) => (defineGlobals({ [name]: value }), value);
    const get = () => set(make());
    lazyGetters.add(get);
    defineProperty(globalThis, name, { get, set, configurable: true, enumerable: false });
  }
}

/** @param {Function} getter */
const isLazyGlobal = (getter) => lazyGetters.has(getter);

module.exports = { defineGlobals, defineHidden, defineLazyGlobals, isLazyGlobal };
