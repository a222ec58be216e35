// `FinalizationRegistry`, whose callback runs as the task that registered the value.

const { asThisTask } = require("./tasks.js");

/** @param {new (cleanUp: (run: Function) => void) => FinalizationRegistry<Function>} Native */
exports.following = (Native) =>
  class FinalizationRegistry extends Native {
    #cleanUp;

    /** @param {(held: unknown) => void} cleanUp */
    constructor(cleanUp) {
      if (typeof cleanUp !== "function") throw new TypeError("FinalizationRegistry: cleanup must be callable");
      super((run) => run());
      this.#cleanUp = cleanUp;
    }

    /** @type {(target: WeakKey, held: unknown, token?: WeakKey) => void} */
    register(target, held, token) {
      if (target === held) throw new TypeError("FinalizationRegistry: target and holdings must not be same");
      const cleanUp = this.#cleanUp;
      const run = asThisTask(() => cleanUp(held));
      super.register(target, run, token);
    }
  };
