// `path`, for either kind of system. The two differ in their separators and in what a root is.

const { invalidType } = require("../errors.js");
const { toText } = require("./arguments.js");
const { cwd } = require("./caller.js");

/**
 * @typedef {object} Flavor
 * @property {string} sep
 * @property {string} delimiter
 * @property {RegExp} separators
 * @property {(path: string) => string} rootOf The start of a path that `..` cannot leave, as it is written.
 * @property {(root: string) => string} deviceOf The drive or share of a root, in normal form.
 * @property {(name: string) => string} fold Makes names equal if the system takes them to be.
 * @property {(path: string) => boolean} isTidy A quick test, which holds only if `normalize` would change nothing.
 */

/** @param {Flavor} flavor */
function createPath({ sep, delimiter, separators, rootOf, deviceOf, fold, isTidy }) {
  /** @param {string | undefined} character */
  const isSeparator = (character) => character === "/" || character === sep;
  /** @param {string} root */
  const isAbsoluteRoot = (root) => isSeparator(root[0]) || isSeparator(root.at(-1));

  /** The names after the root, without `.` and with `..` applied. @type {(rest: string, isAbsolute: boolean) => string[]} */
  function namesOf(rest, isAbsolute) {
    const names = [];
    for (const name of rest.split(separators)) {
      if (name === ".." && names.length > 0 && names.at(-1) !== "..") names.pop();
      else if (name === ".." ? !isAbsolute : name !== "" && name !== ".") names.push(name);
    }
    return names;
  }

  /** @param {string} path */
  function normalize(path) {
    if (isTidy(toText(path, "path"))) return path;
    const root = rootOf(path);
    const isAbsolute = isAbsoluteRoot(root);
    const rest = namesOf(path.slice(root.length), isAbsolute).join(sep) || (isAbsolute ? "" : ".");
    // What had no drive must not come to look as if it had one.
    const guard = sep === "\\" && !root && (/^[a-z]:/i.test(rest) || /:([\\/]|$)/.test(path)) ? ".\\" : "";
    return guard + deviceOf(root) + (isAbsolute ? sep : "") + rest + (rest && isSeparator(path.at(-1)) ? sep : "");
  }

  /** The folder that was last joined with a name, and what that put before the name. */
  let [lastFolder, lastPrefix] = ["", ""];

  /** A walk joins one folder with many names. @type {(...paths: string[]) => string} */
  function join(folder, name) {
    // That length leaves out `.`, `..` and the empty name.
    if (typeof name !== "string" || name.length < 3 || arguments.length > 2 || name.includes("/"))
      return joinAll(arguments);
    if (folder !== lastFolder) {
      lastPrefix = joinAll([folder, "x"]).slice(0, -1);
      lastFolder = folder;
    }
    return lastPrefix + name;
  }

  /** @param {ArrayLike<string>} paths */
  function joinAll(paths) {
    let joined = "";
    for (let index = 0; index < paths.length; index++) {
      const path = paths[index];
      if (typeof path !== "string") toText(path, "path");
      if (path) joined = !joined || joined === "/" ? joined + path : `${joined}${sep}${path}`;
    }
    // Only the first path can start the name of a share.
    if (sep === "\\" && !/^[\\/]{2}[^\\/]/.test(Array.from(paths).find(Boolean) ?? ""))
      joined = joined.replace(/^[\\/]+/, sep);
    return normalize(joined);
  }

  /** @param {string[]} paths */
  function resolve(...paths) {
    let [device, rest, isAbsolute] = ["", "", false];
    for (let index = paths.length - 1; index >= -1 && !(isAbsolute && (device || sep === "/")); index--) {
      const path = index < 0 ? cwd() : toText(paths[index], `paths[${index}]`);
      const root = rootOf(path);
      const itsDevice = deviceOf(root);
      if (device && itsDevice && fold(device) !== fold(itsDevice)) continue;
      device ||= itsDevice;
      if (isAbsolute || !path) continue;
      rest = rest ? `${path.slice(root.length)}${sep}${rest}` : path.slice(root.length);
      isAbsolute = isAbsoluteRoot(root);
    }
    const isFinished = isTidy(rest) && !isSeparator(rest[0]) && !isSeparator(rest.at(-1));
    return device + sep + (isFinished ? rest : namesOf(rest, true).join(sep));
  }

  /** @type {(from: string, to: string) => string} */
  function relative(from, to) {
    const folder = toText(from, "from") + sep;
    if (toText(to, "to").startsWith(folder) && from && isTidy(to) && to.at(-1) !== sep) return to.slice(folder.length);
    const [start, end] = [resolve(from), resolve(to)];
    if (fold(rootOf(start)) !== fold(rootOf(end))) return end;
    const [ups, downs] = [start, end].map((path) => path.split(sep).filter(Boolean));
    let shared = 0;
    while (shared < ups.length && shared < downs.length && fold(ups[shared]) === fold(downs[shared])) shared++;
    if (sep === "\\" && shared === 0 && ups.length > 0 && downs.length > 0) return end;
    return [...ups.slice(shared).fill(".."), ...downs.slice(shared)].join(sep);
  }

  /** The lengths of the root, and of all up to the start and the end of the last name. @param {string} path */
  function measure(path) {
    const root = rootOf(toText(path, "path")).length;
    let end = path.length;
    while (end > root && isSeparator(path[end - 1])) end--;
    const separator = Math.max(path.lastIndexOf("/", end - 1), sep === "/" ? -1 : path.lastIndexOf(sep, end - 1));
    return { root, start: Math.max(root, separator + 1), end };
  }

  /** Where the last name starts, or -1 if that takes more work to tell. @param {string} path */
  function startOfName(path) {
    const start = sep === "/" && typeof path === "string" ? path.lastIndexOf("/") + 1 : -1;
    return start >= 0 && start < path.length ? start : -1;
  }

  /** @param {string} path */
  function lastName(path) {
    const quick = startOfName(path);
    if (quick >= 0) return path.slice(quick);
    // A share's name counts here, though it is part of the root.
    const names = toText(path, "path")
      .slice(isSeparator(path[0]) ? 0 : rootOf(path).length)
      .split(separators);
    return names.findLast(Boolean) ?? "";
  }

  /** @param {string} base */
  function extensionOf(base) {
    const dot = base.lastIndexOf(".");
    return dot > 0 && base !== ".." ? base.slice(dot) : "";
  }

  /** @type {(path: string, suffix?: string) => string} */
  function basename(path, suffix) {
    const base = lastName(path);
    if (suffix === undefined || !toText(suffix, "suffix")) return base;
    return suffix === path ? "" : base !== suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base;
  }

  /** @param {string} path */
  function parse(path) {
    const { root, start, end } = measure(path);
    const base = path.slice(start, end);
    const ext = extensionOf(base);
    const name = base.slice(0, base.length - ext.length);
    return { root: path.slice(0, root), dir: path.slice(0, Math.max(root, start - 1)), base, ext, name };
  }

  /** @param {string} path */
  function dirname(path) {
    const quick = startOfName(path);
    if (quick > 2) return path.slice(0, quick - 1);
    const { root, start } = measure(path);
    // POSIX lets exactly two slashes be a root of their own.
    if (sep === "/" && root === 1 && start === 2 && /[^/]/.test(path)) return "//";
    return path.slice(0, Math.max(root, start - 1)) || ".";
  }

  /** @param {Partial<ReturnType<typeof parse>>} parts */
  function format(parts) {
    if (typeof parts !== "object" || parts === null) throw invalidType("pathObject", "of type object", parts);
    const { root, dir, base, name, ext } = parts;
    const last = base || `${name || ""}${ext && ext[0] !== "." ? "." : ""}${ext || ""}`;
    return dir && dir !== root ? dir + sep + last : (root || "") + last;
  }

  /** @param {string} path */
  function toNamespacedPath(path) {
    if (sep === "/" || typeof path !== "string" || !path) return path;
    const resolved = resolve(path);
    if (resolved.length <= 2) return path;
    return resolved.replace(/^\\\\(?![?.])/, "\\\\?\\UNC\\").replace(/^(?=[a-z]:\\)/i, "\\\\?\\");
  }

  return {
    resolve,
    normalize,
    /** @type {(...paths: string[]) => string} */
    join: sep === "/" ? join : (...paths) => joinAll(paths),
    relative,
    toNamespacedPath,
    dirname,
    basename,
    format,
    parse,
    sep,
    delimiter,
    /** @param {string} path */
    isAbsolute: (path) => isAbsoluteRoot(rootOf(toText(path, "path"))),
    /** @param {string} path */
    extname: (path) => extensionOf(lastName(path)),
    /** @type {(path: string, pattern: string) => boolean} */
    matchesGlob: (path, pattern) =>
      require("./patterns.js").matcher(toText(pattern, "pattern").replaceAll(sep, "/"))(
        toText(path, "path").replaceAll(sep, "/"),
      ),
  };
}

const posix = createPath({
  sep: "/",
  delimiter: ":",
  separators: /\//,
  rootOf: (path) => (path[0] === "/" ? "/" : ""),
  deviceOf: () => "",
  fold: (name) => name,
  isTidy: (path) => path !== "" && path[0] !== "." && !path.includes("/.") && !path.includes("//"),
});

const win32 = createPath({
  sep: "\\",
  delimiter: ";",
  separators: /[\\/]/,
  rootOf: (path) => /^(?:[\\/]{2}[^\\/]+[\\/]+[^\\/]+|[a-z]:)?[\\/]?/i.exec(path)?.[0] ?? "",
  deviceOf: (root) =>
    root
      .replace(/[\\/]$/, "")
      .replace(/(?<=[^\\/])[\\/]+/, "\\")
      .replaceAll("/", "\\"),
  fold: (name) => name.toLowerCase(),
  isTidy: () => false,
});

for (const flavor of [posix, win32]) Object.assign(flavor, { posix, win32 });

module.exports = { posix, win32 };
