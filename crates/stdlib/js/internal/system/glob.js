// `fs.glob`. It reads only the folders that a pattern can reach, and `**` follows no link.

const path = require("../../node/path.js");
const { invalidType } = require("../errors.js");
const { toPathText, toText } = require("./arguments.js");
const { scandir, typeOf } = require("./entries.js");
const { ANY_DEPTH, accepts, matcher, parse } = require("./patterns.js");
const { DIRECTORY, Dirent, LINK } = require("./stats.js");

/** @typedef {import("./patterns.js").Segment} Segment */

/** @type {(folder: string, name: string) => string} */
const child = (folder, name) => (folder === "." ? name : folder === "/" ? `/${name}` : `${folder}/${name}`);

class Search {
  /** @type {Map<string, number>} The matches, with their types. */
  found = new Map();
  #root;
  /** @type {(file: string, type: number) => unknown} */
  #isExcluded = () => false;

  /** @param {Record<string, any>} options */
  constructor({ cwd = ".", exclude, withFileTypes }) {
    this.#root = path.resolve(toPathText(cwd, "options.cwd"));
    if (typeof exclude === "function") {
      this.#isExcluded = (file, type) => exclude(withFileTypes ? this.toDirent(file, type) : file);
    } else if (Array.isArray(exclude)) {
      const tests = exclude.map((pattern) => ({
        isAbsolute: path.isAbsolute(pattern),
        test: matcher(path.normalize(pattern)),
      }));
      this.#isExcluded = (file, type) =>
        tests.some(({ isAbsolute, test }) => {
          const name = isAbsolute ? this.#locate(file) : file[0] === "/" ? path.relative(this.#root, file) : file;
          return test(type === DIRECTORY ? `${name}/` : name);
        });
    } else if (exclude !== undefined)
      throw invalidType("options.exclude", "of type function or an instance of Array", exclude);
  }

  /** @param {string} file */
  #locate(file) {
    return file[0] === "/" ? file : path.join(this.#root, file);
  }

  /** @type {(file: string, type: number) => object} */
  toDirent(file, type) {
    const full = this.#locate(file);
    return new Dirent(path.basename(full), type, path.dirname(full));
  }

  /** @type {(file: string, type: number) => boolean} */
  #leadsToFolder(file, type) {
    return type === DIRECTORY || (type === LINK && typeOf(this.#locate(file), true) === DIRECTORY);
  }

  /** A folder that cannot be read has no matches. @type {(folder: string) => { names: string[], types: number[] }} */
  #list(folder) {
    try {
      return scandir(this.#locate(folder), true);
    } catch (/** @type {any} */ error) {
      if (["ENOENT", "ENOTDIR", "EACCES", "EPERM", "ELOOP"].includes(error.code)) return { names: [], types: [] };
      throw error;
    }
  }

  /**
   * Matches the segments from `index` on, below a file that has matched those before.
   * @type {(file: string, type: number, segments: Segment[], index: number, listing?: { names: string[], types: number[] }) => void}
   */
  visit(file, type, segments, index, listing) {
    if (index === segments.length) return void this.found.set(file, type);
    if (!this.#leadsToFolder(file, type)) return;
    const segment = segments[index];
    if (segment === "" || segment === ".") return this.visit(file, type, segments, index + 1, listing);
    if (typeof segment === "string") {
      const next = path.join(file, segment);
      const nextType = typeOf(this.#locate(next), false);
      if (nextType && !this.#isExcluded(next, nextType)) this.visit(next, nextType, segments, index + 1);
      return;
    }
    const { names, types } = (listing ??= this.#list(file));
    const isAnyDepth = segment === ANY_DEPTH;
    const isLast = index + 1 === segments.length;
    if (isAnyDepth) this.visit(file, type, segments, index + 1, listing);
    for (let at = 0; at < names.length; at++) {
      const goesDeeper = isAnyDepth && types[at] === DIRECTORY;
      if ((isAnyDepth && !goesDeeper && !isLast) || !accepts(segment, names[at])) continue;
      const next = child(file, names[at]);
      if (!this.#isExcluded(next, types[at])) this.visit(next, types[at], segments, goesDeeper ? index : index + 1);
    }
  }
}

/** @type {(patterns: unknown, options?: Record<string, any>) => unknown[]} */
function glob(patterns, options = {}) {
  const search = new Search(options);
  for (const pattern of Array.isArray(patterns) ? patterns : [patterns]) {
    for (const segments of parse(toText(pattern, "pattern"))) {
      const isEmpty = segments.length === 1 && segments[0] === "";
      if (!isEmpty) search.visit(segments[0] === "" ? "/" : ".", DIRECTORY, segments, 0);
    }
  }
  return options.withFileTypes
    ? Array.from(search.found, ([file, type]) => search.toDirent(file, type))
    : [...search.found.keys()];
}

module.exports = { glob };
