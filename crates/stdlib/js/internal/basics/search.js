// Comparing and searching bytes. An op copies what it is given, so it gets windows that double in
// size: the cost follows how far the answer lies, not how large the buffer is.

const { op } = require("cellkeep:ops");

const compareWindows = op("buffer.compare");
const findInWindow = op("buffer.find");

const FIRST_WINDOW = 512;
const LARGEST_WINDOW = 1 << 20;

/** @type {(bytes: Uint8Array, start: number, end: number) => Uint8Array} */
const window = (bytes, start, end) =>
  start <= 0 && end >= bytes.length ? bytes : bytes.subarray(Math.max(start, 0), end);
/** @param {number} size */
const grown = (size) => Math.min(size * 2, LARGEST_WINDOW);

/** @type {(left: Uint8Array, right: Uint8Array) => number} */
function compare(left, right) {
  for (let at = 0, size = FIRST_WINDOW; at < left.length || at < right.length; at += size, size = grown(size)) {
    const order = compareWindows(window(left, at, at + size), window(right, at, at + size));
    if (order !== 0) return order;
  }
  return 0;
}

/**
 * Where the nearest match starts, from `from` on in that direction, or -1.
 * @type {(haystack: Uint8Array, needle: Uint8Array, from: number, forwards: boolean) => number}
 */
function find(haystack, needle, from, forwards) {
  for (let size = FIRST_WINDOW; from >= 0 && from < haystack.length; size = grown(size)) {
    const start = forwards ? from : Math.max(from - size + 1, 0);
    const last = forwards ? from + size - 1 : from;
    const found = findInWindow(window(haystack, start, last + needle.length), needle, forwards);
    if (found !== null) return start + found;
    from = forwards ? last + 1 : start - 1;
  }
  return -1;
}

module.exports = { compare, find };
