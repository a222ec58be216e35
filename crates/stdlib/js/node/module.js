// node:module

const { invalidValue, unsupported } = require("../internal/errors.js");
const { builtInName, builtinModules } = require("../internal/modules/builtins.js");
const {
  CommonJsModule,
  cache,
  extensions,
  packageFolders,
  requireFor,
  resolveFilename,
} = require("../internal/modules/commonjs.js");

const COMPILE_CACHE_DISABLED = 3;

/** @param {string | { href: string }} from A file, or a folder with a slash at its end. */
function createRequire(from) {
  const path = String(from).startsWith("file:") ? require("./url.js").fileURLToPath(String(from)) : from;
  if (typeof path !== "string" || !path.startsWith("/"))
    throw invalidValue("filename", from, "must be a file URL object, file URL string, or absolute path string");
  return requireFor(new CommonJsModule(path));
}

/** @param {string} name */
const noHooks = (name) => () => {
  throw unsupported(`${name} of node:module`, "TypeScript files load without a loader");
};

module.exports = Object.assign(CommonJsModule, {
  Module: CommonJsModule,
  builtinModules,
  createRequire,
  // Tools call these as they start. Compiled code is saved with the pad, and its stacks need no map.
  enableCompileCache: () => ({ status: COMPILE_CACHE_DISABLED }),
  findSourceMap() {},
  globalPaths: [],
  isBuiltin: (/** @type {unknown} */ name) => typeof name === "string" && builtInName(name) !== undefined,
  register: noHooks("register"),
  registerHooks: noHooks("registerHooks"),
  _cache: cache,
  _extensions: extensions,
  _nodeModulePaths: packageFolders,
  /** @type {(specifier: string, parent?: { filename?: string }, isMain?: boolean, options?: object) => string} */
  _resolveFilename: (specifier, parent, _isMain, options) => resolveFilename(specifier, parent, options),
});
