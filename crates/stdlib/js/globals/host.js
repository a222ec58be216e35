// The globals that the host serves.

const { provideToFilesToo } = require("cellkeep:provided");

provideToFilesToo({
  display: () => require("../internal/host/display.js").display,
  jobs: () => require("../internal/host/jobs.js").jobs,
  tools: () => require("../internal/host/tools.js").tools,
});

/** @type {any} */ (globalThis).pad.calls = (/** @type {number=} */ cell) =>
  require("../internal/host/tools.js").calls(cell);
