// Decides what an object is, and whether it can come back exactly. `src/portable/walk.rs` asks.

const native = require("cellkeep:native");
const { isProxy } = require("./builtins.js");
const { Functions, fileOf, isFromCell, ownValue } = require("./functions.js");
const { KINDS, LANGUAGE, LIBRARY } = require("./kinds.js");

const { getOwnPropertyNames, getPrototypeOf } = Object;
const { stringify } = JSON;

/** Thrown when more built-ins have become known, so that what has been walked may now have a name. */
const AGAIN = Symbol("again");

/** @type {Record<string, string | undefined>} */
const WORDS = { Generator: "a suspended generator", AsyncGenerator: "a suspended generator", Promise: "a promise" };

/** @type {Map<unknown, string>} */
const WELL_KNOWN_SYMBOLS = new Map(getOwnPropertyNames(Symbol).map((name) => [Reflect.get(Symbol, name), name]));

class Describer {
  #builtIns;
  #functions = new Functions();
  /** @type {Map<object | null, Function | undefined>} */
  #foreignClasses = new Map([[null, undefined]]);

  /** @param {InstanceType<typeof import("./builtins.js").BuiltIns>} builtIns */
  constructor(builtIns) {
    this.#builtIns = builtIns;
  }

  /**
   * @param {object | symbol} value
   * @returns {string[] | undefined} Its slot, if it travels by name.
   */
  nameOf = (value) => {
    if (typeof value !== "symbol") return this.#builtIns.paths.get(value)?.toSpliced(0, 0, "built-in");
    const [name, key] = [WELL_KNOWN_SYMBOLS.get(value), Symbol.keyFor(value)];
    return name ? ["built-in", "Symbol", name] : key === undefined ? undefined : ["symbol", key];
  };

  /**
   * @param {object | symbol} value
   * @returns {import("./format").Description | string | undefined} With its detail as JSON. For what cannot travel,
   * the words for it. Nothing, if the variable must be walked again.
   */
  describe = (value) => {
    try {
      const description = this.#describe(value);
      return { ...description, detail: stringify(description.detail), secrecy: KINDS[description.kind]?.secrecy };
    } catch (/** @type {any} */ thrown) {
      return thrown === AGAIN ? undefined : String(thrown?.message ?? "too large for the memory that is left");
    }
  };

  /**
   * @param {any} object
   * @returns {import("./format").Description}
   */
  #describe(object) {
    if (typeof object === "symbol") return { kind: "UniqueSymbol", contents: [object.description] };
    if (isProxy(object)) throw this.#unlessBuiltIn("process", false, "a proxy");
    if (typeof object === "function") return this.#describeFunction(object);
    const className = native.className(object) ?? "";
    const constructor = ownValue(object, "constructor");
    const piece = this.#functions.describePrototype(object, constructor);
    if (piece) return piece;

    const prototype = getPrototypeOf(object);
    const foreign = this.#foreignClass(prototype);
    const name = foreign ? String(ownValue(foreign, "name")) : className;
    const globalPrototype = () => Reflect.get(globalThis, name)?.prototype;
    const recipe = LIBRARY[name];
    if (recipe && prototype === globalPrototype())
      return { kind: name, ...recipe.describe?.(object), isComplete: true };
    // Another's class may keep its state where nothing can see it. The prototype of a function has none.
    const isPrototype = typeof constructor === "function" && ownValue(constructor, "prototype") === object;
    if (foreign && !isPrototype && !(className === "Uint8Array" && this.#isBuffer(foreign)))
      throw this.#unlessBuiltIn(name, false, `an instance of ${name}, which was not defined in a cell`);
    if (prototype === null && ownValue(object, Symbol.toStringTag) === "Module")
      throw new TypeError("a module that was not bound by an `import` statement");

    const description = LANGUAGE[className]?.describe?.(object);
    if (!description) throw new TypeError(WORDS[className] ?? `${/^[AEIO]/.test(className) ? "an" : "a"} ${className}`);
    return Object.assign(description, { kind: className });
  }

  /** @param {Function} value */
  #describeFunction(value) {
    if (isFromCell(value)) return this.#functions.describe(value);
    const file = fileOf(value);
    const name = String(ownValue(value, "name"));
    if (file === undefined && name.startsWith("bound ")) throw new TypeError("a bound function");
    if (file === undefined || file.startsWith("cellkeep:"))
      throw this.#unlessBuiltIn(name, true, "a function that the runtime made");
    throw new TypeError(`a function from ${file === "<input>" ? "evaluated text" : file}`);
  }

  /**
   * @param {string} name
   * @param {boolean} orAnywhere
   * @param {string} words
   */
  #unlessBuiltIn(name, orAnywhere, words) {
    return this.#builtIns.widen(name, orAnywhere) ? AGAIN : new TypeError(words);
  }

  /** @param {Function} type */
  #isBuffer(type) {
    return ownValue(type, "prototype") === Reflect.get(globalThis, "Buffer")?.prototype;
  }

  /**
   * The nearest class in a prototype chain that is neither the language's nor from a cell.
   * @param {object | null} prototype
   * @returns {Function | undefined}
   */
  #foreignClass(prototype) {
    if (prototype && !this.#foreignClasses.has(prototype)) {
      if (isProxy(prototype)) throw new TypeError("an object that inherits from a proxy");
      const type = ownValue(prototype, "constructor");
      const isForeign = fileOf(type) !== undefined && !isFromCell(type);
      this.#foreignClasses.set(prototype, isForeign ? type : this.#foreignClass(getPrototypeOf(prototype)));
    }
    return this.#foreignClasses.get(prototype);
  }
}

module.exports = { Describer };
