// `import` and `require` in cells.

const { runtime } = require("cellkeep:cells");
const { defineLazyGlobals } = require("cellkeep:globals");

const cells = () => require("../internal/modules/cells.js");

runtime.bind = (specifier, attributes, bindings) => cells().bind(specifier, attributes, bindings);
runtime.import = (specifier, options) => cells().importModule(specifier, options);
require("cellkeep:imports").hooks.load = (origin) => cells().loadOrigin(origin);

defineLazyGlobals({ require: () => cells().require });
