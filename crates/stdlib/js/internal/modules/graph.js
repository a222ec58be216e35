// `import`: finding, compiling and linking a module with all below it, and then running them.

const { runtime } = require("cellkeep:cells");
const { currentCell } = require("cellkeep:native");
const { codedError } = require("../errors.js");
const { isPresent, loadBuiltIn } = require("./builtins.js");
const commonjs = require("./commonjs.js");
const { checkIsLoadable, unknownExtension } = require("./compile.js");
const { EsModule } = require("./esm.js");
const { ForeignModule, StandInModule, constant, namespaceOf } = require("./exports.js");
const { Load, noteUse } = require("./files.js");
const { CELL, directoryOf, resolve, urlOf } = require("./resolve.js");

/**
 * @typedef {import("./exports.js").AnyModule} Module
 * @typedef {import("./resolve.js").Target} Target
 * @typedef {import("./commonjs.js").Prepared} Prepared
 */

/** A file without an ending is a script. */
const IMPORTABLE = /(\.([cm]?[jt]s|json)|\/[^./]*)$/;

/** @type {Map<string, Module>} By path and suffix. */
const registry = new Map();

/** @param {string} key */
function registered(key) {
  const module = registry.get(key);
  return module?.load.isUsable() ? module : undefined;
}

/**
 * @param {Target} target
 * @param {Prepared} [prepared]
 * @returns {Module}
 */
function create(target, prepared) {
  const { path } = target;
  const load = prepared?.load ?? new Load(path);
  if (path.startsWith("node:")) {
    const name = path.slice("node:".length);
    if (!isPresent(name)) return new StandInModule(load, loadBuiltIn(name, false));
    const module = new ForeignModule(load, () => loadBuiltIn(name, false));
    module.evaluate();
    return module;
  }
  checkIsLoadable(path);
  if (!prepared && !IMPORTABLE.test(path)) throw unknownExtension(path);
  const isKnownCommonJs = () => !isEsModuleLoaded(path) && commonjs.cached(path);
  const compiled =
    prepared?.compiled ??
    (path.endsWith(".json") || isKnownCommonJs() ? undefined : commonjs.prepare(target, load).compiled);
  const module = compiled?.interface
    ? new EsModule({ load, compiled }, runtimeFor(target), commonjs.requireFor(new commonjs.CommonJsModule(path)))
    : new ForeignModule(load, () => {
        const loaded = commonjs.loadFile(target, undefined, compiled && { load, compiled });
        load.uses(commonjs.loadOf(loaded));
        return loaded.exports;
      });
  if (compiled?.types.length) module.types = new Set(compiled.types);
  return module;
}

/**
 * @param {string} specifier
 * @param {Record<string, string>} attributes
 * @param {string} referrer
 */
function resolveImport(specifier, attributes, referrer) {
  const target = resolve(specifier, referrer, "import");
  for (const [key, value] of Object.entries(attributes)) {
    if (key !== "type" || value !== "json") {
      const message = `Import attribute "${key}" with value "${value}" is not supported. To get a file's contents, use \`fs\``;
      throw codedError(TypeError, "ERR_IMPORT_ATTRIBUTE_UNSUPPORTED", message);
    }
    if (!target.path.endsWith(".json"))
      throw codedError(TypeError, "ERR_IMPORT_ATTRIBUTE_TYPE_INCOMPATIBLE", `${target.path} is not of type "json"`);
  }
  if (referrer === CELL && target.path.startsWith("node:")) loadBuiltIn(target.path.slice("node:".length), true);
  return target;
}

/**
 * Gives each module that has yet to run its dependencies. It runs none, and registers none unless all link.
 * @param {Target} root
 * @param {Prepared} [prepared]
 */
function link(root, prepared) {
  /** @type {Map<string, Module>} */
  const modules = new Map();
  /** @type {(target: Target, prepared?: Prepared) => Module} */
  const moduleFor = (target, prepared) => {
    const key = target.path + target.suffix;
    const module = modules.get(key) ?? registered(key) ?? create(target, prepared);
    modules.set(key, module);
    return module;
  };
  const module = moduleFor(root, prepared);
  /** @type {InstanceType<typeof EsModule>[]} */
  const linked = [];
  for (const each of modules.values()) {
    if (!(each instanceof EsModule) || each.load.state !== "new") continue;
    const targets = each.requests.map(({ specifier, attributes }) =>
      resolveImport(specifier, attributes, each.load.path),
    );
    each.link(targets.map((target) => moduleFor(target)));
    linked.push(each);
  }
  for (const each of linked) each.checkImports();
  for (const [key, each] of modules) registry.set(key, each);
  return { module, all: [...modules.values()] };
}

/** @param {{ specifier: string, attributes: Record<string, string>, referrer: string, mayInstall?: boolean }} request */
async function load({ specifier, attributes, referrer, mayInstall = true }) {
  let target, module;
  while (!target || !module) {
    try {
      target = resolveImport(specifier, attributes, referrer);
      module = link(target).module;
    } catch (/** @type {any} */ error) {
      if (!mayInstall || !(error instanceof require("./npm.js").NotInstalled)) throw error;
      await error.install(currentCell());
    }
  }
  noteUse(referrer, module.load);
  // The code that asked goes on first, and each async module reaches the end of its first step.
  await undefined;
  await module.evaluate();
  return { module, target };
}

/**
 * `require` of an ES module.
 * @param {Target} target
 * @param {<T>(work: () => T) => T} installing
 * @param {Prepared} [prepared]
 */
function loadSync(target, installing, prepared) {
  const { module, all } = installing(() => link(target, prepared));
  const waiting = all.find(
    (each) => each instanceof EsModule && (each.isAsync || each.isWaiting) && each.load.state !== "done",
  );
  if (waiting) {
    const message = `require() cannot load ${target.path}, because of top-level await in ${waiting.load.path}. Use import`;
    throw codedError(Error, "ERR_REQUIRE_ASYNC_MODULE", message);
  }
  if (module.load.state === "running")
    throw codedError(Error, "ERR_REQUIRE_CYCLE_MODULE", `Cannot require() ES Module ${target.path} in a cycle`);
  module.evaluate();
  return { exports: asRequired(module), load: module.load };
}

/** @param {Module} module */
function asRequired(module) {
  const chosen = module.find("module.exports");
  if (chosen) return chosen.get();
  // Code that was compiled from ES modules looks for this mark before it takes `default`.
  const needsMark = module.find("default") && !module.find("__esModule");
  return needsMark ? namespaceOf(module.bindings().set("__esModule", constant(true))) : module.namespace;
}

/**
 * @param {string} referrer
 * @param {unknown} specifier
 * @param {{ with?: Record<string, string> }} [options]
 */
async function importFrom(referrer, specifier, options) {
  const loading = load({ specifier: `${specifier}`, attributes: options?.with ?? {}, referrer });
  return (await loading).module.namespace;
}

/**
 * @param {string} referrer
 * @param {string} [suffix]
 */
function metaOf(referrer, suffix = "") {
  const dirname = directoryOf(referrer);
  const filename = referrer === CELL ? `${dirname.replace(/\/$/, "")}/${CELL}` : referrer;
  const url = urlOf(filename) + suffix;
  /** @param {string} specifier */
  const resolveUrl = (specifier) => {
    // As in Node, a path need not exist.
    if (/^(\.{0,2}\/|file:)/.test(specifier)) return new (require("../../web/url.js").URL)(specifier, url).href;
    const { path } = resolve(specifier, referrer, "import");
    return path.startsWith("node:") ? path : urlOf(path);
  };
  return { __proto__: null, dirname, filename, main: referrer === CELL, resolve: resolveUrl, url };
}

const sharedRuntime = {
  get helpers() {
    return runtime.helpers;
  },
};

/**
 * What a compiled file calls: see `ModuleScript::code`.
 * @param {Target} target
 */
function runtimeFor({ path, suffix }) {
  /** @type {object | undefined} */
  let meta;
  /** @type {(specifier: unknown, options?: object) => Promise<unknown>} */
  const importModule = (specifier, options) => importFrom(path, specifier, options);
  Object.defineProperty(importModule, "meta", { get: () => (meta ??= metaOf(path, suffix)) });
  return { __proto__: sharedRuntime, import: importModule };
}

/** @param {string} path */
const isEsModuleLoaded = (path) => registered(path) instanceof EsModule;

module.exports = { importFrom, isEsModuleLoaded, load, loadSync, metaOf, runtimeFor };
