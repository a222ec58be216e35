// `fs.watch`, on inotify, and `fs.watchFile`, which polls.

const { closeHandle } = require("cellkeep:native");
const { op, setReferenced } = require("cellkeep:ops");
const { queueMicrotask } = require("cellkeep:tasks");
const { setInterval } = require("cellkeep:timers").globals;
const EventEmitter = require("../../node/events.js");
const path = require("../../node/path.js");
const { buffers, decode, toBuffer, toFunction, toOptions, toPathText } = require("./arguments.js");
const { chosen } = require("./caller.js");
const { calls, typeOf } = require("./entries.js");
const { CHUNK_BYTES, descriptorOf, readSome } = require("./files.js");
const { DIRECTORY, toStats } = require("./stats.js");
const { runBeside } = require("./waiting.js");

// From inotify(7).
const CHANGES = 0x2 | 0x4;
const ARRIVALS = 0x80 | 0x100;
const RENAMES = ARRIVALS | 0x40 | 0x200 | 0x400 | 0x800;
const IS_FOLDER = 0x4000_0000;
const HEADER_BYTES = 16;

class FSWatcher extends EventEmitter {
  #handle;
  #root;
  #options;
  #isOpen = true;
  /** @type {Map<number, string>} What each of the kernel's numbers watches, from the root. */
  #watched = new Map();

  /**
   * @param {string} file
   * @param {Record<string, any>} options
   */
  constructor(file, options) {
    super();
    this.#root = path.resolve(file);
    this.#options = options;
    this.#handle = op("fs.openWatcher")(file);
    try {
      this.#add(file, "");
    } catch (error) {
      closeHandle(this.#handle);
      throw error;
    }
    if (options.persistent === false) this.unref();
    if (options.signal?.aborted) queueMicrotask(() => this.close());
    options.signal?.addEventListener("abort", () => this.close(), { once: true });
    this.#listen();
  }

  /** Returns the paths of what it finds below. @type {(file: string, name: string) => string[]} */
  #add(file, name) {
    this.#watched.set(op("fs.watch")(chosen.directory, file, this.#handle, CHANGES | RENAMES), name);
    if (!this.#options.recursive || typeOf(file, true) !== DIRECTORY) return [];
    return calls.readdir(file, { withFileTypes: true }).flatMap((/** @type {any} */ entry) => {
      const inner = path.join(name, entry.name);
      return [inner, ...(entry.isDirectory() ? this.#addFolder(inner) : [])];
    });
  }

  /** @param {string} name */
  #addFolder(name) {
    try {
      return this.#add(path.join(this.#root, name), name);
    } catch (/** @type {any} */ error) {
      if (error.code === "ENOENT") return [];
      throw error;
    }
  }

  #listen() {
    runBeside(readSome(descriptorOf(this.#handle), CHUNK_BYTES), (error, bytes) => {
      if (!this.#isOpen) return;
      if (error) return void (this.close(), this.emit("error", error));
      this.#listen();
      const view = new DataView(bytes.buffer);
      for (let at = 0; at < bytes.length;) {
        const [number, mask, , length] = [0, 4, 8, 12].map((offset) => view.getUint32(at + offset, true));
        const name = bytes.subarray(at + HEADER_BYTES, (at += HEADER_BYTES + length));
        this.#report(this.#watched.get(number), toBuffer(name).toString().split("\0", 1)[0], mask);
      }
    });
  }

  /** @type {(folder: string | undefined, name: string, mask: number) => void} */
  #report(folder, name, mask) {
    // A folder below the root is reported by its parent.
    if (!this.#isOpen || folder === undefined || !(mask & (CHANGES | RENAMES)) || (folder && !name)) return;
    const file = name ? path.join(folder, name) : path.basename(this.#root);
    // Files can come into a new folder before it is watched.
    const missed = this.#options.recursive && mask & ARRIVALS && mask & IS_FOLDER ? this.#addFolder(file) : [];
    const { encoding = "utf8" } = this.#options;
    for (const each of [file, ...missed])
      this.emit("change", mask & RENAMES ? "rename" : "change", decode(buffers().from(each), encoding));
  }

  close() {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    closeHandle(this.#handle);
    queueMicrotask(() => this.emit("close"));
  }

  ref() {
    return (setReferenced(this.#handle, true), this);
  }
  unref() {
    return (setReferenced(this.#handle, false), this);
  }
}

/** @type {(file: unknown, options?: any, listener?: unknown) => any} */
function watch(file, options, listener) {
  if (typeof options === "function") [options, listener] = [undefined, options];
  const watcher = new FSWatcher(toPathText(file, "filename"), toOptions(options));
  return listener ? watcher.on("change", listener) : watcher;
}

/** @type {(file: unknown, options?: any) => AsyncGenerator<object>} */
async function* changes(file, options) {
  const watcher = watch(file, options);
  try {
    for await (const [eventType, filename] of EventEmitter.on(watcher, "change", { signal: options?.signal })) {
      yield { __proto__: null, eventType, filename };
    }
  } finally {
    watcher.close();
  }
}

/** @type {Map<string, any>} By absolute path. */
const pollers = new Map();

/** @type {(file: unknown, options: any, listener?: unknown) => any} */
function watchFile(file, options, listener) {
  if (typeof options === "function") [options, listener] = [undefined, options];
  toFunction(listener, "listener");
  const { bigint = false, interval = 5007, persistent = true } = toOptions(options);
  const full = path.resolve(toPathText(file, "filename"));
  const poller = pollers.get(full) ?? new EventEmitter();
  pollers.set(full, poller);
  const look = () => calls.stat(full, { bigint, throwIfNoEntry: false }) ?? toStats(Array(14).fill(0), bigint);
  let last = look();
  // An earlier call's timer may have been lost to a crash.
  poller.stop?.();
  const timer = setInterval(() => {
    const previous = last;
    last = look();
    if (["ctimeMs", "mtimeMs", "size", "ino"].some((field) => last[field] !== previous[field]))
      poller.emit("change", last, previous);
  }, interval);
  Object.assign(poller, {
    stop: () => timer.close(),
    ref: () => (timer.ref(), poller),
    unref: () => (timer.unref(), poller),
  });
  return (persistent ? poller : poller.unref()).on("change", listener);
}

/** @type {(file: unknown, listener?: unknown) => void} */
function unwatchFile(file, listener) {
  const full = path.resolve(toPathText(file, "filename"));
  const poller = pollers.get(full);
  if (!poller || (listener && poller.off("change", listener).listenerCount("change") > 0)) return;
  poller.stop();
  pollers.delete(full);
}

module.exports = { changes, unwatchFile, watch, watchFile };
