// `fs.Dir`. It lists its folder as it is opened, so it holds no handle and survives a crash.

const { codedError } = require("../errors.js");
const { toOptions, toPath } = require("./arguments.js");
const { calls } = require("./entries.js");
const { asWork, runAsPromise, runBeside } = require("./waiting.js");

/** @type {(call: () => unknown, callback?: (error: unknown, value?: unknown) => void) => any} */
const later = (call, callback) => (callback ? runBeside(asWork(call)(), callback) : runAsPromise(asWork(call)()));

class Dir {
  #path;
  /** @type {Iterator<unknown> | undefined} */
  #entries;

  /**
   * @param {unknown} folder
   * @param {unknown} [options]
   */
  constructor(folder, options) {
    this.#path = toPath(folder);
    try {
      this.#entries = calls.readdir(folder, { ...toOptions(options), withFileTypes: true }).values();
    } catch (/** @type {any} */ error) {
      if (error.syscall)
        Object.assign(error, { syscall: "opendir", message: error.message.replace("scandir", "opendir") });
      throw error;
    }
  }

  get path() {
    return this.#path;
  }

  #open() {
    if (!this.#entries) throw codedError(Error, "ERR_DIR_CLOSED", "Directory handle was closed");
    return this.#entries;
  }

  readSync() {
    return this.#open().next().value ?? null;
  }

  closeSync() {
    this.#open();
    this.#entries = undefined;
  }

  /** @param {any} [callback] */
  read(callback) {
    return later(() => this.readSync(), callback);
  }
  /** @param {any} [callback] */
  close(callback) {
    return later(() => this.closeSync(), callback);
  }

  async *entries() {
    try {
      for (let entry; (entry = this.readSync());) yield entry;
    } finally {
      this.#entries = undefined;
    }
  }

  [Symbol.asyncIterator]() {
    return this.entries();
  }
  [Symbol.dispose]() {
    this.#entries = undefined;
  }
  async [Symbol.asyncDispose]() {
    this.#entries = undefined;
  }
}

module.exports = { Dir };
