// Each load of a file: how far it has come, and whether it is still the one to use.

const { currentCell, isStopped } = require("cellkeep:native");
const { op } = require("cellkeep:ops");
const { isInPackage } = require("./resolve.js");

const readFile = op("modules.read");
const digestOf = op("modules.digest");

/** @type {Map<string, Load>} The newest load of each local file. */
const newest = new Map();

/** @type {{ cell: number, checked: Set<Load> } | undefined} The `import` statement that a cell is running. */
let statement;

class Load {
  /** @type {"new" | "running" | "done" | "failed"} */
  state = "new";
  /** @type {Set<Load> | undefined} The local files that it has imported or required. */
  #uses;
  /** @type {string | undefined} Only a local file has one. */
  #digest;
  /** The cell that began to run it. */
  #cell = 0;
  #isOutdated = false;

  /** @param {string} path */
  constructor(path) {
    this.path = path;
    this.isLocal = path.startsWith("/") && !isInPackage(path);
    if (this.isLocal) newest.set(path, this);
  }

  /** @returns {string} The file, without a byte order mark. */
  read() {
    const { text, digest } = readFile(this.path);
    if (this.isLocal) this.#digest = digest;
    statement?.checked.add(this);
    return text;
  }

  start() {
    this.state = "running";
    this.#cell = currentCell();
  }

  /** @param {Load | undefined} used */
  uses(used) {
    if (used?.isLocal && used !== this) (this.#uses ??= new Set()).add(used);
  }

  /** Whether a cache may answer with it. Stopping a cell skips `catch`, so it can leave a file half run. */
  isUsable() {
    if (this.state === "running") return !isStopped(this.#cell);
    if (statement?.cell === currentCell() && !statement.checked.has(this)) this.#refresh(statement.checked);
    return !this.#isOutdated;
  }

  /**
   * Marks each file below this one that has changed or failed, and each that leads to such a file.
   * @param {Set<Load>} checked
   */
  #refresh(checked) {
    /** @type {Map<Load, Load[]>} */
    const users = new Map([[this, []]]);
    for (const load of users.keys()) {
      if (checked.has(load)) continue;
      for (const used of load.#uses ?? []) {
        if (!users.has(used)) users.set(used, []);
        users.get(used)?.push(load);
      }
    }
    const outdated = new Set(
      users.keys().filter((load) => load.#isOutdated || (!checked.has(load) && load.#hasChanged())),
    );
    for (const load of outdated) {
      load.#isOutdated = true;
      for (const user of users.get(load) ?? []) outdated.add(user);
    }
    for (const load of users.keys()) checked.add(load);
  }

  #hasChanged() {
    return this.state === "failed" || (this.#digest !== undefined && digestOf(this.path) !== this.#digest);
  }
}

/**
 * Records that the local file at `referrer`, if it is one, depends on another.
 * @param {string} referrer
 * @param {Load | undefined} used
 */
const noteUse = (referrer, used) => newest.get(referrer)?.uses(used);

/**
 * Runs a cell's `import` statement, during which caches do not answer with files that have changed.
 * @template T
 * @param {() => Promise<T>} work
 */
async function refreshing(work) {
  const own = (statement = { cell: currentCell(), checked: new Set() });
  try {
    return await work();
  } finally {
    if (statement === own) statement = undefined;
  }
}

module.exports = { Load, noteUse, refreshing };
