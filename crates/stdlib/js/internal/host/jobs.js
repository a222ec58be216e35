// `jobs`: commands under keepers of their own. A handle is only an id, so it outlives any guest.

const { currentCell } = require("cellkeep:native");
const { toArgument } = require("../system/arguments.js");
const { chosen, settings } = require("../system/caller.js");
const { ask, encode } = require("./ask.js");

/** @type {(name: string, input: object) => Promise<any>} */
const order = (name, input) => ask("JobError", "host.askJob", name, encode(input));

/**
 * The latest `send` to each job, which the next one waits for. A stopped cell's never settles, so
 * only those of the same cell count.
 * @type {WeakMap<Job, { cell: number, done: Promise<unknown> }>}
 */
const sending = new WeakMap();

class Job {
  /** @param {string} id */
  constructor(id) {
    this.id = id;
  }

  status() {
    return order("status", { id: this.id });
  }

  wait() {
    return order("wait", { id: this.id });
  }

  cancel() {
    return order("cancel", { id: this.id });
  }

  /** @param {{ after?: number, limit?: number }} [paging] */
  output({ after, limit } = {}) {
    return order("output", { id: this.id, after, limit });
  }

  /**
   * @param {string | Uint8Array} data
   * @param {{ close?: boolean }} [options]
   */
  send(data = "", { close = false } = {}) {
    const cell = currentCell();
    const send = async () => void (await ask("JobError", "host.sendToJob", this.id, data, close));
    const earlier = sending.get(this);
    const done = earlier?.cell === cell ? earlier.done.then(send, send) : send();
    sending.set(this, { cell, done });
    return done;
  }
}

const jobs = {
  /**
   * @param {string} program
   * @param {unknown[]} [args]
   * @param {{ id?: string, cwd?: string, env?: Record<string, unknown>, quota?: number }} [options]
   */
  async start(program, args = [], { id, cwd, env = {}, quota } = {}) {
    if (!Array.isArray(args)) throw new TypeError("jobs.start takes a program, an array of arguments, and options");
    const overrides = Object.entries(env).map(([name, value]) => [name, value === undefined ? value : `${value}`]);
    const status = await ask("JobError", "host.startJob", {
      id,
      command: [
        toArgument(program, "program"),
        ...Array.from(args, (word, index) => toArgument(word, `args[${index}]`)),
      ],
      quota,
      directories: [chosen.directory, cwd].filter((directory) => directory !== undefined),
      settings: [...settings, ...overrides],
    });
    return new Job(status.id);
  },
  get: (/** @type {string} */ id) => new Job(id),
  list: () => order("list", {}),
};

module.exports = { jobs };
