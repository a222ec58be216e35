// `fs.cp`. The walk yields each verdict of the caller's `filter`, which the asynchronous form awaits.

const path = require("../../node/path.js");
const { codedError, invalidType } = require("../errors.js");
const { checkSwitches, toPathText } = require("./arguments.js");
const { calls, exists, fsError, scandir, typeOf } = require("./entries.js");
const { LINK } = require("./stats.js");
const { asWork, runAsPromise } = require("./waiting.js");

/** @typedef {Record<string, any>} Options */

/** As many as the system follows. */
const MOST_LINKS = 40;

/** @type {(code: string, message: string, file: string) => Error} */
const refusal = (code, message, file) => fsError(`ERR_FS_${code}`, message, "cp", file);

/** Where a path leads, even if its last names have yet to be made. @type {(file: string) => string} */
const realPlace = (file) =>
  exists(file) ? calls.realpath(file) : path.join(realPlace(path.dirname(path.resolve(file))), path.basename(file));

/** `path.join` would cancel a `..` against a link before it. @type {(folder: string, name: string) => string} */
const inside = (folder, name) =>
  folder.includes("..") ? `${folder.replace(/\/$/, "")}/${name}` : path.join(folder, name);

/** Whether following one link passes through another, whose stats are given. @type {(link: string, other: any) => boolean} */
function leadsThrough(link, other) {
  for (let count = 0; count < MOST_LINKS && typeOf(link, false) === LINK; count++) {
    if (isSameFile(calls.lstat(link, { bigint: true }), other)) return true;
    link = path.resolve(calls.realpath(path.dirname(link)), calls.readlink(link));
  }
  return false;
}

/** @type {(one: any, other: any) => boolean} */
const isSameFile = (one, other) => one.ino === other?.ino && one.dev === other.dev;

/** @type {(from: string, to: string, source: any, target: any) => void} */
function check(from, to, source, target) {
  if (isSameFile(source, target)) throw refusal("CP_EINVAL", "src and dest cannot be the same", to);
  if (target && source.isDirectory() && !target.isDirectory()) {
    throw refusal("CP_DIR_TO_NON_DIR", `Cannot overwrite non-directory ${to} with directory ${from}`, to);
  }
  if (!source.isDirectory() && target?.isDirectory()) {
    throw refusal("CP_NON_DIR_TO_DIR", `Cannot overwrite directory ${to} with non-directory ${from}`, to);
  }
  if (target?.isSymbolicLink() && leadsThrough(from, target))
    throw refusal("CP_EINVAL", `Cannot overwrite ${to} with a link that leads to it`, to);
  if (source.isSocket()) throw refusal("CP_SOCKET", `Cannot copy a socket file: ${from}`, to);
  if (source.isFIFO()) throw refusal("CP_FIFO_PIPE", `Cannot copy a FIFO pipe: ${from}`, to);
}

/** @type {(from: string, to: string, options: Options, isTop: boolean) => Generator<unknown, void, unknown>} */
function* walk(from, to, options, isTop) {
  const {
    dereference,
    errorOnExist,
    filter,
    force = true,
    mode,
    preserveTimestamps,
    recursive,
    verbatimSymlinks,
  } = options;
  if (filter && !(yield filter(from, to))) return;
  const stat = dereference ? calls.stat : calls.lstat;
  const [source, target] = [stat(from, { bigint: true }), stat(to, { bigint: true, throwIfNoEntry: false })];
  check(from, to, source, target);
  if (isTop && source.isDirectory()) {
    if (!recursive) throw refusal("EISDIR", `Recursive option is required to copy a directory: ${from}`, from);
    if (realPlace(to).startsWith(path.join(realPlace(from), "/"))) {
      throw refusal("CP_EINVAL", `Cannot copy ${from} to a subdirectory of self ${to}`, to);
    }
  }
  if (isTop) calls.mkdir(path.dirname(to), { recursive: true });

  if (source.isDirectory()) {
    if (!target) calls.mkdir(to);
    for (const name of scandir(from, true).names) yield* walk(inside(from, name), inside(to, name), options, false);
    if (!target) calls.chmod(to, Number(source.mode) & 0o7777);
  } else if (target && !force) {
    if (errorOnExist) throw refusal("CP_EEXIST", `${to} already exists`, to);
  } else if (source.isSymbolicLink()) {
    const text = calls.readlink(from);
    // A link replaces only a link.
    if (target?.isSymbolicLink()) calls.unlink(to);
    calls.symlink(verbatimSymlinks ? text : path.resolve(path.dirname(from), text), to);
  } else {
    if (target) calls.unlink(to);
    calls.copyFile(from, to, mode);
    if (preserveTimestamps) calls.utimes(to, Number(source.atimeNs) / 1e9, Number(source.mtimeNs) / 1e9);
  }
}

/** @type {(from: unknown, to: unknown, options?: Options) => Generator<unknown, void, unknown>} */
function start(from, to, options = {}) {
  if (typeof options !== "object" || !options) throw invalidType("options", "of type object", options);
  checkSwitches(options, "dereference", "errorOnExist", "force", "preserveTimestamps", "recursive", "verbatimSymlinks");
  return walk(toPathText(from, "src"), toPathText(to, "dest"), options, true);
}

/** @type {(from: unknown, to: unknown, options?: Options) => void} */
function copySync(from, to, options) {
  const steps = start(from, to, options);
  for (let step = steps.next(); !step.done; step = steps.next(step.value)) {
    if (step.value instanceof Promise) {
      throw codedError(
        TypeError,
        "ERR_INVALID_RETURN_VALUE",
        'Expected boolean to be returned from the "filter" function but got an instance of Promise.',
      );
    }
  }
}

/** @type {(from: unknown, to: unknown, options?: Options) => Promise<void>} */
async function copy(from, to, options) {
  const steps = await runAsPromise(asWork(start)(from, to, options));
  for (let step = steps.next(); !step.done;) step = steps.next(await step.value);
}

module.exports = { copy, copySync };
