// What a snapshot counts as a variable: the pad's own, and those that cells have put on `globalThis`.

const pad = require("../pad.js");

/** Starts the name of a part that is a global. */
const GLOBAL = "globalThis.";

/**
 * Whether a global that is no built-in travels: it is as an assignment would make it.
 * @param {PropertyDescriptor} [descriptor]
 */
const isCarried = (descriptor) => Boolean(descriptor?.writable && descriptor.enumerable && descriptor.configurable);

const addedGlobals = () =>
  Object.keys(globalThis).filter(
    (name) => !pad.isBuiltIn(name) && isCarried(Object.getOwnPropertyDescriptor(globalThis, name)),
  );

const partNames = () => [...Object.keys(pad.variables), ...addedGlobals().map((name) => GLOBAL + name)];

/**
 * @param {string} name
 * @param {unknown} value
 */
function setVariable(name, value) {
  if (name.startsWith(GLOBAL)) Object.assign(globalThis, { [name.slice(GLOBAL.length)]: value });
  else pad.define(name, value);
}

function clearVariables() {
  for (const name of Object.keys(pad.variables)) delete pad.variables[name];
  for (const name of addedGlobals()) Reflect.deleteProperty(globalThis, name);
}

module.exports = { GLOBAL, addedGlobals, clearVariables, isCarried, partNames, setVariable };
