// The globals for files, processes and the machine.

const { defineLazyGlobals } = require("cellkeep:globals");

defineLazyGlobals({
  fs: () => require("../node/fs.js"),
  os: () => require("../node/os.js"),
  path: () => require("../node/path.js"),
  process: () => require("../node/process.js"),
  sh: () => require("../internal/system/sh.js").sh,
});
