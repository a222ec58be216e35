// node:constants, the old name for those of node:fs and node:os.

const { errno, priority, signals } = require("./os.js").constants;

module.exports = Object.freeze({ ...errno, ...priority, ...signals, ...require("../internal/system/constants.js").fs });
