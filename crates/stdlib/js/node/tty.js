// `node:tty`. A cell's input and output are never a terminal.

const { op } = require("cellkeep:ops");
const { unsupported } = require("../internal/errors.js");
const { handleOf } = require("../internal/system/files.js");

/** @param {unknown} fd */
function isatty(fd) {
  try {
    return op("fs.isatty")(handleOf(fd));
  } catch {
    return false;
  }
}

function ReadStream() {
  throw unsupported("tty.ReadStream", "a cell has no terminal");
}

function WriteStream() {
  throw unsupported("tty.WriteStream", "a cell has no terminal, so use process.stdout");
}
// Packages ask the prototype, without making a stream.
Object.assign(WriteStream.prototype, { getColorDepth: () => 1, hasColors: () => false });

module.exports = { ReadStream, WriteStream, isatty };
