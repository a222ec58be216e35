// The shortest edit between two lists, by Myers's algorithm.

/** Time and memory grow with the square of the number of edits. Past this many, all the rest counts as changed. */
const MOST_EDITS = 500;

/** @typedef {[side: 1 | 0 | -1, item: string]} Step 1 for an item of the left only, -1 of the right only, 0 of both. */

/** @type {(left: ArrayLike<string>, right: ArrayLike<string>, same?: (left: string, right: string) => boolean) => Step[]} */
function diff(left, right, same = Object.is) {
  /** @typedef {{ x: number, y: number, side: Step[0], before?: Path }} Path An edit, then the shared items up to `x` and `y`. */
  /** @type {(x: number, y: number, side: Step[0], before?: Path) => Path} */
  function slide(x, y, side, before) {
    while (x < left.length && y < right.length && same(left[x], right[y])) [x, y] = [x + 1, y + 1];
    return { x, y, side, before };
  }
  /** @type {(paths: Path[]) => Path} */
  const furthest = (paths) => paths.reduce((best, path) => (progress(path) > progress(best) ? path : best));
  /** @param {Path} path */
  const progress = ({ x, y }) => (x <= left.length && y <= right.length ? x + y : -1);

  // One path for each diagonal that this many edits can reach.
  let paths = [slide(0, 0, 0)];
  while (progress(furthest(paths)) < left.length + right.length && paths.length <= MOST_EDITS) {
    const previous = paths;
    paths = Array.from({ length: previous.length + 1 }, (_, at) => {
      const [below, above] = [previous[at - 1], previous[at]];
      return !below || (above && below.x < above.x)
        ? slide(above.x, above.y + 1, -1, above)
        : slide(below.x + 1, below.y, 1, below);
    });
  }

  /** @type {Step[]} */
  const steps = [];
  /** @type {Path | undefined} */
  let path = furthest(paths);
  for (let y = right.length; y > path.y;) steps.push([-1, right[--y]]);
  for (let x = left.length; x > path.x;) steps.push([1, left[--x]]);
  for (; path; path = path.before) {
    const { x = 0, y = 0 } = path.before ?? {};
    for (let back = 1; back <= path.x - x - Number(path.side === 1); back++) {
      const [ours, theirs] = [left[path.x - back], right[path.y - back]];
      steps.push([0, ours.length > theirs.length ? ours : theirs]);
    }
    if (path.side !== 0) steps.push([path.side, path.side === 1 ? left[x] : right[y]]);
  }
  return steps.reverse();
}

module.exports = { diff };
