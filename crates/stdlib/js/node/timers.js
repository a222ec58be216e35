// `node:timers`.

module.exports = { ...require("cellkeep:timers").globals, promises: require("./timers/promises.js") };
