// Adds the standard library's globals. Each is loaded on first use.

const { defineGlobals, defineLazyGlobals } = require("cellkeep:globals");

defineGlobals({ global: globalThis });
defineLazyGlobals({ process: () => require("./process.js") });
