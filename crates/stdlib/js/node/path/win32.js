// `node:path/win32`.

module.exports = require("../../internal/system/paths.js").win32;
