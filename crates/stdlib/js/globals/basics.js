// The globals for bytes, utilities and timing.

const { defineLazyGlobals } = require("cellkeep:globals");

defineLazyGlobals({
  Buffer: () => require("../node/buffer.js").Buffer,
  util: () => require("../node/util.js"),
});
