// `node:readline`.

const { Interface, sequences } = require("../internal/basics/lines.js");
const { nextTick } = require("../internal/basics/process.js");
const { unsupported } = require("../internal/errors.js");
const promises = require("./readline/promises.js");

Object.defineProperty(Interface.prototype.question, Symbol.for("nodejs.util.promisify.custom"), {
  value: promises.Interface.prototype.question,
});

/** @type {Record<string, any>} */
const readline = {
  Interface,
  promises,
  /** @type {(input: unknown, output?: unknown) => unknown} */
  createInterface: (input, output) => new Interface(input, output),
  emitKeypressEvents() {
    throw unsupported("emitKeypressEvents of node:readline", "a cell has no terminal, so read lines");
  },
};

for (const [name, sequence] of Object.entries(sequences)) {
  readline[name] = (/** @type {any} */ stream, /** @type {any[]} */ ...args) => {
    const callback = typeof args.at(-1) === "function" ? args.pop() : undefined;
    if (stream) return stream.write(sequence(...args), callback);
    if (callback) nextTick(callback, null);
    return true;
  };
}

module.exports = readline;
