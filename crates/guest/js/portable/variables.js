// What a snapshot counts as a variable: the pad's own, and those that cells have put on `globalThis`.

const pad = require("../pad.js");

/** Starts the name of a part that is a global. */
const GLOBAL = "globalThis.";

const addedGlobals = () => Object.keys(globalThis).filter((name) => !pad.isBuiltIn(name));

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

module.exports = { GLOBAL, addedGlobals, clearVariables, partNames, setVariable };
