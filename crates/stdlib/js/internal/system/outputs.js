// The paths that stand for the cell's output, since the guest's own leads nowhere.

/** @type {Map<unknown, 1 | 2>} */
const OUTPUTS = new Map([
  ["/dev/stdout", 1],
  ["/dev/fd/1", 1],
  ["/proc/self/fd/1", 1],
  ["/dev/stderr", 2],
  ["/dev/fd/2", 2],
  ["/proc/self/fd/2", 2],
]);

module.exports = { OUTPUTS };
