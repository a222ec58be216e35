// `process.stdin`, `stdout` and `stderr`.

const { beforeEachCell } = require("cellkeep:cells");
const { print } = require("cellkeep:native");
const { queueMicrotask } = require("cellkeep:tasks");
const { Readable, Writable } = /** @type {any} */ (require("../../node/stream.js"));
const { encode } = require("./arguments.js");

/** Every cell shares it, so it keeps no state that a stopped cell could tear, and never ends. */
class Output extends Writable {
  /** @param {1 | 2} fd */
  constructor(fd) {
    super();
    this.fd = fd;
    this._isStdio = true;
  }

  /** @type {(chunk: unknown, encoding?: any, callback?: any) => boolean} */
  write(chunk, encoding, callback) {
    if (typeof encoding === "function") [encoding, callback] = [undefined, encoding];
    print(this.fd, encode(chunk, encoding, "chunk"));
    if (typeof callback === "function") queueMicrotask(() => callback(null));
    return true;
  }

  /** @param {any[]} args */
  end(...args) {
    if (typeof args.at(-1) === "function") this.once("finish", args.pop());
    if (args[0] !== undefined && args[0] !== null) this.write(args[0], args[1]);
    queueMicrotask(() => this.emit("finish"));
    return this;
  }

  destroy() {
    return this;
  }
}

/** @type {unknown} Each cell reads an empty input of its own to the end. */
let input;
beforeEachCell.push(() => void (input = undefined));

const stdin = () => (input ??= Object.assign(Readable.from([], { objectMode: false }), { fd: 0 }));

module.exports = { Output, stderr: new Output(2), stdin, stdout: new Output(1) };
