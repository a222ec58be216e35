// `node:readline/promises`.

const lines = require("../../internal/basics/lines.js");
const { listen } = require("../../internal/basics/listening.js");
const { abortError, invalidType } = require("../../internal/errors.js");

class Interface extends lines.Interface {
  /** @param {string} query @param {{ signal?: any }} [options] @returns {Promise<string>} */
  question(query, options) {
    return new Promise((resolve, reject) => {
      const signal = options?.signal;
      if (signal?.aborted) throw abortError(signal);
      const stop = signal && listen(signal, "abort", () => reject(abortError(signal)));
      super.question(query, options, (answer) => (stop?.(), resolve(answer)));
    });
  }
}

class Readline {
  #stream;
  #autoCommit;
  #pending = "";

  /** @param {any} stream @param {{ autoCommit?: boolean }} [options] */
  constructor(stream, options) {
    if (typeof stream?.write !== "function") throw invalidType("stream", "an instance of Writable", stream);
    this.#stream = stream;
    this.#autoCommit = options?.autoCommit;
  }

  commit() {
    const pending = this.#pending;
    this.#pending = "";
    return new Promise((resolve) => this.#stream.write(pending, () => resolve(undefined)));
  }

  rollback() {
    this.#pending = "";
    return this;
  }

  static {
    for (const [name, sequence] of Object.entries(lines.sequences)) {
      /** @this {Readline} @param {number[]} args */
      function value(...args) {
        this.#pending += sequence(...args);
        if (this.#autoCommit) this.commit();
        return this;
      }
      Object.defineProperty(this.prototype, name, { value, writable: true, configurable: true });
    }
  }
}

/** @type {(input: unknown, output?: unknown) => Interface} */
const createInterface = (input, output) => new Interface(input, output);

module.exports = { Interface, Readline, createInterface };
