// node:async_hooks. No context follows a package's `await`, so what would need one throws.

const { checkType } = require("../internal/errors.js");
const { unsupported } = require("../internal/modules/builtins.js");

/** @param {string} name */
function refuse(name) {
  throw unsupported(`${name} of node:async_hooks`, "pass the context as an argument");
}

let lastId = 0;

/** With no hooks and no stores, there is no scope to enter. */
class AsyncResource {
  #id = ++lastId;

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
    return self === undefined ? work : work.bind(self);
  }

  /** @type {(work: Function, self?: unknown, ...args: unknown[]) => unknown} */
  runInAsyncScope(work, self, ...args) {
    return work.apply(self, args);
  }

  emitDestroy() {
    return this;
  }

  asyncId() {
    return this.#id;
  }
}

/** Packages make one as they load. Nothing can be stored in it. */
class AsyncLocalStorage {
  getStore() {
    return undefined;
  }

  run() {
    refuse("AsyncLocalStorage.run");
  }

  enterWith() {
    refuse("AsyncLocalStorage.enterWith");
  }

  /** @type {(work: Function, ...args: unknown[]) => unknown} */
  exit(work, ...args) {
    return work(...args);
  }

  disable() {}
}

module.exports = {
  AsyncLocalStorage,
  AsyncResource,
  createHook: () => refuse("createHook"),
  executionAsyncId: () => refuse("executionAsyncId"),
};
