// The sources of cells, kept for as long as an error could point into them.

const native = require("cellkeep:native");
const { defineHidden } = require("./globals.js");
const { SturdyMap } = require("./sturdy.js");

/** The latest cells are always kept, since their errors may outlive their functions. */
const RECENT_CELLS = 8;
/** What an entry costs beside its text, in characters. */
const ENTRY_SIZE = 100;
const LEAST_GROWTH = 16_384;

/** @type {Map<number, string>} */
const sources = new SturdyMap();
let size = 0;
let sweepAt = LEAST_GROWTH;

/** @param {number} cell */
const fileOf = (cell) => `cell ${cell}`;

/**
 * @param {number} cell
 * @param {string} source
 */
function remember(cell, source) {
  if (size > sweepAt) {
    sources.forEach((text, old) => {
      if (old < cell - RECENT_CELLS && !native.isFileInUse(fileOf(old))) {
        sources.delete(old);
        size -= text.length + ENTRY_SIZE;
      }
    });
    sweepAt = 2 * size + LEAST_GROWTH;
  }
  sources.set(cell, source);
  size += source.length + ENTRY_SIZE;
}

/** @param {number} cell */
const sourceOf = (cell) => sources.get(cell);

/** What the transform added to a function: see `INSERTION_START` in `cellkeep-transform`. An arrow may end inside it. */
const INSERTION = /\v\f[^]*?(?:\f\v|$)/g;
const nativeToString = Function.prototype.toString;
/** @type {(value: unknown) => string} A function's text as the engine has it, with those insertions. */
const scriptOf = Function.prototype.call.bind(nativeToString);

defineHidden(Function.prototype, {
  toString() {
    return scriptOf(this).replace(INSERTION, "");
  },
});

module.exports = { fileOf, remember, scriptOf, sourceOf };
