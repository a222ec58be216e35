// `require`, and the class that node:module exports.

const { checkType, invalidValue } = require("../errors.js");
const { loadBuiltIn } = require("./builtins.js");
const { checkIsLoadable, compile, parseJson } = require("./compile.js");
const { Load, noteUse } = require("./files.js");
const { CELL, directoryOf, resolve } = require("./resolve.js");

/**
 * @typedef {import("./resolve.js").Target} Target
 * @typedef {import("cellkeep:native").CompiledModule} Compiled
 * @typedef {{ load: Load, compiled: Compiled }} Prepared A file that has been compiled, and has not run.
 */

/** @type {Record<string, CommonJsModule | undefined>} `require.cache`, which programs may change. */
const cache = Object.create(null);

/** @type {Record<string, ((module: CommonJsModule, path: string) => void) | undefined>} What programs add to `require.extensions`. */
const extensions = Object.create(null);

/** @type {WeakMap<object, Load>} */
const loads = new WeakMap();

const graph = () => require("./graph.js");

class CommonJsModule {
  /** @type {CommonJsModule | undefined} */
  #parent;

  /**
   * @param {string} [id]
   * @param {CommonJsModule} [parent]
   */
  constructor(id = "", parent = undefined) {
    this.id = id;
    this.path = directoryOf(id);
    /** @type {any} */
    this.exports = {};
    this.filename = id;
    this.loaded = false;
    /** @type {CommonJsModule[]} */
    this.children = [];
    this.#parent = parent;
  }

  get parent() {
    return this.#parent;
  }

  set parent(parent) {
    this.#parent = parent;
  }

  get paths() {
    return packageFolders(this.path);
  }

  set paths(value) {
    Object.defineProperty(this, "paths", { value, writable: true, enumerable: true, configurable: true });
  }

  /** @param {string} specifier */
  require(specifier) {
    const referrer = this.filename || CELL;
    const target = installingSync(() => resolveRequired(specifier, referrer));
    if (target.path.startsWith("node:")) return loadBuiltIn(target.path.slice("node:".length), referrer === CELL);
    const module = loadFile(target, this);
    noteUse(referrer, loads.get(module));
    return module.exports;
  }

  /**
   * Runs a text as this module.
   * @param {string} source
   * @param {string} path
   */
  _compile(source, path) {
    this.filename = path;
    this.path = directoryOf(path);
    const target = { path, suffix: "", isEsModule: false, origin: path };
    run(this, target, { load: new Load(path), compiled: compile(path, source, false) });
  }
}

/**
 * The `node_modules` folders that a package is looked for in.
 * @param {string} directory
 */
function packageFolders(directory) {
  const parts = directory.replace(/\/$/, "").split("/");
  const folders = parts.flatMap((part, index) =>
    part === "node_modules" ? [] : [parts.slice(0, index + 1).join("/")],
  );
  return folders.reverse().map((folder) => `${folder}/node_modules`);
}

/**
 * @param {string} specifier
 * @param {string} referrer
 */
function resolveRequired(specifier, referrer) {
  checkType(specifier, "id", "string");
  if (specifier === "") throw invalidValue("id", specifier, "must be a non-empty string");
  return resolve(specifier, referrer, "require");
}

/**
 * Does work that has no effects, installing each `npm:` package that it lacks.
 * @template T
 * @param {() => T} work
 */
function installingSync(work) {
  for (;;) {
    try {
      return work();
    } catch (/** @type {any} */ error) {
      if (!(error instanceof require("./npm.js").NotInstalled)) throw error;
      error.installSync();
    }
  }
}

/** @param {string} path */
function cached(path) {
  const module = cache[path];
  return module && loads.get(module)?.isUsable() !== false ? module : undefined;
}

/**
 * @param {Target} target
 * @param {CommonJsModule} [parent]
 * @param {Prepared} [prepared]
 */
function loadFile(target, parent, prepared) {
  const { path } = target;
  const known = cached(path);
  if (known) return known;
  const module = new CommonJsModule(path, parent);
  if (!prepared && graph().isEsModuleLoaded(path)) return requireEsModule(module, target);
  const load = prepared?.load ?? new Load(path);
  loads.set(module, load);
  load.start();
  cache[path] = module;
  try {
    const custom = extensions[path.slice(path.lastIndexOf("."))];
    if (custom) custom(module, path);
    else if (path.endsWith(".json")) module.exports = parseJson(path, load.read());
    else run(module, target, prepared ?? prepare(target, load));
  } catch (error) {
    if (load.state === "running") load.state = "failed";
    delete cache[path];
    throw error;
  }
  load.state = "done";
  module.loaded = true;
  // A cell's own module lasts for ever, and would keep every old version.
  if (parent?.filename !== CELL) parent?.children.push(module);
  return module;
}

/**
 * @param {Target} target
 * @param {Load} load
 * @returns {Prepared}
 */
function prepare({ path, isEsModule }, load) {
  checkIsLoadable(path);
  return { load, compiled: compile(path, load.read(), isEsModule) };
}

/**
 * @param {CommonJsModule} module
 * @param {Target} target
 * @param {Prepared} prepared
 */
function run(module, target, prepared) {
  if (prepared.compiled.interface) return void requireEsModule(module, target, prepared);
  const body = prepared.compiled.body(graph().runtimeFor(target));
  body.call(module.exports, module.exports, requireFor(module), module, module.filename, module.path);
}

/**
 * @param {CommonJsModule} module
 * @param {Target} target
 * @param {Prepared} [prepared]
 */
function requireEsModule(module, target, prepared) {
  // It has no exports to show until it has run, so a cycle must not find it here.
  delete cache[target.path];
  if (prepared) prepared.load.state = "new";
  const { exports, load } = graph().loadSync(target, installingSync, prepared);
  module.exports = exports;
  loads.set(module, load);
  module.loaded = true;
  return (cache[target.path] = module);
}

/** @param {CommonJsModule} module */
function requireFor(module) {
  /** @param {string} specifier */
  function require(specifier) {
    return module.require(specifier);
  }
  /** @type {(specifier: string, options?: { paths?: string[] }) => string} */
  const resolve = (specifier, options) => resolveFilename(specifier, module, options);
  resolve.paths = () => module.paths;
  return Object.assign(require, { resolve, main: undefined, extensions, cache });
}

/**
 * @param {string} specifier
 * @param {{ filename?: string } | null} [parent]
 * @param {{ paths?: string[] }} [options] Folders to try in turn, in place of the parent's.
 */
function resolveFilename(specifier, parent, { paths = [] } = {}) {
  const from = (/** @type {string} */ folder) => `${require("../../node/path.js").resolve(folder)}/`;
  const referrers = paths.length > 0 ? paths.map(from) : [parent?.filename || CELL];
  let failure;
  for (const referrer of referrers) {
    try {
      const { path } = installingSync(() => resolveRequired(specifier, referrer));
      return path.startsWith("node:") ? specifier : path;
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}

/** @param {CommonJsModule} module */
const loadOf = (module) => loads.get(module);

module.exports = {
  CommonJsModule,
  cache,
  cached,
  extensions,
  loadFile,
  loadOf,
  packageFolders,
  prepare,
  requireFor,
  resolveFilename,
};
