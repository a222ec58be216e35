// A cell sees its caller's environment and directory, under what the pad has set.

const { beforeEachCell } = require("cellkeep:cells");
const { setTimeZone } = require("cellkeep:native");
const { op } = require("cellkeep:ops");

const callerVariable = op("process.variable");
const callerHasVariable = op("process.hasVariable");
const callerVariableNames = op("process.variableNames");
const callerDirectory = op("process.directory");

/** @type {Map<string, string | undefined>} What cells have set, or deleted. */
const settings = new Map();
/** @type {{ directory: string | undefined }} Where `process.chdir` has gone. Ops on paths take it first. */
const chosen = { directory: undefined };

/** @type {(name: string) => string | undefined} */
const variable = (name) => (settings.has(name) ? settings.get(name) : (callerVariable(name) ?? undefined));
/** @type {(name: string | symbol) => boolean} */
const hasVariable = (name) =>
  typeof name === "string" && (settings.has(name) ? settings.get(name) !== undefined : callerHasVariable(name));

function applyTimeZone() {
  if (settings.has("TZ")) setTimeZone(settings.get("TZ"));
}
beforeEachCell.push(applyTimeZone);

/** @type {(name: string | symbol, value: string | undefined) => true} */
function set(name, value) {
  // The system cannot hold such a name, and ends a value at its first NUL.
  if (typeof name === "string" && name && !name.includes("=") && !name.includes("\0"))
    settings.set(name, value?.split("\0", 1)[0]);
  if (typeof name === "string" && value) require("cellkeep:portable/secrets").noteSetting(name, value);
  applyTimeZone();
  return true;
}

const inspectable = { [Symbol.for("nodejs.util.inspect.custom")]: () => ({ ...env }) };
/** @type {Record<string, string | undefined>} */
const env = new Proxy(Object.create(inspectable), {
  get: (target, name) => (typeof name === "string" ? variable(name) : undefined) ?? target[name],
  set: (_, name, value) => set(name, `${value}`),
  defineProperty: (_, name, { value }) => set(name, `${value}`),
  deleteProperty: (_, name) => set(name, undefined),
  has: (_, name) => hasVariable(name),
  ownKeys: () => [...new Set([...callerVariableNames(), ...settings.keys()])].filter(hasVariable),
  // An accessor, so that listing the names reads no value into the heap.
  getOwnPropertyDescriptor: (_, name) =>
    hasVariable(name) ? { get: () => variable(String(name)), enumerable: true, configurable: true } : undefined,
  preventExtensions: () => false,
});

/** @returns {string} */
const cwd = () => chosen.directory ?? callerDirectory();

module.exports = { chosen, cwd, env, settings };
