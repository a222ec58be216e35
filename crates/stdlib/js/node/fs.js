// `node:fs`. Each function is written once, and gets its synchronous and callback forms here.

const { toFunction, toOptions } = require("../internal/system/arguments.js");
const { fs: constants } = require("../internal/system/constants.js");
const entries = require("../internal/system/entries.js");
const files = require("../internal/system/files.js");
const { Dirent, Stats } = require("../internal/system/stats.js");
const { asWork, runBeside, runBlocking } = require("../internal/system/waiting.js");

/** @typedef {(...args: any[]) => import("../internal/system/waiting.js").Work} Start */

const CUSTOM_PROMISIFY = Symbol.for("nodejs.util.promisify.custom");

const { F_OK, R_OK, W_OK, X_OK } = constants;
/** @type {Record<string, any>} */
const fs = { constants, Dirent, Stats, F_OK, R_OK, W_OK, X_OK, existsSync: entries.exists };

/** @type {(start: Start) => (...args: any[]) => void} */
const withCallback =
  (start) =>
  (...args) => {
    const callback = toFunction(args.pop(), "cb");
    /** @type {(error: unknown, value: unknown) => void} */
    const done = (error, value) => (error || value === undefined ? callback(error) : callback(null, value));
    runBeside(start(...args), done, args.at(-1)?.signal);
  };

/** @type {(pattern: unknown, options?: object) => unknown[]} */
const glob = (pattern, options) => require("../internal/system/glob.js").glob(pattern, options);

for (const [name, call] of Object.entries({ ...entries.calls, ...files.calls, glob })) {
  fs[name] = withCallback(asWork(call));
  fs[`${name}Sync`] = call;
}
for (const [name, start] of Object.entries(files.works)) {
  fs[name] = withCallback(start);
  fs[`${name}Sync`] = (/** @type {unknown[]} */ ...args) => runBlocking(start(...args));
}

// These give their buffer back beside the count.
for (const [name, count, data] of [
  ["read", "bytesRead", "buffer"],
  ["readv", "bytesRead", "buffers"],
  ["write", "bytesWritten", "buffer"],
  ["writev", "bytesWritten", "buffers"],
]) {
  fs[name] = (/** @type {number} */ fd, /** @type {any[]} */ ...args) => {
    const callback = toFunction(args.pop(), "cb");
    if (name === "read") files.provideBuffer(args);
    runBeside(files.works[name](fd, ...args), (error, bytes) => callback(error, bytes ?? 0, args[0]));
  };
  fs[name][CUSTOM_PROMISIFY] = (/** @type {unknown[]} */ ...args) =>
    new Promise((resolve, reject) =>
      fs[name](...args, (/** @type {unknown[]} */ ...[error, bytes, buffer]) =>
        error ? reject(error) : resolve({ [count]: bytes, [data]: buffer }),
      ),
    );
}

const watching = () => require("../internal/system/watch.js");
const closeWithCallback = fs.close;
/** @type {Record<string, (...args: any[]) => any>} */
const irregular = {
  close: (fd, callback) => (callback ? closeWithCallback(fd, callback) : fs.closeSync(fd)),
  cp(...args) {
    const callback = toFunction(args.pop(), "cb");
    fs.promises.cp(...args).then(() => callback(null), callback);
  },
  createReadStream: (file, options) => new fs.ReadStream(file, options),
  createWriteStream: (file, options) => new fs.WriteStream(file, options),
  exists(file, callback) {
    toFunction(callback, "cb");
    runBeside(asWork(entries.exists)(file), (_, found) => callback(found));
  },
  readFileSync: files.readFileSync,
  unwatchFile: (file, listener) => watching().unwatchFile(file, listener),
  watch: (file, options, listener) => watching().watch(file, options, listener),
  watchFile: (file, options, listener) => watching().watchFile(file, options, listener),
  openAsBlob: async (file, options) =>
    new /** @type {any} */ (globalThis).Blob([await fs.promises.readFile(file)], {
      type: toOptions(options).type ?? "",
    }),
};
Object.assign(fs, irregular);
fs.exists[CUSTOM_PROMISIFY] = (/** @type {unknown} */ file) => new Promise((resolve) => fs.exists(file, resolve));
fs.realpath.native = fs.realpath;
fs.realpathSync.native = fs.realpathSync;

/** @type {Record<string, () => unknown>} Parts that are compiled on first use. */
const lazy = {
  promises: () => require("./fs/promises.js"),
  Dir: () => require("../internal/system/dir.js").Dir,
  ReadStream: () => require("../internal/system/streams.js").ReadStream,
  WriteStream: () => require("../internal/system/streams.js").WriteStream,
};
for (const [name, get] of Object.entries(lazy)) {
  /** @param {unknown} value */
  const set = (value) => void Object.defineProperty(fs, name, { value, writable: true });
  Object.defineProperty(fs, name, { get, set, enumerable: true, configurable: true });
}

module.exports = fs;
