// The globals for files, processes and the machine.

const { defineLazyGlobals } = require("cellkeep:globals");
const { provide, provideToFilesToo } = require("cellkeep:provided");

defineLazyGlobals({
  navigator: () => require("../web/navigator.js").navigator,
  process: () => require("../node/process.js"),
});
provide({
  fs: () => require("../node/fs.js"),
  os: () => require("../node/os.js"),
  path: () => require("../node/path.js"),
});
provideToFilesToo({ sh: () => require("../internal/system/sh.js").sh });
