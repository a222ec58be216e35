// `Stats` and `Dirent`. A file's type is the top four bits of its mode.

const { defineHidden } = require("cellkeep:globals");

const [FIFO, CHARACTER_DEVICE, DIRECTORY, BLOCK_DEVICE, FILE, LINK, SOCKET] = [1, 2, 4, 6, 8, 10, 12];
const TYPE = Symbol("type");
const TIMES = ["atime", "mtime", "ctime", "birthtime"];

class Stats {
  /** @param {any[]} values See `src/system/metadata.rs`. */
  constructor(values = []) {
    this.dev = values[0];
    this.mode = values[1];
    this.nlink = values[2];
    this.uid = values[3];
    this.gid = values[4];
    this.rdev = values[5];
    this.blksize = values[6];
    this.ino = values[7];
    this.size = values[8];
    this.blocks = values[9];
    this.atimeMs = values[10];
    this.mtimeMs = values[11];
    this.ctimeMs = values[12];
    this.birthtimeMs = values[13];
  }
}

// Most callers never look at the dates, so each is made on first use.
for (const name of TIMES) {
  /** @type {(stats: object, value: unknown) => unknown} */
  const keep = (stats, value) => (
    Reflect.defineProperty(stats, name, { value, enumerable: true, writable: true, configurable: true }),
    value
  );
  Object.defineProperty(Stats.prototype, name, {
    get() {
      return keep(this, new Date(Math.round(Number(this[`${name}Ms`]))));
    },
    set(value) {
      keep(this, value);
    },
    enumerable: true,
    configurable: true,
  });
}

class BigIntStats extends Stats {
  /** @param {string[]} digits */
  constructor(digits) {
    const values = digits.map(BigInt);
    const times = values.splice(-TIMES.length);
    super([...values, ...times.map((time) => time / 1_000_000n)]);
    Object.assign(this, Object.fromEntries(TIMES.map((name, index) => [`${name}Ns`, times[index]])));
  }
}

/** @type {(values: any[], exact: boolean) => any} */
const toStats = (values, exact) => (exact ? new BigIntStats(values) : new Stats(values));

class Dirent {
  /**
   * @param {any} name
   * @param {number} type
   * @param {any} parentPath
   */
  constructor(name, type, parentPath) {
    this.name = name;
    this.parentPath = parentPath;
    this.path = parentPath;
    /** @type {any} */ (this)[TYPE] = type;
  }
}

const TESTS = {
  isFile: FILE,
  isDirectory: DIRECTORY,
  isSymbolicLink: LINK,
  isBlockDevice: BLOCK_DEVICE,
  isCharacterDevice: CHARACTER_DEVICE,
  isFIFO: FIFO,
  isSocket: SOCKET,
};
for (const [name, type] of Object.entries(TESTS)) {
  defineHidden(Stats.prototype, {
    [name]() {
      return Number(this.mode) >> 12 === type;
    },
  });
  defineHidden(Dirent.prototype, {
    [name]() {
      return /** @type {any} */ (this)[TYPE] === type;
    },
  });
}

module.exports = { DIRECTORY, Dirent, LINK, Stats, toStats };
