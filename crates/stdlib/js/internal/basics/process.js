// What this area needs of `process`, which is loaded only then.

/** @type {() => any} */
const process = () => require("../../node/process.js");

module.exports = {
  /** @type {(callback: (...args: any[]) => unknown, ...args: unknown[]) => void} */
  nextTick: (callback, ...args) => process().nextTick(callback, ...args),
  /** @type {(...args: unknown[]) => void} */
  emitWarning: (...args) => process().emitWarning(...args),
  process,
};
