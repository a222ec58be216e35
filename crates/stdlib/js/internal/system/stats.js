// `Stats` and `Dirent`. A file's type is the top four bits of its mode.

const { copies } = require("cellkeep:native");
const { defineHidden } = require("cellkeep:globals");

const [FIFO, CHARACTER_DEVICE, DIRECTORY, BLOCK_DEVICE, FILE, LINK, SOCKET] = [1, 2, 4, 6, 8, 10, 12];
const TYPE = Symbol("type");
const TIMES = ["atime", "mtime", "ctime", "birthtime"];

/** @type {any[]} */
const NOTHING = [];
/** What the next `Stats` holds: see `src/system/metadata.rs`. Fields are made twice as fast as a constructor assigns. */
let next = NOTHING;

class Stats {
  dev = next[0];
  mode = next[1];
  nlink = next[2];
  uid = next[3];
  gid = next[4];
  rdev = next[5];
  blksize = next[6];
  ino = next[7];
  size = next[8];
  blocks = next[9];
  atimeMs = next[10];
  mtimeMs = next[11];
  ctimeMs = next[12];
  birthtimeMs = next[13];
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
    next = [...values, ...times.map((time) => time / 1_000_000n)];
    super();
    Object.assign(this, Object.fromEntries(TIMES.map((name, index) => [`${name}Ns`, times[index]])));
  }
}

/** @type {(values: any[], exact: boolean) => any} */
function toStats(values, exact) {
  next = values;
  const stats = exact ? new BigIntStats(values) : new Stats();
  next = NOTHING;
  return stats;
}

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

/** @type {(names: string[], types: Uint8Array, parentPath: unknown) => Dirent[]} */
const toDirents = (names, types, parentPath) =>
  copies(new Dirent("", 0, parentPath), names.length, names, undefined, undefined, types);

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
      const { mode } = this;
      return (typeof mode === "number" ? mode : Number(mode)) >> 12 === type;
    },
  });
  defineHidden(Dirent.prototype, {
    [name]() {
      return /** @type {any} */ (this)[TYPE] === type;
    },
  });
}

/**
 * An object with each first few of the sample's properties. While they live, QuickJS finds the layout
 * for each step of making another, and need not build it again.
 * @param {object} sample
 */
function layoutsOf(sample) {
  const keys = Reflect.ownKeys(sample);
  return keys
    .map((_, count) => {
      const partial = Object.create(Object.getPrototypeOf(sample));
      for (const key of keys.slice(0, count)) partial[key] = 0;
      return partial;
    })
    .concat(sample);
}
/** Exported only so that they stay alive. */
const layouts = [new Stats(), new Dirent("", 0, "")].map(layoutsOf);

module.exports = { DIRECTORY, Dirent, LINK, Stats, layouts, toDirents, toStats };
