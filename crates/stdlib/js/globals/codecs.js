// `crypto`, `Intl`, and the locale-aware methods, whose arguments QuickJS would silently ignore.

const { defineHidden, defineLazyGlobals } = require("cellkeep:globals");

defineLazyGlobals({
  Crypto: () => require("../internal/crypto/web.js").Crypto,
  CryptoKey: () => require("../internal/crypto/keys.js").CryptoKey,
  Intl: () => require("../intl/namespace.js"),
  SubtleCrypto: () => require("../internal/crypto/subtle.js").SubtleCrypto,
  crypto: () => require("../internal/crypto/web.js").crypto,
});

/**
 * Adds methods that load their script when they are first called.
 * @param {object} prototype
 * @param {string} script It exports each method as a function of `this` and the arguments.
 * @param {string[]} names
 */
function defineMethods(prototype, script, ...names) {
  for (const name of names) {
    /** @type {Function | undefined} */
    let method;
    defineHidden(prototype, {
      /** @type {(a: unknown, b: unknown, c: unknown) => unknown} */
      [name](a, b, c) {
        return (method ??= require(`../intl/${script}.js`)[name])(this, a, b, c);
      },
    });
    Object.defineProperty(Reflect.get(prototype, name), "length", { value: name === "localeCompare" ? 1 : 0 });
  }
}

defineMethods(Number.prototype, "number-format", "toLocaleString");
defineMethods(BigInt.prototype, "number-format", "toLocaleString");
defineMethods(Date.prototype, "date-time-format", "toLocaleString", "toLocaleDateString", "toLocaleTimeString");
defineMethods(String.prototype, "text", "localeCompare", "toLocaleLowerCase", "toLocaleUpperCase");
defineMethods(Array.prototype, "phrases", "toLocaleString");
defineMethods(Object.getPrototypeOf(Uint8Array.prototype), "phrases", "toLocaleString");
