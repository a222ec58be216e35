// From a specifier to the module that it names.

const { op } = require("cellkeep:ops");
const { codedError } = require("../errors.js");
const { cwd } = require("../system/caller.js");
const { addonError, builtInName } = require("./builtins.js");

const resolveFile = op("modules.resolve");
/** @type {(path: string) => string} */
const urlOf = op("modules.url");

/**
 * @typedef {object} Target
 * @property {string} path A real path, or `node:name`.
 * @property {string} suffix A URL's query and fragment, which make another instance of an ES module.
 * @property {boolean} isEsModule Whether its ending or its package says so.
 * @property {string} origin A specifier that names it from anywhere.
 */

/** Stands in for the path of a referrer that is a cell. */
const CELL = "[cell]";

const SCHEME = /^(?!file:)([a-z][a-z\d+.-]*):/i;
const PATH = /^(\.\.?(\/|$)|\/|file:)/;

/** @type {Record<string, string | undefined>} */
const INSTEAD_OF_SCHEME = {
  bun: "use Node's modules, and the global `sh` for commands",
  data: "write the code to a file, and import that",
  jsr: "import the package as `npm:name@version`",
};

/** @param {string} path */
const isInPackage = (path) => path.includes("/node_modules/");

/** @param {string} path */
const directoryOf = (path) => (path === CELL ? cwd() : path.slice(0, path.lastIndexOf("/")) || "/");

/** @type {(name: string) => Target} */
const builtInTarget = (name) => ({ path: `node:${name}`, suffix: "", isEsModule: false, origin: `node:${name}` });

/**
 * @param {string} specifier
 * @param {string} referrer
 * @param {"import" | "require"} kind
 * @returns {Target}
 */
function resolve(specifier, referrer, kind) {
  const name = builtInName(specifier);
  if (name) return builtInTarget(name);
  const scheme = SCHEME.exec(specifier)?.[1];
  if (scheme === "npm") {
    const { project, inside, origin } = require("./npm.js").find(specifier, directoryOf(referrer));
    return { ...inFolder(inside, project, kind, false), origin };
  }
  if (scheme === "node") throw codedError(Error, "ERR_UNKNOWN_BUILTIN_MODULE", `No such built-in module: ${specifier}`);
  if (scheme) {
    const instead = INSTEAD_OF_SCHEME[scheme] ?? "use `npm:name@version`, or fetch it into a file and import that";
    throw codedError(Error, "ERR_UNSUPPORTED_ESM_URL_SCHEME", `${specifier} cannot be imported: ${instead}`);
  }
  try {
    return inFolder(specifier, directoryOf(referrer), kind, isInPackage(referrer));
  } catch (/** @type {any} */ error) {
    // Its install script would have built it, but that would not help.
    if (specifier.endsWith(".node")) throw addonError(specifier);
    error.message += referrer === CELL ? ` from ${cwd()}` : ` imported from ${referrer}`;
    if (error.code?.endsWith("MODULE_NOT_FOUND") && !PATH.test(specifier) && !isInPackage(referrer)) {
      error.message +=
        specifier === "bun"
          ? `. This is not Bun: ${INSTEAD_OF_SCHEME.bun}`
          : `. If it is a package that the project lacks, ask for "npm:${specifier}"`;
    }
    throw error;
  }
}

/**
 * @param {string} specifier
 * @param {string} directory
 * @param {"import" | "require"} kind
 * @param {boolean} isFromPackage
 * @returns {Target}
 */
function inFolder(specifier, directory, kind, isFromPackage) {
  const { builtIn, path, suffix, isEsModule } = resolveFile(specifier, directory, kind, isFromPackage);
  if (builtIn) return builtInTarget(builtIn.replace(/^node:/, ""));
  return { path, suffix, isEsModule, origin: /[%?#\\]/.test(path) || suffix ? urlOf(path) + suffix : path };
}

module.exports = { CELL, directoryOf, isInPackage, resolve, urlOf };
