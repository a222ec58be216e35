// node:vm. A pad has one realm, so there are no contexts.

const { evaluate } = require("cellkeep:native");
const { checkType, unsupported } = require("../internal/errors.js");

/** @typedef {{ filename?: string, timeout?: number, parsingContext?: object, contextExtensions?: object[] }} Options */

const NativeFunction = Function;

/** @param {string} name */
const refusing = (name) => () => {
  throw unsupported(
    `${name} of node:vm`,
    "use `runInThisContext` or `new Function`, or run a script with Node through `sh`",
  );
};

/** @param {Options | string} [given] */
function checked(given = {}) {
  const options = typeof given === "string" ? { filename: given } : given;
  for (const name of /** @type {const} */ (["timeout", "parsingContext", "contextExtensions"])) {
    if (options[name] !== undefined) refusing(`The option \`${name}\``)();
  }
  return options;
}

/** Throws unless it is a script, and leaves no variable behind. @param {string} code */
function checkSyntax(code) {
  // A function's body obeys `"use strict"`, but may hold `return` and `new.target`. With `eval` it is the reverse.
  NativeFunction(code);
  try {
    /** @type {Function} */ (evaluate("node:vm", '(code) => eval("throw null;" + code)'))(code);
  } catch (error) {
    if (error !== null) throw error;
  }
}

class Script {
  #code;
  #filename;

  /**
   * @param {string} code
   * @param {Options | string} [options]
   */
  constructor(code, options) {
    this.#code = String(code);
    this.#filename = checked(options).filename ?? "evalmachine.<anonymous>";
    // Programs make a script only to learn whether it parses.
    checkSyntax(this.#code.replace(/^#!/, "//"));
  }

  /** @param {Options} [options] */
  runInThisContext(options) {
    checked(options);
    return evaluate(this.#filename, this.#code);
  }

  runInContext() {
    refusing("runInContext")();
  }

  runInNewContext() {
    refusing("runInNewContext")();
  }
}

module.exports = {
  Script,
  /** @type {(code: string, parameters?: string[], options?: Options) => Function} */
  compileFunction(code, parameters = [], options = {}) {
    checkType(code, "code", "string");
    checked(options);
    return NativeFunction(...parameters, code);
  },
  createContext: refusing("createContext"),
  isContext: () => false,
  runInContext: refusing("runInContext"),
  runInNewContext: refusing("runInNewContext"),
  /** @type {(code: string, options?: Options | string) => unknown} */
  runInThisContext: (code, options) => new Script(code, options).runInThisContext(),
};
