// `import` and `require` in cells.

const { runtime } = require("cellkeep:cells");
const { defineLazyGlobals } = require("cellkeep:globals");

const cells = () => require("../internal/modules/cells.js");

runtime.bind = (specifier, attributes, bindings) => cells().bind(specifier, attributes, bindings);
runtime.import = (specifier, options) => cells().importModule(specifier, options);
Object.defineProperty(runtime.import, "meta", { get: () => cells().meta() });
require("cellkeep:imports").hooks.load = (origin) => cells().loadOrigin(origin);
require("cellkeep:stacks").hooks.advise = (message, excerpt) =>
  require("../internal/modules/advice.js").advise(message, excerpt);

require("cellkeep:provided").provideToFilesToo({ require: () => cells().require });
defineLazyGlobals({
  // Packages name it as they load, to test values against it. With no channels, no value is one.
  MessagePort: () =>
    function MessagePort() {
      throw new TypeError("Illegal constructor");
    },
});
