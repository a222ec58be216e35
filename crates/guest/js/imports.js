// Which pad variables are imports, and of what, so that another guest can bind them again.

const pad = require("./pad.js");

/**
 * Plain data, fit for JSON.
 * @typedef {object} Origin
 * @property {string} specifier One that means the same in any directory: `node:fs`, `npm:name@1.2.3/sub` or a path.
 * @property {Record<string, string>} attributes
 * @property {string | null} imported The export, or `null` for the whole module.
 */

/** @type {WeakMap<Function, Origin>} By the variable's getter, so that assigning or forgetting it ends the record. */
const origins = new WeakMap();

/** A library fills this in. */
const hooks = {
  /** @type {(origin: Origin) => Promise<any>} Its namespace, if the module is built in or already on disk. */
  async load({ specifier }) {
    throw new Error(`this guest cannot import modules, such as ${specifier}`);
  },
};

/**
 * Makes a variable that follows an export.
 * @param {string} name
 * @param {Origin} origin
 * @param {any} namespace
 */
function bind(name, origin, namespace) {
  const { imported } = origin;
  const get = () => (imported === null ? namespace : namespace[imported]);
  origins.set(get, origin);
  pad.defineLive(name, get);
}

/**
 * @param {string} name
 * @returns {Origin | undefined} Nothing, unless that variable is still an import.
 */
function originOf(name) {
  const get = Object.getOwnPropertyDescriptor(pad.variables, name)?.get;
  return get && origins.get(get);
}

/**
 * Binds a variable as `originOf` described it. It installs nothing, but a module's own code runs.
 * @param {string} name
 * @param {Origin} origin
 */
async function rebind(name, origin) {
  const namespace = await hooks.load(origin);
  if (origin.imported !== null && !(origin.imported in namespace))
    throw new SyntaxError(`${origin.specifier} has no export named ${origin.imported}`);
  bind(name, origin, namespace);
}

module.exports = { bind, hooks, originOf, rebind };
