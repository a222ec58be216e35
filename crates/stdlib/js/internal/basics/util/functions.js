// The functions of `node:util` that wrap other functions.

const { globals: timers } = require("cellkeep:timers");
const { checkType, codedError } = require("../../errors.js");
const { emitWarning, nextTick } = require("../process.js");

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");

/** The timers take their callback first, so they have forms of their own. @param {unknown} original */
function promisedTimer(original) {
  const name = original === timers.setTimeout ? "setTimeout" : original === timers.setImmediate && "setImmediate";
  return name && require("../../../node/timers/promises.js")[name];
}

/** @param {any} original */
function promisify(original) {
  checkType(original, "original", "function");
  let promised = original[PROMISIFIED] ?? promisedTimer(original);
  if (promised) checkType(promised, "util.promisify.custom", "function");
  else {
    /** @this {unknown} @param {unknown[]} args */
    promised = function (...args) {
      return new Promise((resolve, reject) => {
        original.call(this, ...args, (/** @type {unknown} */ error, /** @type {unknown} */ value) =>
          error ? reject(error) : resolve(value),
        );
      });
    };
    Object.defineProperties(promised, Object.getOwnPropertyDescriptors(original));
  }
  return Object.defineProperty(promised, PROMISIFIED, { value: promised, configurable: true });
}
promisify.custom = PROMISIFIED;

/** @param {Function} original */
function callbackify(original) {
  checkType(original, "original", "function");
  /** @this {unknown} @param {any[]} args */
  function callbackified(...args) {
    const last = args.pop();
    checkType(last, "last argument", "function");
    const callback = last.bind(this);
    /** @param {unknown} reason */
    const asError = (reason) =>
      reason || codedError(Error, "ERR_FALSY_VALUE_REJECTION", "Promise was rejected with falsy value", { reason });
    original.apply(this, args).then(
      (/** @type {unknown} */ value) => nextTick(callback, null, value),
      (/** @type {unknown} */ reason) => nextTick(callback, asError(reason)),
    );
  }
  return Object.defineProperties(callbackified, {
    name: { value: `${original.name}Callbackified` },
    length: { value: original.length + 1 },
  });
}

/** @type {Set<unknown>} The codes that have been warned of, and the functions that have none. */
const warned = new Set();

/** @type {(original: Function, message: string, code?: string) => Function} */
function deprecate(original, message, code) {
  /** @this {unknown} @param {unknown[]} args */
  function deprecated(...args) {
    if (!warned.has(code ?? deprecated)) emitWarning(message, "DeprecationWarning", code);
    warned.add(code ?? deprecated);
    return new.target ? Reflect.construct(original, args, new.target) : original.apply(this, args);
  }
  if (original.prototype) deprecated.prototype = original.prototype;
  return Object.setPrototypeOf(Object.defineProperty(deprecated, "length", { value: original.length }), original);
}

/** @type {(child: Function, parent: Function) => void} */
function inherits(child, parent) {
  checkType(child, "ctor", "function");
  checkType(parent, "superCtor", "function");
  checkType(parent.prototype, "superCtor.prototype", "object");
  Object.defineProperty(child, "super_", { value: parent, writable: true, configurable: true });
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

module.exports = { callbackify, deprecate, inherits, promisify };
