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
    NativeFunction(this.#code.replace(/^#!/, "//"));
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
