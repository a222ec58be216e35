// Where the paths to built-ins start: at the global object, or at an intrinsic that no global leads to.

const { getPrototypeOf } = Object;

/** @type {Record<string, object>} */
module.exports = {
  globalThis,
  "%AsyncFunction.prototype%": getPrototypeOf(async () => {}),
  "%AsyncGeneratorFunction.prototype%": getPrototypeOf(async function* () {}),
  "%GeneratorFunction.prototype%": getPrototypeOf(function* () {}),
  "%ArrayIteratorPrototype%": getPrototypeOf([].keys()),
  "%MapIteratorPrototype%": getPrototypeOf(new Map().keys()),
  "%SetIteratorPrototype%": getPrototypeOf(new Set().keys()),
  "%StringIteratorPrototype%": getPrototypeOf(""[Symbol.iterator]()),
  "%RegExpStringIteratorPrototype%": getPrototypeOf("".matchAll(/./g)),
};
