// node:async_hooks. A task's scope is a map from each storage's key to its store, and is never changed.

const { currentScope, inScope } = require("cellkeep:tasks");
const { checkType, unsupported } = require("../internal/errors.js");

/** @type {(name: string, advice: string) => never} */
function refuse(name, advice) {
  throw unsupported(`${name} of node:async_hooks`, advice);
}

let lastId = 0;

class AsyncResource {
  #id = ++lastId;
  #scope = currentScope();

  /** @param {string} type */
  constructor(type) {
    checkType(type, "type", "string");
  }

  /** @type {(work: Function, type?: string, self?: unknown) => Function} */
  static bind(work, type, self) {
    return new AsyncResource(type ?? "bound-anonymous-fn").bind(work, self);
  }

  /** @type {(work: Function, self?: unknown) => Function} */
  bind(work, self) {
    checkType(work, "fn", "function");
    const scope = this.#scope;
    /** @type {(this: unknown, ...args: unknown[]) => unknown} */
    const bound = function (...args) {
      return inScope(scope, () => Reflect.apply(work, self === undefined ? this : self, args));
    };
    return Object.defineProperty(bound, "length", { value: work.length });
  }

  /** @type {(work: Function, self?: unknown, ...args: unknown[]) => unknown} */
  runInAsyncScope(work, self, ...args) {
    return inScope(this.#scope, () => Reflect.apply(work, self, args));
  }

  emitDestroy() {
    return this;
  }

  asyncId() {
    return this.#id;
  }
}

class AsyncLocalStorage {
  /** Replacing it hides the stores of all tasks at once. */
  #key = Symbol();

  /** @param {Function} work */
  static bind(work) {
    return AsyncResource.bind(work);
  }

  static snapshot() {
    return AsyncResource.bind((/** @type {Function} */ work, /** @type {unknown[]} */ ...args) => work(...args));
  }

  getStore() {
    return currentScope()?.get(this.#key);
  }

  /** @type {(store: unknown, work: Function, ...args: unknown[]) => unknown} */
  run(store, work, ...args) {
    return inScope(new Map(currentScope()).set(this.#key, store), () => Reflect.apply(work, null, args));
  }

  /** @type {(work: Function, ...args: unknown[]) => unknown} */
  exit(work, ...args) {
    return this.run(undefined, work, ...args);
  }

  /** An async function keeps the scope of its call, so the store would be gone after the next `await`. */
  enterWith() {
    refuse("AsyncLocalStorage.enterWith", "use `run`");
  }

  disable() {
    this.#key = Symbol();
  }
}

module.exports = {
  AsyncLocalStorage,
  AsyncResource,
  createHook: () => refuse("createHook", "use AsyncLocalStorage"),
  executionAsyncId: () => refuse("executionAsyncId", "use AsyncLocalStorage"),
};
