// A pad's variables, and what an assignment to a name that it lacks does.

const native = require("cellkeep:native");
const { SturdySet, each } = require("./sturdy.js");

const { create, defineProperty, getOwnPropertyNames, getPrototypeOf, hasOwn, setPrototypeOf } = Object;

/** Each own property is a variable. One that was imported is an accessor, so that it stays live. */
const variables = native.newPad();
/** The names that cells find after their variables and before the globals: see `provided.js`. */
const provided = create(getPrototypeOf(variables));
setPrototypeOf(variables, provided);

/** @type {Set<string>} */
const builtIns = new SturdySet();
/** @type {Set<string>} What the running cell declares. */
const declared = new SturdySet();
/** @type {Set<string>} What the running cell assigns to at its top level. */
const assigned = new SturdySet();

/** @type {(set: Set<string>, names: string[]) => void} */
function refill(set, names) {
  set.clear();
  each(names, (name) => set.add(name));
}

const noteBuiltIns = () => refill(builtIns, [globalThis, provided].flatMap(getOwnPropertyNames));
const builtInNames = () => [...builtIns];
/** @type {(name: string) => any} The object on which cells find a built-in. */
const holderOf = (name) => (hasOwn(provided, name) ? provided : globalThis);
/** @param {string} name */
const isBuiltIn = (name) => builtIns.has(name);

/**
 * @param {string} name
 * @param {unknown} value
 */
function define(name, value) {
  const descriptor = { __proto__: null, value, writable: true, enumerable: true, configurable: true };
  defineProperty(variables, name, descriptor);
}

/**
 * Makes a variable that follows `get` until it is assigned.
 * @param {string} name
 * @param {() => unknown} get
 */
function defineLive(name, get) {
  defineProperty(variables, name, { get, set: (value) => define(name, value), enumerable: true, configurable: true });
}

/** @param {import("cellkeep:native").Names} names */
function expect(names) {
  refill(declared, names.declared);
  refill(assigned, names.assigned);
  each(names.hoisted, (name) => hasOwn(variables, name) || define(name, undefined));
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function assignNewName(name, value) {
  // A built-in is only ever hidden, so that modules keep the real one.
  if (declared.has(name) || builtIns.has(name)) define(name, value);
  else if (hasOwn(globalThis, name)) /** @type {any} */ (globalThis)[name] = value;
  else if (assigned.has(name)) define(name, value);
  else throw new ReferenceError(`${name} is not defined`);
}

/**
 * Removes variables. If one of the names is not a variable, none is removed.
 * @param {string[]} names
 */
function forget(...names) {
  const unknown = names.filter((name) => !hasOwn(variables, name));
  if (unknown.length > 0) throw new ReferenceError(`the pad has no variable named ${unknown.join(", ")}`);
  for (const name of names) delete variables[name];
}

module.exports = {
  assignNewName,
  builtInNames,
  define,
  defineLive,
  expect,
  forget,
  holderOf,
  isBuiltIn,
  noteBuiltIns,
  provided,
  variables,
};
