// The functions of `fs` that take a path and never wait, under their names without `Sync`.

const { print } = require("cellkeep:native");
const { op } = require("cellkeep:ops");
const { codedError, invalidType } = require("../errors.js");
const path = require("../../node/path.js");
const {
  buffers,
  checkSwitches,
  decode,
  isUtf8,
  toInteger,
  toMode,
  toOptions,
  toPath,
  toPathText,
} = require("./arguments.js");
const { chosen } = require("./caller.js");
const { fs: constants } = require("./constants.js");
const { OUTPUTS } = require("./outputs.js");
const { DIRECTORY, Dirent, LINK, toDirents, toStats } = require("./stats.js");

/** @typedef {Record<string, any>} Options */

/** @type {(name: string) => (file: unknown, argument?: unknown) => any} */
function onPath(name) {
  const call = op(`fs.${name}`);
  return (file, argument) => call(chosen.directory, toPath(file), argument);
}

/** @type {(name: string, first: string, second: string) => (from: unknown, to: unknown, argument?: unknown) => void} */
function onTwoPaths(name, first, second) {
  const call = op(`fs.${name}`);
  return (from, to, argument) => call(chosen.directory, toPath(from, first), toPath(to, second), argument);
}

const [access, chmod, chown, lchown, lutime, mkdir, rmdir, scandir, statfs, symlink, unlink, utime] =
  "access chmod chown lchown lutime mkdir rmdir scandir statfs symlink unlink utime".split(" ").map(onPath);
const rename = onTwoPaths("rename", "oldPath", "newPath");
const link = onTwoPaths("link", "existingPath", "newPath");
const copyFile = onTwoPaths("copyfile", "src", "dest");

/** @type {(file: unknown, follow: boolean) => number} A file's type, or 0 if it cannot be reached. */
const typeOf = onPath("typeOf");

/** @type {(name: string) => (file: unknown, options?: Options) => any} */
function statter(name) {
  const call = op(`fs.${name}`);
  return (file, options) => {
    const exact = options?.bigint === true;
    try {
      // The op refuses a NUL too, so a string is checked only if that fails.
      return toStats(call(chosen.directory, typeof file === "string" ? file : toPath(file), exact), exact);
    } catch (/** @type {any} */ error) {
      toPath(file);
      if (options?.throwIfNoEntry === false && (error.code === "ENOENT" || error.code === "ENOTDIR")) return undefined;
      throw error;
    }
  };
}
const [stat, lstat] = ["stat", "lstat"].map(statter);

/** @type {(name: string) => (file: unknown, options?: unknown) => any} */
function namer(name) {
  const call = onPath(name);
  return (file, options) => {
    const { encoding } = toOptions(options);
    return decode(call(file, !encoding || isUtf8(encoding)), encoding);
  };
}

/** @type {(time: any, name: string) => number} */
function toSeconds(time, name) {
  if (time instanceof Date && !Number.isNaN(time.getTime())) return time.getTime() / 1000;
  if ((typeof time === "string" || typeof time === "number") && Number.isFinite(+time)) {
    return typeof time === "number" && time < 0 ? Date.now() / 1000 : +time;
  }
  throw invalidType(name, "an instance of Date or a time in seconds", time);
}

/** @type {(accessed: unknown, modified: unknown) => number[]} */
const toTimes = (accessed, modified) => [toSeconds(accessed, "atime"), toSeconds(modified, "mtime")];
/** @type {(uid: unknown, gid: unknown) => number[]} */
const toOwner = (uid, gid) => [toInteger(uid, "uid", -1, 2 ** 32 - 1), toInteger(gid, "gid", -1, 2 ** 32 - 1)];

/** @type {(folder: unknown, options?: unknown) => any[]} */
function readdir(folder, options) {
  const { encoding, recursive, withFileTypes } = toOptions(options);
  const asText = !encoding || isUtf8(encoding);
  const root = recursive ? toPathText(folder) : toPath(folder);
  if (asText && !recursive) {
    const { names, types } = scandir(root, true);
    return withFileTypes ? toDirents(names, types, root) : names;
  }
  const found = [];
  /** @type {[any, string][]} Each folder, and its path from the root. */
  const queue = [[root, ""]];
  for (const [parent, prefix] of queue) {
    const { names, types } = scandir(parent, asText);
    for (let index = 0; index < names.length; index++) {
      const name = asText ? names[index] : decode(names[index], encoding);
      const type = types[index];
      found.push(withFileTypes ? new Dirent(name, type, parent) : prefix ? prefix + name : name);
      if (!recursive || (type !== DIRECTORY && (type !== LINK || withFileTypes))) continue;
      const child = path.join(parent, decode(names[index], "utf8"));
      if (type === DIRECTORY || typeOf(child, true) === DIRECTORY) queue.push([child, `${prefix}${name}/`]);
    }
  }
  return found;
}

/**
 * Makes a folder and its missing parents, and returns the first that it made.
 * @type {(folder: string, mode: number) => string | undefined}
 */
function makeFolders(folder, mode) {
  if (typeOf(folder, true) === DIRECTORY) return undefined;
  const parent = path.dirname(folder);
  const first = parent === folder || typeOf(parent, true) ? undefined : makeFolders(parent, mode);
  try {
    mkdir(folder, mode);
  } catch (error) {
    if (typeOf(folder, true) === DIRECTORY) return first;
    throw error;
  }
  return first ?? folder;
}

/** @type {(prefix: unknown, options?: unknown) => any} */
function mkdtemp(prefix, options) {
  const LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  const letter = () => LETTERS[Math.floor(Math.random() * LETTERS.length)];
  const { encoding } = toOptions(options);
  for (let triesLeft = 100; ; triesLeft--) {
    const folder = toPathText(prefix, "prefix") + Array.from({ length: 6 }, letter).join("");
    try {
      mkdir(folder, 0o700);
      return encoding ? decode(buffers().from(folder), encoding) : folder;
    } catch (/** @type {any} */ error) {
      if (error.code !== "EEXIST" || triesLeft === 0) throw error;
    }
  }
}

/** One of Node's `ERR_FS_…` errors. @type {(code: string, message: string, syscall: string, file: unknown) => Error} */
const fsError = (code, message, syscall, file) =>
  codedError(Error, code, message, { name: "SystemError", syscall, path: file });

/** Removes a file or a whole folder, and follows no link. @type {(file: string | Uint8Array, type: number) => void} */
function remove(file, type) {
  try {
    if (type !== DIRECTORY) return unlink(file);
    let { names, types } = scandir(file, true);
    // A name that is not UTF-8 can only be given back as bytes.
    const asText = typeof file === "string" && !names.some((/** @type {string} */ name) => name.includes("\ufffd"));
    if (!asText) ({ names, types } = scandir(file, false));
    const start = asText ? [] : [...buffers().from(file), "/".charCodeAt(0)];
    for (let index = 0; index < names.length; index++) {
      remove(asText ? `${file}/${names[index]}` : Uint8Array.of(...start, ...names[index]), types[index]);
    }
    rmdir(file);
  } catch (/** @type {any} */ error) {
    if (error.code !== "ENOENT") throw error;
  }
}

/** @type {(file: unknown, options?: Options) => void} */
function rm(file, options) {
  checkSwitches(options, "force", "recursive");
  const target = toPath(file);
  const stats = lstat(target, { throwIfNoEntry: !options?.force });
  if (!stats) return;
  if (!stats.isDirectory()) return unlink(target);
  if (!options?.recursive) {
    throw fsError("ERR_FS_EISDIR", `Path is a directory: rm returned EISDIR (is a directory) ${target}`, "rm", target);
  }
  // The system refuses to remove `.` and `..`, and must do so before they are emptied.
  if (/(^|\/)\.\.?\/*$/.test(toPathText(target))) rmdir(target);
  // With a trailing slash, a link to a folder passes for the folder.
  if (typeOf(toPathText(target).replace(/(?<=.)\/+$/, ""), false) === LINK) rmdir(target);
  remove(target, DIRECTORY);
}

/** @type {Record<string, (...args: any[]) => any>} */
const calls = {
  access: (file, mode) => access(file, toInteger(mode ?? constants.F_OK, "mode", 0, 7)),
  chmod: (file, mode) => chmod(file, toMode(mode)),
  chown: (file, uid, gid) => chown(file, toOwner(uid, gid)),
  copyFile(from, to, mode) {
    const isExclusive = (toInteger(mode ?? 0, "mode", 0, 7) & constants.COPYFILE_EXCL) > 0;
    const output = OUTPUTS.get(toPath(to, "dest"));
    if (output && !isExclusive) print(output, require("./files.js").readFileSync(toPath(from, "src")));
    else copyFile(from, to, isExclusive);
  },
  cp: (from, to, options) => require("./copy.js").copySync(from, to, options),
  lchown: (file, uid, gid) => lchown(file, toOwner(uid, gid)),
  link: (from, to) => link(from, to),
  lstat,
  lutimes: (file, accessed, modified) => lutime(file, toTimes(accessed, modified)),
  mkdir(folder, options) {
    checkSwitches(options, "recursive");
    const mode = toMode(typeof options === "object" ? options?.mode : options, 0o777);
    return options?.recursive ? makeFolders(toPathText(folder), mode) : mkdir(folder, mode);
  },
  mkdtemp,
  opendir: (folder, options) => new (require("./dir.js").Dir)(folder, options),
  readdir,
  readlink: namer("readlink"),
  realpath: namer("realpath"),
  rename: (from, to) => rename(from, to),
  rm,
  rmdir: (folder, options) => (options?.recursive && lstat(folder).isDirectory() ? rm(folder, options) : rmdir(folder)),
  stat,
  statfs(file, options) {
    const facts = Object.entries(statfs(file));
    return Object.fromEntries(facts.map(([name, value]) => [name, options?.bigint ? BigInt(value) : value]));
  },
  symlink: (target, file) => symlink(file, toPath(target, "target")),
  unlink: (file) => unlink(file),
  utimes: (file, accessed, modified) => utime(file, toTimes(accessed, modified)),
};

const canReach = op("fs.exists");

/** @param {unknown} file */
function exists(file) {
  try {
    return canReach(chosen.directory, toPath(file));
  } catch {
    return false;
  }
}

module.exports = { calls, exists, fsError, scandir, toOwner, toTimes, typeOf };
