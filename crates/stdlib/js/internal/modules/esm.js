// An ES module, compiled to a generator: one step hoists its functions, and the next runs it.

const { Module, TYPE, UNKNOWN, expose } = require("./exports.js");

const { create, defineProperty } = Object;

/**
 * @typedef {import("./exports.js").Binding} Binding
 * @typedef {import("./exports.js").AnyModule} AnyModule
 * @typedef {{ request: number, imported: string | null }} Reexport
 */

class EsModule extends Module {
  /** @type {Map<string, Binding | Reexport>} */
  #exports = new Map();
  /** What its code reads each imported name from. */
  #imports = create(null);
  /** @type {Generator | AsyncGenerator | undefined} */
  #steps;
  /** @type {Map<string, AnyModule[]> | undefined} */
  #starred;
  /** @type {Promise<void> | undefined} While it, or a module below it, awaits. */
  #pending;
  /** @type {unknown} */
  #error;

  /**
   * @param {import("./commonjs.js").Prepared} prepared
   * @param {object} runtime
   * @param {Function} require
   */
  constructor({ load, compiled }, runtime, require) {
    super(load);
    const { requests, locals, isAsync } = /** @type {NonNullable<typeof compiled.interface>} */ (compiled.interface);
    this.requests = requests;
    this.isAsync = isAsync;
    const [hasRun, never] = [() => load.state === "done", () => false];
    /** @type {(getters: (() => unknown)[], unnamed?: Function) => void} */
    const declare = (getters, unnamed) => {
      locals.forEach(({ name, isConstant }, index) => {
        this.#exports.set(name, { get: getters[index], isSettled: isConstant ? hasRun : never });
      });
      if (unnamed) defineProperty(unnamed, "name", { value: "default" });
    };
    requests.forEach(({ imports, exports }, request) => {
      for (const [name, imported] of exports) this.#exports.set(name, { request, imported });
      // In a cycle, its functions may be called before it runs.
      for (const [name, imported] of imports) {
        defineProperty(this.#imports, name, { get: () => this.#binding(request, imported).get(), configurable: true });
      }
    });
    this.#steps = compiled.body(runtime, this.#imports, declare, require)();
    this.#steps?.next();
  }

  /** @type {(request: number, imported: string | null) => Binding} */
  #binding(request, imported) {
    return this.dependencies[request].require(imported, this.requests[request].specifier, this.load.path);
  }

  /** Throws if it asks for an export that is known to be missing. */
  checkImports() {
    this.requests.forEach(({ imports, exports }, request) => {
      for (const [, imported] of [...imports, ...exports]) this.#binding(request, imported);
    });
  }

  /**
   * @param {string} name
   * @param {Set<unknown>} [seen]
   * @returns {Binding | undefined}
   */
  find(name, seen) {
    const own = this.#exports.get(name);
    if (!own) return name === "default" ? undefined : this.#findStarred(name, seen);
    if ("get" in own) return own;
    if (seen?.has(own)) return undefined;
    const from = this.dependencies[own.request];
    return from.lookUp(own.imported, new Set(seen).add(own)) ?? from.substitute(String(own.imported));
  }

  /** @type {(name: string, seen?: Set<unknown>) => Binding | undefined} Nothing, if two modules offer the name. */
  #findStarred(name, seen) {
    const { offers, isWhole } = this.#offers();
    const found = new Set(offers.get(name)?.map((module) => module.lookUp(name, seen)));
    if (found.size > 1) found.delete(TYPE);
    if (found.size === 0 && !isWhole) return UNKNOWN;
    return found.size === 1 ? [...found][0] : undefined;
  }

  /** The modules that offer each name through `export *`, and whether all are known yet. */
  #offers() {
    if (this.#starred) return { offers: this.#starred, isWhole: true };
    /** @type {Map<string, AnyModule[]>} */
    const offers = new Map();
    const seen = new Set(/** @type {AnyModule[]} */ ([this]));
    let isWhole = true;
    /** @type {(module: EsModule, hiders: EsModule[]) => void} */
    const visit = (module, hiders) => {
      for (const from of module.dependencies.filter((_, index) => module.requests[index].exportsAll)) {
        if (seen.has(from)) continue;
        seen.add(from);
        const isEs = from instanceof EsModule;
        isWhole &&= isEs || from.load.state === "done";
        for (const name of new Set([...(isEs ? from.#exports.keys() : from.names()), ...(from.types ?? [])])) {
          if (name === "default" || hiders.some((hider) => hider.#exports.has(name))) continue;
          offers.set(name, [...(offers.get(name) ?? []), from]);
        }
        if (isEs) visit(from, [...hiders, from]);
      }
    };
    visit(this, [this]);
    if (isWhole) this.#starred = offers;
    return { offers, isWhole };
  }

  /** @param {AnyModule[]} dependencies One for each request. */
  link(dependencies) {
    this.dependencies = dependencies;
    this.#starred = undefined;
    for (const { load } of dependencies) this.load.uses(load);
  }

  get isWaiting() {
    return this.#pending !== undefined;
  }

  names() {
    return [...this.#exports.keys(), ...this.#offers().offers.keys()];
  }

  /** @returns {Promise<void> | undefined} */
  evaluate() {
    const { load } = this;
    if (load.state === "failed") throw this.#error;
    if (load.state !== "new") return this.#pending;
    load.start();
    try {
      const waits = this.dependencies.flatMap((module) => module.evaluate() ?? []);
      const running = waits.length > 0 ? Promise.all(waits).then(() => this.#run()) : this.#run();
      if (!running) return this.#finish();
      this.#pending = running.then(
        () => this.#finish(),
        (error) => this.#fail(error),
      );
      // If a later sibling throws at once, nothing else waits for this.
      this.#pending.catch(() => {});
      return this.#pending;
    } catch (error) {
      return this.#fail(error);
    }
  }

  /** @returns {Promise<unknown> | undefined} */
  #run() {
    this.requests.forEach(({ imports }, request) => {
      for (const [name, imported] of imports) expose(this.#imports, name, this.#binding(request, imported));
    });
    const step = this.#steps?.next();
    return this.isAsync ? /** @type {Promise<unknown>} */ (step) : undefined;
  }

  /** @returns {undefined} */
  #finish() {
    this.load.state = "done";
    this.#steps = this.#pending = undefined;
  }

  /** @type {(error: unknown) => never} */
  #fail(error) {
    this.load.state = "failed";
    this.#error = error;
    throw error;
  }
}

module.exports = { EsModule };
