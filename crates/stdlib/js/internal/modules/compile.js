// From a file's text to a function or a value, and from places in that function back to the text.

const { keepLastMatchFor } = require("cellkeep:last-match");
const native = require("cellkeep:native");
const { hooks } = require("cellkeep:stacks");
const { codedError } = require("../errors.js");
const { addonError } = require("./builtins.js");
const { isInPackage } = require("./resolve.js");
require("./callsites.js");

const { parse } = JSON;
const TYPESCRIPT = /\.[cm]?ts$/;

/** @typedef {{ path: string, source: string, flags: import("cellkeep:native").ModuleFlags }} Version */

/** @type {Map<string, Version>} By the name that the engine knows. A package's JavaScript keeps its lines, and needs none. */
const versions = new Map();
/** @type {Map<string, string[]>} The names of each file's versions, oldest first. */
const names = new Map();
let lastVersion = 0;

hooks.locate = (name, line, column) => {
  const version = versions.get(name);
  const typed = version && native.locateInModule(name, version.source, line, column, version.flags);
  return [version?.path ?? name, ...(typed ?? [line, column])].join(":");
};

/**
 * Gives a version a name of its own, since functions of the one before may still be called.
 * @param {Version} version
 */
function remember(version) {
  const older = names.get(version.path);
  const name = older ? `${version.path}?${++lastVersion}` : version.path;
  for (const old of older ?? []) if (!native.isFileInUse(old)) versions.delete(old);
  names.set(version.path, [...(older ?? []).filter((old) => versions.has(old)), name]);
  versions.set(name, version);
  return name;
}

/** @param {string} path */
function checkIsLoadable(path) {
  if (path.endsWith(".node")) throw addonError(path);
  if (/\.([jt]sx|wasm)$/.test(path)) throw unknownExtension(path);
}

/** @param {string} path */
const unknownExtension = (path) =>
  codedError(
    TypeError,
    "ERR_UNKNOWN_FILE_EXTENSION",
    `${path} cannot be imported, since it is not JavaScript, TypeScript without JSX, or JSON. To get its contents, use \`fs\``,
  );

/**
 * @param {string} path
 * @param {string} source
 * @param {boolean} isEsModule
 */
function compile(path, source, isEsModule) {
  const [isTypeScript, isLocal] = [TYPESCRIPT.test(path), !isInPackage(path)];
  /** @type {Version["flags"]} */
  const flags = [isTypeScript, isEsModule];
  const name = isTypeScript || isLocal ? remember({ path, source, flags }) : path;
  keepLastMatchFor(source);
  const compiled = native.compileModule(name, source, flags);
  if (!("problem" in compiled)) return compiled;
  const place = compiled.line ? `${path}:${compiled.line}:${compiled.column}` : path;
  throw new SyntaxError(`${compiled.problem} (${place})`);
}

/**
 * @param {string} path
 * @param {string} text
 */
function parseJson(path, text) {
  try {
    return parse(text);
  } catch (error) {
    throw error instanceof SyntaxError ? new SyntaxError(`${path}: ${error.message}`) : error;
  }
}

module.exports = { checkIsLoadable, compile, parseJson, unknownExtension };
