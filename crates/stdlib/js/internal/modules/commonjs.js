// `require`, and the class that node:module exports.

const { checkType, codedError, invalidValue } = require("../errors.js");
const { builtInName, loadBuiltIn } = require("./builtins.js");
const { checkIsLoadable, compile, parseJson } = require("./compile.js");
const { Load, noteUse } = require("./files.js");
const { CELL, directoryOf, resolve } = require("./resolve.js");

/**
 * @typedef {InstanceType<typeof Load>} FileLoad
 * @typedef {import("./resolve.js").Target} Target
 * @typedef {import("cellkeep:native").CompiledModule} Compiled
 * @typedef {{ load: FileLoad, compiled: Compiled }} Prepared A file that has been compiled, and has not run.
 */

/** @type {Record<string, CommonJsModule | undefined>} `require.cache`, which programs may change. */
const cache = Object.create(null);

/** @type {Record<string, ((instance: CommonJsModule, path: string) => void) | undefined>} What a program's own loader can fall back on. */
const OWN_EXTENSIONS = {
  ".js": (instance, path) => instance._compile(new Load(path).read(), path),
  ".json": (instance, path) => void (instance.exports = parseJson(path, new Load(path).read())),
  ".node": (_, path) => checkIsLoadable(path),
};

/** @type {typeof OWN_EXTENSIONS} `require.extensions`, which programs may change. */
const extensions = Object.assign(Object.create(null), OWN_EXTENSIONS);

/** @type {WeakMap<object, FileLoad>} */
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
    const instance = loadFile(target, this);
    noteUse(referrer, loads.get(instance));
    return instance.exports;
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
  const instance = cache[path];
  return instance && loads.get(instance)?.isUsable() !== false ? instance : undefined;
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
  const instance = new CommonJsModule(path, parent);
  if (!prepared && graph().isEsModuleLoaded(path)) return requireEsModule(instance, target);
  const load = prepared?.load ?? new Load(path);
  loads.set(instance, load);
  load.start();
  cache[path] = instance;
  try {
    const ending = path.slice(path.lastIndexOf("."));
    const loader = extensions[ending];
    if (loader && loader !== OWN_EXTENSIONS[ending]) loader(instance, path);
    else if (ending === ".json") instance.exports = parseJson(path, load.read());
    else run(instance, target, prepared ?? prepare(target, load));
  } catch (error) {
    if (load.state === "running") load.state = "failed";
    delete cache[path];
    throw error;
  }
  load.state = "done";
  instance.loaded = true;
  // A cell's own module lasts for ever, and would keep every old version.
  if (parent?.filename !== CELL) parent?.children.push(instance);
  return instance;
}

/**
 * @param {Target} target
 * @param {FileLoad} load
 * @returns {Prepared}
 */
function prepare({ path, isEsModule }, load) {
  checkIsLoadable(path);
  return { load, compiled: compile(path, load.read(), isEsModule) };
}

/**
 * @param {CommonJsModule} instance
 * @param {Target} target
 * @param {Prepared} prepared
 */
function run(instance, target, prepared) {
  if (prepared.compiled.interface) return void requireEsModule(instance, target, prepared);
  const body = prepared.compiled.body(graph().runtimeFor(target));
  body.call(instance.exports, instance.exports, requireFor(instance), instance, instance.filename, instance.path);
}

/**
 * @param {CommonJsModule} instance
 * @param {Target} target
 * @param {Prepared} [prepared]
 */
function requireEsModule(instance, target, prepared) {
  // It has no exports to show until it has run, so a cycle must not find it here.
  delete cache[target.path];
  if (prepared) prepared.load.state = "new";
  const { exports, load } = graph().loadSync(target, installingSync, prepared);
  instance.exports = exports;
  loads.set(instance, load);
  instance.loaded = true;
  return (cache[target.path] = instance);
}

/** @param {CommonJsModule} instance */
function requireFor(instance) {
  /** @param {string} specifier */
  function require(specifier) {
    return instance.require(specifier);
  }
  /** @type {(specifier: string, options?: { paths?: string[] }) => string} */
  const resolve = (specifier, options) => resolveFilename(specifier, instance, options);
  Object.assign(resolve, { paths: () => instance.paths });
  return Object.assign(require, { resolve, main: undefined, extensions, cache });
}

/**
 * @param {string} specifier
 * @param {{ filename?: string } | null} [parent]
 * @param {{ paths?: string[] }} [options] Folders to try in turn, in place of the parent's.
 */
function resolveFilename(specifier, parent, { paths } = {}) {
  const from = (/** @type {string} */ folder) => `${require("../../node/path.js").resolve(folder)}/`;
  const needsFolder = !builtInName(specifier) && !specifier.startsWith("/");
  const referrers = paths !== undefined && needsFolder ? paths.map(from) : [parent?.filename || CELL];
  let failure;
  for (const referrer of referrers) {
    try {
      const { path } = installingSync(() => resolveRequired(specifier, referrer));
      return path.startsWith("node:") ? specifier : path;
    } catch (error) {
      failure = error;
    }
  }
  throw failure ?? codedError(Error, "MODULE_NOT_FOUND", `Cannot find module '${specifier}', since \`paths\` is empty`);
}

/** @param {CommonJsModule} instance */
const loadOf = (instance) => loads.get(instance);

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
