// `node:path`.

module.exports = require("../internal/system/paths.js").posix;
