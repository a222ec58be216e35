// `node:console`, which is the global `console`.

module.exports = require("cellkeep:console").console;
