// `console.Console`.

const { createConsole } = require("cellkeep:console");
const { codedError } = require("../errors.js");
const { callable } = require("./callable.js");
const { wantsColor } = require("./colors.js");

const METHODS = Symbol("methods");

const Console = callable(class Console {}, (console, first, second) => {
  const options = typeof first?.write === "function" ? { stdout: first, stderr: second } : (first ?? {});
  const { stdout, stderr = stdout, colorMode = "auto", groupIndentation, inspectOptions } = options;
  for (const [name, stream] of Object.entries({ stdout, stderr })) {
    if (typeof stream?.write === "function") continue;
    throw codedError(
      TypeError,
      "ERR_CONSOLE_WRITABLE_STREAM",
      `Console expects a writable stream instance for ${name}`,
    );
  }
  /** @param {1 | 2} descriptor */
  const streamOf = (descriptor) => (descriptor === 1 ? stdout : stderr);
  /** @param {1 | 2} descriptor */
  const optionsFor = (descriptor) => ({
    colors: colorMode === "auto" ? wantsColor(streamOf(descriptor)) : colorMode,
    ...inspectOptions,
  });
  const methods = createConsole((descriptor, line) => streamOf(descriptor).write(`${line}\n`), {
    groupIndentation,
    optionsFor,
  });
  // A subclass's own methods stay, and reach these through `super`.
  Object.defineProperty(console, METHODS, { value: methods });
  for (const name of Object.keys(methods)) console[name] = console[name].bind(console);
});

for (const name of Object.keys(createConsole(() => {}))) {
  Console.prototype[name] = function (/** @type {unknown[]} */ ...args) {
    this[METHODS][name](...args);
  };
}

module.exports = { Console };
