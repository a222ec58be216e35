// The globals for bytes and utilities.

const { defineLazyGlobals } = require("cellkeep:globals");

defineLazyGlobals({
  Buffer: () => require("../node/buffer.js").Buffer,
});
