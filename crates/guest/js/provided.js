// The names that cells have without an import and Node does not, such as `path` and `sh`.
//
// They are kept apart from the globals, so that a package that assigns to an undeclared `path` takes nothing from cells.

const { defineLazy } = require("./globals.js");
const pad = require("./pad.js");

const { defineProperty, entries, hasOwn, keys, prototype: objectPrototype } = Object;
const { get, set } = Reflect;
const NativeError = Error;
const FROM_CELL = /^.*\n {4}at (.* \()?cell \d+\b/;

/** @param {Record<string, () => unknown>} makers */
function provide(makers) {
  for (const [name, make] of entries(makers)) defineLazy(pad.provided, name, make, (value) => pad.define(name, value));
}

/**
 * For names that no import gives, which a local file may need too. It gets them as globals.
 * @param {Record<string, () => unknown>} makers
 */
function provideToFilesToo(makers) {
  provide(makers);
  for (const name of keys(makers)) {
    /** @type {{ value: unknown } | undefined} */
    let replaced;
    defineProperty(globalThis, name, {
      get: () => (replaced ? replaced.value : pad.provided[name]),
      set: (value) => ((replaced = { value }), noteGlobal(name)),
      configurable: true,
    });
  }
}

/**
 * A cell that sets `globalThis.path` itself means that by `path` from then on.
 * @param {string | symbol} name
 */
function noteGlobal(name) {
  if (typeof name !== "string" || !hasOwn(pad.provided, name) || hasOwn(pad.variables, name)) return;
  if (FROM_CELL.test(`${new NativeError().stack}`)) pad.defineLive(name, () => get(globalThis, name));
}

/** @type {(name: string | symbol, value: unknown, receiver: object) => void} */
function assignNewGlobal(name, value, receiver) {
  if (!set(objectPrototype, name, value, receiver)) throw new TypeError(`cannot add the global ${String(name)}`);
  if (receiver === globalThis) noteGlobal(name);
}

module.exports = { assignNewGlobal, provide, provideToFilesToo };
