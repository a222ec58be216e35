// `process`. A cell sees its caller's environment and directory, under what the pad has set.

const { beforeEachCell } = require("cellkeep:cells");
const { exit, print, setTimeZone } = require("cellkeep:native");
const { op } = require("cellkeep:ops");

const callerVariable = op("process.variable");
const callerVariableNames = op("process.variableNames");
const callerDirectory = op("process.directory");
const findDirectory = op("process.findDirectory");

/** @type {Map<string, string | undefined>} What cells have set, or deleted. */
const settings = new Map();
/** @type {string | undefined} */
let directory;

/** @type {(name: string) => string | undefined} */
const variable = (name) => (settings.has(name) ? settings.get(name) : (callerVariable(name) ?? undefined));
/** @type {() => string[]} */
const variableNames = () =>
  [...new Set([...callerVariableNames(), ...settings.keys()])].filter(
    (name) => !settings.has(name) || settings.get(name) !== undefined,
  );

function applyTimeZone() {
  if (settings.has("TZ")) setTimeZone(settings.get("TZ"));
}
beforeEachCell.push(applyTimeZone);

/** @type {(name: string | symbol, value: string | undefined) => true} */
function set(name, value) {
  settings.set(String(name), value);
  applyTimeZone();
  return true;
}

const inspectable = { [Symbol.for("nodejs.util.inspect.custom")]: () => ({ ...env }) };
/** @type {object} */
const env = new Proxy(Object.create(inspectable), {
  get: (target, name) => (typeof name === "string" ? variable(name) : undefined) ?? target[name],
  set: (_, name, value) => set(name, String(value)),
  deleteProperty: (_, name) => set(name, undefined),
  has: (_, name) => typeof name === "string" && variableNames().includes(name),
  ownKeys: variableNames,
  // An accessor, so that listing the names reads no value into the heap.
  getOwnPropertyDescriptor: (_, name) =>
    typeof name === "string" && variableNames().includes(name)
      ? { get: () => variable(name), enumerable: true, configurable: true }
      : undefined,
});

/** @returns {string} */
const cwd = () => directory ?? callerDirectory();

/** @param {1 | 2} descriptor */
const output = (descriptor) => ({
  write: (/** @type {string | Uint8Array} */ data) => (print(descriptor, data), true),
});

module.exports = {
  env,
  cwd,
  chdir: (/** @type {string} */ to) => void (directory = findDirectory(cwd(), to)),
  exit: (code = 0) => exit(Number(code)),
  platform: "linux",
  stdout: output(1),
  stderr: output(2),
};
