// `node:path/posix`.

module.exports = require("../../internal/system/paths.js").posix;
