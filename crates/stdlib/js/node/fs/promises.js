// `node:fs/promises`.

const { closeHandle } = require("cellkeep:native");
const { encode, toOptions } = require("../../internal/system/arguments.js");
const { fs: constants } = require("../../internal/system/constants.js");
const entries = require("../../internal/system/entries.js");
const files = require("../../internal/system/files.js");
const { asWork, runAsPromise } = require("../../internal/system/waiting.js");
const { abortError, codedError } = require("../../internal/errors.js");

/** @typedef {(...args: any[]) => import("../../internal/system/waiting.js").Work} Start */

/** @type {(start: Start) => (...args: any[]) => Promise<any>} */
const promised =
  (start) =>
  (...args) => {
    try {
      return runAsPromise(start(...args), args.at(-1)?.signal);
    } catch (error) {
      return Promise.reject(error);
    }
  };

/** @type {(table: Record<string, any>, convert: (value: any) => any) => Record<string, (...args: any[]) => Promise<any>>} */
const mapValues = (table, convert) =>
  Object.fromEntries(Object.entries(table).map(([name, value]) => [name, convert(value)]));
const onPath = mapValues(entries.calls, (call) => promised(asWork(call)));
const onFile = { ...mapValues(files.calls, (call) => promised(asWork(call))), ...mapValues(files.works, promised) };

/** These also take an iterable or a stream. @type {(name: string, flag: string) => (...args: any[]) => Promise<void>} */
const writer = (name, defaultFlag) => async (file, data, options) => {
  const isIterable =
    typeof data === "object" && !ArrayBuffer.isView(data) && (data?.[Symbol.asyncIterator] ?? data?.[Symbol.iterator]);
  if (!isIterable) return onFile[name](file, data, options);
  const { encoding, flag, flush, mode, signal } = toOptions(options);
  if (signal?.aborted) throw abortError(signal);
  const handle = file instanceof FileHandle ? file : await open(file, flag ?? defaultFlag, mode);
  try {
    for await (const chunk of data) {
      if (signal?.aborted) throw abortError(signal);
      await handle.write(encode(chunk, encoding));
    }
    if (flush) await handle.sync();
  } finally {
    if (handle !== file) await handle.close();
  }
};
const [appendFile, writeFile] = [writer("appendFile", "a"), writer("writeFile", "w")];

/** An open file keeps its pad awake, so one that nothing can reach is closed. */
const abandoned = new FinalizationRegistry((/** @type {number} */ fd) => closeHandle(files.handleOf(fd)));

class FileHandle {
  #fd;

  /** @param {number} fd */
  constructor(fd) {
    this.#fd = fd;
    abandoned.register(this, fd);
  }

  get fd() {
    return this.#fd;
  }

  /** @type {(name: string, ...args: unknown[]) => Promise<any>} */
  async #call(name, ...args) {
    if (this.#fd < 0) throw codedError(Error, "EBADF", "file closed", { syscall: name });
    const result = await onFile[name](this.#fd, ...args);
    // This use keeps the handle from being collected while it works.
    return (this.#fd, result);
  }

  /** @type {(data: unknown, options?: unknown) => Promise<void>} */
  appendFile(data, options) {
    return appendFile(this, data, options);
  }
  /** @type {(data: unknown, options?: unknown) => Promise<void>} */
  writeFile(data, options) {
    return writeFile(this, data, options);
  }
  /** @param {unknown} [options] */
  readFile(options) {
    return this.#call("readFile", options);
  }
  /** @param {unknown} mode */
  chmod(mode) {
    return this.#call("fchmod", mode);
  }
  /** @type {(uid: unknown, gid: unknown) => Promise<void>} */
  chown(uid, gid) {
    return this.#call("fchown", uid, gid);
  }
  datasync() {
    return this.#call("fdatasync");
  }
  sync() {
    return this.#call("fsync");
  }
  /** @param {unknown} [options] */
  stat(options) {
    return this.#call("fstat", options);
  }
  /** @param {unknown} [length] */
  truncate(length) {
    return this.#call("ftruncate", length);
  }
  /** @type {(accessed: unknown, modified: unknown) => Promise<void>} */
  utimes(accessed, modified) {
    return this.#call("futimes", accessed, modified);
  }

  /** @param {any[]} args */
  async read(...args) {
    files.provideBuffer(args);
    return { __proto__: null, bytesRead: await this.#call("read", ...args), buffer: args[0] };
  }

  /** @param {unknown[]} args */
  async readv(...args) {
    return { __proto__: null, bytesRead: await this.#call("readv", ...args), buffers: args[0] };
  }
  /** @param {unknown[]} args */
  async write(...args) {
    return { __proto__: null, bytesWritten: await this.#call("write", ...args), buffer: args[0] };
  }
  /** @param {unknown[]} args */
  async writev(...args) {
    return { __proto__: null, bytesWritten: await this.#call("writev", ...args), buffers: args[0] };
  }

  /** @param {object} [options] */
  createReadStream(options) {
    return require("../fs.js").createReadStream(undefined, { ...options, fd: this });
  }
  /** @param {object} [options] */
  createWriteStream(options) {
    return require("../fs.js").createWriteStream(undefined, { ...options, fd: this });
  }

  /** @param {object} [options] */
  readLines(options) {
    return require("../readline.js").createInterface({ input: this.createReadStream(options), crlfDelay: Infinity });
  }

  /** @param {{ autoClose?: boolean }} [options] */
  readableWebStream({ autoClose = false } = {}) {
    return /** @type {any} */ (require("../stream.js")).Readable.toWeb(this.createReadStream({ autoClose }));
  }

  async close() {
    const fd = this.#fd;
    this.#fd = -1;
    if (fd >= 0) await onFile.close(fd);
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}

/** @param {unknown[]} args */
const open = async (...args) => new FileHandle(await onFile.open(...args));

module.exports = {
  ...onPath,
  appendFile,
  constants,
  /** @type {(from: unknown, to: unknown, options?: object) => Promise<void>} */
  cp: (from, to, options) => require("../../internal/system/copy.js").copy(from, to, options),
  /** @type {(pattern: unknown, options?: object) => AsyncGenerator<unknown>} */
  async *glob(pattern, options) {
    yield* require("../../internal/system/glob.js").glob(pattern, options);
  },
  open,
  readFile: onFile.readFile,
  truncate: onFile.truncate,
  /** @type {(file: unknown, options?: object) => AsyncGenerator<object>} */
  watch: (file, options) => require("../../internal/system/watch.js").changes(file, options),
  writeFile,
};
