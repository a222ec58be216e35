// What cells call to load modules. They resolve from the working directory.

const imports = require("cellkeep:imports");
const { CommonJsModule, requireFor } = require("./commonjs.js");
const { TYPE } = require("./exports.js");
const { refreshing } = require("./files.js");
const graph = require("./graph.js");
const { CELL } = require("./resolve.js");

/** @typedef {import("./exports.js").Binding} Binding */

const CELL_FRAME = /\n {4}at (.* \()?cell \d+:.*/;

/**
 * An object whose property `imported` follows a binding.
 * @param {string} imported
 * @param {Binding} binding
 */
const holding = (imported, binding) => Object.defineProperty({}, imported, { get: binding.get });

/** @type {typeof import("cellkeep:cells").runtime.bind} */
async function bind(specifier, attributes, bindings) {
  const statement = new Error();
  try {
    const { module, target } = await refreshing(() => graph.load({ specifier, attributes, referrer: CELL }));
    const found = bindings.map(([, imported, mayBeType]) =>
      mayBeType && imported !== null ? (module.lookUp(imported) ?? TYPE) : module.require(imported, specifier, CELL),
    );
    bindings.forEach(([name, imported], index) => {
      if (found[index] === TYPE) return;
      const holder = imported === null ? module.namespace : holding(imported, found[index]);
      imports.bind(name, { specifier: target.origin, attributes, imported }, holder);
    });
  } catch (/** @type {any} */ error) {
    const isForTypes = bindings.length > 0 && bindings.every(([, , mayBeType]) => mayBeType);
    if (isForTypes && error?.code === "ERR_MODULE_NOT_FOUND") return;
    // A stack ends at the last `await`, which would leave the cell's line out.
    if (error instanceof Error && !CELL_FRAME.test(`${error.stack}`))
      Reflect.set(error, "stack", `${error.stack}${CELL_FRAME.exec(`${statement.stack}`)?.[0] ?? ""}`);
    throw error;
  }
}

/** @param {import("cellkeep:imports").Origin} origin */
async function loadOrigin({ specifier, attributes, imported }) {
  const { module } = await graph.load({ specifier, attributes, referrer: CELL, mayInstall: false });
  return imported === null ? module.namespace : holding(imported, module.require(imported, specifier, CELL));
}

/** @type {(specifier: unknown, options?: object) => Promise<unknown>} */
const importModule = (specifier, options) => graph.importFrom(CELL, specifier, options);

module.exports = {
  bind,
  importModule,
  loadOrigin,
  meta: () => graph.metaOf(CELL),
  require: requireFor(new CommonJsModule(CELL)),
};
