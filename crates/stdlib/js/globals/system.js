// The globals for files, processes and the machine.

const { defineLazyGlobals } = require("cellkeep:globals");

defineLazyGlobals({ process: () => require("../node/process.js") });
