// Functions travel as source, and are compiled again as a cell would be.

const native = require("cellkeep:native");
const { runtime } = require("../cells.js");
const { keepLastMatchFor } = require("../last-match.js");
const pad = require("../pad.js");
const { scriptOf } = require("../sources.js");

const { defineProperty, getOwnPropertyDescriptor } = Object;

/** The file name of functions that came from a snapshot. */
const RESTORED = "snapshot";

/** @type {(value: unknown) => string | undefined} Nothing for a native or bound function, or for any other value. */
const fileOf = (value) =>
  typeof value === "function" ? Reflect.get(Function.prototype, "fileName", value) : undefined;

/** @param {unknown} value */
function isFromCell(value) {
  const file = fileOf(value);
  return file !== undefined && (file === RESTORED || /^cell \d+$/.test(file));
}

/** @type {(object: object, key: PropertyKey) => any} Runs no getter. */
const ownValue = (object, key) => getOwnPropertyDescriptor(object, key)?.value;

/** @type {(owner: Function, place: import("cellkeep:native").MemberPlace) => Function | undefined} */
function memberAt(owner, { isStatic, key, slot }) {
  const holder = isStatic ? owner : ownValue(owner, "prototype");
  return getOwnPropertyDescriptor(holder, typeof key === "string" ? key : Reflect.get(Symbol, key[1]))?.[slot];
}

/** Takes the functions of one export apart. */
class Functions {
  /** @type {Map<string, ReturnType<typeof native.defineFunction>>} Many closures may share one script. */
  #definitions = new Map();
  /** @type {Map<unknown, import("./format").Description>} What comes back as a piece of its class. */
  #pieces = new Map();

  /**
   * @param {Function} value It is from a cell.
   * @returns {import("./format").Description}
   */
  describe(value) {
    const piece = this.#pieces.get(value);
    if (piece) return piece;
    const definition = this.#define(value);
    if ("obstacle" in definition)
      throw new TypeError(`a ${isClass(value) ? "class" : "function"} that ${definition.obstacle}`);
    const { kind, source, variable, members, isRedacted } = definition;
    if (kind === "Class") this.#notePieces(value, members);
    return { kind, detail: { source, variable }, isRedacted, isComplete: kind === "Class" };
  }

  /**
   * @param {object} object
   * @param {any} constructor Its own property of that name.
   * @returns {import("./format").Description | undefined} Nothing, unless it is the prototype of a class.
   */
  describePrototype(object, constructor) {
    if (isFromCell(constructor) && isClass(constructor) && ownValue(constructor, "prototype") === object) {
      const definition = this.#define(constructor);
      this.#notePieces(constructor, "members" in definition ? definition.members : []);
    }
    return this.#pieces.get(object);
  }

  /** @param {Function} value */
  #define(value) {
    const script = scriptOf(value);
    let definition = this.#definitions.get(script);
    if (!definition) this.#definitions.set(script, (definition = native.defineFunction(script)));
    return definition;
  }

  /**
   * @param {Function} owner
   * @param {import("cellkeep:native").Member[]} members
   */
  #notePieces(owner, members) {
    const prototype = ownValue(owner, "prototype");
    this.#pieces.set(prototype, { kind: "Prototype", contents: [owner], isComplete: true });
    const candidates = [owner, prototype].map((holder) => native.ownProperties(holder)[2].flat());
    for (const { ending, place } of members) {
      /** @param {any} member */
      const isOriginal = (member) =>
        fileOf(member) === fileOf(owner) && !this.#pieces.has(member) && scriptOf(member).endsWith(ending);
      // One whose key was computed can be anywhere.
      const member = [memberAt(owner, place)].find(isOriginal) ?? candidates[place.isStatic ? 0 : 1].find(isOriginal);
      if (member) this.#pieces.set(member, { kind: "Member", detail: place, contents: [owner] });
    }
  }
}

/** @type {(value: any) => boolean} A method may be named `class`. */
const isClass = (value) => /^class\b(?!\s*\()/.test(scriptOf(value));

/** @typedef {{ source: string, variable: string | null }} Detail */

/** @type {WeakMap<Detail, import("cellkeep:native").CompiledCell>} */
const compiled = new WeakMap();

/**
 * @param {Detail} detail
 * @param {string} cell Its result is the function.
 */
function evaluate(detail, cell) {
  const script = compiled.get(detail) ?? native.compileCell(RESTORED, cell);
  if ("problem" in script) throw new SyntaxError(script.problem);
  compiled.set(detail, script);
  keepLastMatchFor(cell);
  const run = () => native.promiseState(script.body(pad.variables, runtime));
  const [state, outcome] = /** @type {[string, any]} */ (detail.variable ? borrowing(detail.variable, run) : run());
  if (state !== "fulfilled") throw outcome;
  return outcome[0];
}

/**
 * Puts a constructor in a variable's place for as long as `run` takes.
 * @template T
 * @param {string} name
 * @param {() => T} run
 */
function borrowing(name, run) {
  const before = getOwnPropertyDescriptor(pad.variables, name);
  pad.define(name, Object);
  try {
    return run();
  } finally {
    if (before) defineProperty(pad.variables, name, before);
    else delete pad.variables[name];
  }
}

/** @type {import("./format").Kind} */
const expression = { secrecy: "code", make: (_, detail) => evaluate(detail, `(${detail.source})`) };

/** @type {Record<string, import("./format").Kind>} */
const kinds = {
  Function: expression,
  Class: expression,
  Declaration: { secrecy: "code", make: (_, detail) => evaluate(detail, `${detail.source};${detail.variable}`) },
  Method: {
    secrecy: "code",
    make: (_, detail) =>
      native
        .ownProperties(evaluate(detail, `({${detail.source}})`))[2]
        .flat()
        .find(Boolean),
  },
  Member: { secrecy: "code", make: (content, place) => memberAt(content(0), place) },
  Prototype: { secrecy: "code", make: (content) => content(0).prototype },
};

module.exports = { Functions, fileOf, isFromCell, kinds, ownValue };
