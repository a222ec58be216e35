const { defineLazyGlobals } = require("cellkeep:globals");

defineLazyGlobals({
  display: () => require("../internal/host/display.js").display,
  tools: () => require("../internal/host/tools.js").tools,
});

/** @type {any} */ (globalThis).pad.calls = (/** @type {number=} */ cell) =>
  require("../internal/host/tools.js").calls(cell);
