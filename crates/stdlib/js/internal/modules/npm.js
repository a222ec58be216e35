// `npm:name@version/subpath`. Resolving never installs: it throws `NotInstalled`, for its caller to act on.

const { asyncOp, op } = require("cellkeep:ops");
const { settings } = require("../system/caller.js");

const findPackage = op("npm.find");
const install = asyncOp("npm.install");
const installSync = op("npm.installSync");

const SPECIFIER = /^npm:\/?((?:@[^/]*\/)?[^/@]*)(?:@([^/]*))?(.*)$/s;

/** @typedef {[name: string, version: string, directory: string]} Wanted */

/** @type {Map<string, { cell: number, done: Promise<void> }>} So that a cell's imports of one package share an install. */
const installing = new Map();

class NotInstalled extends Error {
  code = "ERR_MODULE_NOT_FOUND";
  #wanted;

  /** @param {Wanted} wanted */
  constructor(wanted) {
    super(`npm:${wanted[0]}@${wanted[1]} is not installed here. Import it in a cell to install it`);
    this.#wanted = wanted;
  }

  /** @param {number} cell */
  install(cell) {
    const key = this.#wanted.join("\0");
    const started = installing.get(key);
    if (started?.cell === cell) return started.done;
    const done = install(this.#wanted, [...settings]).finally(() => installing.delete(key));
    installing.set(key, { cell, done });
    return done;
  }

  installSync() {
    installSync(this.#wanted, [...settings]);
  }
}

/**
 * @param {string} specifier
 * @param {string} directory Where the code that asks for it is.
 * @returns {{ project: string, inside: string, origin: string }} A folder, and what to resolve from there.
 */
function find(specifier, directory) {
  const [, name, version, subpath] = /** @type {RegExpExecArray} */ (SPECIFIER.exec(specifier));
  /** @type {Wanted} */
  const wanted = [name, version || "latest", directory];
  const found = findPackage(wanted);
  if (!found) throw new NotInstalled(wanted);
  // The slash keeps a package such as `buffer` from meaning the built-in module.
  const inside = name + (subpath || (require("./builtins.js").builtInName(name) ? "/" : ""));
  return { project: found.project, inside, origin: `npm:${name}@${found.version}${subpath}` };
}

module.exports = { NotInstalled, find };
