// `node:assert/strict`.

module.exports = require("../assert.js").strict;
