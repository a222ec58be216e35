// Whether what is written to a stream should be coloured.

const { process } = require("./process.js");

/** @param {any} stream */
function wantsColor(stream) {
  const { FORCE_COLOR, NO_COLOR, NODE_DISABLE_COLORS } = process().env;
  if (FORCE_COLOR !== undefined) return ["", "1", "2", "3", "true"].includes(FORCE_COLOR);
  return Boolean(stream?.isTTY) && !NO_COLOR && !NODE_DISABLE_COLORS;
}

module.exports = { wantsColor };
