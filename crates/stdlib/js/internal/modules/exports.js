// A module as an importer sees it: named bindings, and a namespace object that holds them all.

const { standIn } = require("./builtins.js");
const { CELL, isInPackage } = require("./resolve.js");

const { create, defineProperty, getOwnPropertyDescriptor, getOwnPropertyNames, preventExtensions } = Object;
const INSPECT = Symbol.for("nodejs.util.inspect.custom");

/**
 * @typedef {Module} AnyModule
 *
 * @typedef {object} Binding
 * @property {() => unknown} get
 * @property {() => boolean} isSettled Whether its value can no longer change.
 */

/** @type {(value: unknown) => Binding} */
const constant = (value) => ({ get: () => value, isSettled: () => true });

/** An export of TypeScript that is only a type. Importing it is harmless, and binds nothing. */
const TYPE = constant(undefined);

/** Any export of CommonJS that has not run yet. */
const UNKNOWN = { get: () => undefined, isSettled: () => false };

/**
 * Makes a read-only property that follows a binding: a plain value if possible, which is quicker to read.
 * @param {object} object
 * @param {string} name
 * @param {Binding} binding
 */
function expose(object, name, { get, isSettled }) {
  defineProperty(object, name, { ...(isSettled() ? { value: get(), writable: false } : { get }), enumerable: true });
}

/** @param {Record<string, unknown>} exports */
const asNamespace = (exports) => defineProperty(exports, Symbol.toStringTag, { value: "Module" });

/** @this {object} */
function showValues() {
  return asNamespace({ __proto__: null, ...this });
}

/** @param {Map<string, Binding>} bindings */
function namespaceOf(bindings) {
  const namespace = asNamespace(create(null));
  for (const name of [...bindings.keys()].sort()) expose(namespace, name, /** @type {Binding} */ (bindings.get(name)));
  if (!bindings.values().every((binding) => binding.isSettled()))
    defineProperty(namespace, INSPECT, { value: showValues });
  return preventExtensions(namespace);
}

/** What each kind of module has in common. */
class Module {
  /** @type {object | undefined} */
  #namespace;
  /** @type {Binding} */
  #whole = { get: () => this.namespace, isSettled: () => this.load.state === "done" };

  /** @param {import("./commonjs.js").FileLoad} load */
  constructor(load) {
    this.load = load;
    /** @type {Module[]} */
    this.dependencies = [];
    /** @type {Set<string> | undefined} */
    this.types = undefined;
  }

  /** @type {() => Iterable<string>} */
  names() {
    return [];
  }

  /** @type {(name: string, seen?: Set<unknown>) => Binding | undefined} */
  find() {
    return undefined;
  }

  /** @type {(name: string) => Binding | undefined} What a package gets for an export that is not there. */
  substitute() {
    return undefined;
  }

  /** @type {() => Promise<void> | undefined} Runs it once, after all that it imports. */
  evaluate() {
    return undefined;
  }

  /**
   * @param {string | null} imported
   * @param {Set<unknown>} [seen] The re-exports that led here.
   */
  lookUp(imported, seen) {
    if (imported === null) return this.#whole;
    return this.find(imported, seen) ?? (this.types?.has(imported) ? TYPE : undefined);
  }

  /**
   * @param {string | null} imported
   * @param {string} specifier
   * @param {string} referrer
   */
  require(imported, specifier, referrer) {
    const binding = this.lookUp(imported) ?? (isInPackage(referrer) ? this.substitute(String(imported)) : undefined);
    if (binding) return binding;
    const place = referrer === CELL ? "" : ` (${referrer})`;
    throw new SyntaxError(`The requested module '${specifier}' does not provide an export named '${imported}'${place}`);
  }

  bindings() {
    /** @type {Map<string, Binding>} */
    const bindings = new Map();
    for (const name of this.names()) {
      const binding = this.find(name);
      if (binding && binding !== TYPE) bindings.set(name, binding);
    }
    return bindings;
  }

  /** @returns {object} */
  get namespace() {
    return (this.#namespace ??= namespaceOf(this.bindings()));
  }
}

/** CommonJS, JSON or a built-in module. Its named exports are the properties that it has once it has run. */
class ForeignModule extends Module {
  /** @type {Map<string, Binding> | undefined} */
  #bindings;
  #run;

  /**
   * @param {import("./commonjs.js").FileLoad} load
   * @param {() => unknown} run Gives `module.exports`.
   */
  constructor(load, run) {
    super(load);
    this.#run = run;
  }

  evaluate() {
    if (this.#bindings) return undefined;
    const exports = /** @type {any} */ (this.#run());
    const bindings = new Map();
    for (const name of exportedNames(exports)) {
      const { get, value } = getOwnPropertyDescriptor(exports, name) ?? {};
      bindings.set(name, get ? { get: () => exports[name], isSettled: () => false } : constant(value));
    }
    this.#bindings = bindings.set("default", constant(exports));
    this.load.state = "done";
    return undefined;
  }

  /** A cycle may ask before it has run, and that answer must not last. */
  get namespace() {
    return this.#bindings ? super.namespace : namespaceOf(new Map());
  }

  names() {
    return this.load.path.endsWith(".json") ? ["default"] : (this.#bindings?.keys() ?? []);
  }

  /** @param {string} name */
  find(name) {
    return this.#bindings ? this.#bindings.get(name) : UNKNOWN;
  }

  /**
   * Node finds names in the text, so it also has those whose assignment never ran.
   * @param {string} name
   */
  substitute(name) {
    const { path } = this.load;
    const inherited = /** @type {any} */ (this.find("default")?.get())?.[name];
    return constant(inherited ?? (path.startsWith("node:") ? standIn(path.slice("node:".length), name) : undefined));
  }
}

/** A module of Node's that we lack. It has every name. */
class StandInModule extends Module {
  /** @type {Record<string, unknown>} */
  #exports;

  /**
   * @param {import("./commonjs.js").FileLoad} load
   * @param {any} exports
   */
  constructor(load, exports) {
    super(load);
    this.#exports = exports;
    load.state = "done";
  }

  /** @param {string} name */
  find(name) {
    return constant(this.#exports[name]);
  }

  get namespace() {
    return this.#exports;
  }
}

/** @param {unknown} exports */
function exportedNames(exports) {
  if (Object(exports) !== exports || Array.isArray(exports) || ArrayBuffer.isView(exports)) return [];
  const names = getOwnPropertyNames(exports);
  if (typeof exports !== "function") return names;
  const isImplicit = (/** @type {string} */ name) =>
    ["length", "name", "prototype"].includes(name) && !getOwnPropertyDescriptor(exports, name)?.enumerable;
  return names.filter((name) => !isImplicit(name));
}

module.exports = { ForeignModule, Module, StandInModule, TYPE, UNKNOWN, constant, expose, namespaceOf };
