// What cells call to load modules.

const imports = require("cellkeep:imports");

/** @param {string} specifier */
const load = (specifier) => require(`../../node/${specifier.replace(/^node:/, "")}.js`);

/** @param {string} specifier */
async function importModule(specifier) {
  const exports = load(specifier);
  /** @type {Record<string, unknown>} */
  const namespace = { __proto__: null, default: exports };
  for (const name of Object.keys(exports)) {
    if (name !== "default") Object.defineProperty(namespace, name, { get: () => exports[name], enumerable: true });
  }
  return namespace;
}

/** @type {typeof import("cellkeep:cells").runtime.bind} */
async function bind(specifier, attributes, bindings) {
  const namespace = await importModule(specifier);
  const canonical = `node:${specifier.replace(/^node:/, "")}`;
  for (const [name, imported] of bindings)
    imports.bind(name, { specifier: canonical, attributes, imported }, namespace);
}

/** @param {import("cellkeep:imports").Origin} origin */
const loadOrigin = (origin) => importModule(origin.specifier);

module.exports = { bind, importModule, loadOrigin, require: load };
