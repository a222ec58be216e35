// Puts an object's printed entries on one line, in columns, or one to a line, by Node's rules.

const { displayWidth, withoutEscapes } = require("./text.js");

/** The comma and the space after an entry. */
const GAP = 2;
const MOST_COLUMNS = 15;
/** A character is about this much taller than wide, and a block of entries should look square. */
const CHARACTER_ASPECT = 2.5;

/** @param {unknown} value */
const isNumber = (value) => typeof value === "number" || typeof value === "bigint";

/**
 * Joins the short entries of a long list into rows.
 * @param {string[]} entries
 * @param {boolean} endsWithNote Whether the last says how many more there are.
 * @param {boolean} alignRight
 * @param {number} room The width that is left after indenting.
 * @param {number} compact
 */
function inColumns(entries, endsWithNote, alignRight, room, compact) {
  const items = endsWithNote ? entries.slice(0, -1) : entries;
  // Measuring is slow, and the start of an item is enough to tell that it takes half a line.
  const isWide = (/** @type {string} */ item) => item.length * 2 > room && displayWidth(item.slice(0, room)) * 2 > room;
  if (items.some(isWide)) return entries;
  const widths = items.map(displayWidth);
  const widest = widths.reduce((most, width) => Math.max(most, width), 0);
  const total = widths.reduce((sum, width) => sum + width + GAP, 0);
  const slot = widest + GAP;
  if (slot * 3 >= room || (total / slot <= 5 && widest > 6)) return entries;

  const evenedSlot = Math.max(slot - 3 - Math.sqrt(slot - total / entries.length), 1);
  const square = Math.round(Math.sqrt(CHARACTER_ASPECT * evenedSlot * items.length) / evenedSlot);
  const count = Math.min(square, Math.floor(room / slot), compact * 4, MOST_COLUMNS);
  if (count <= 1) return entries;

  const columnWidths = Array(count).fill(0);
  widths.forEach((width, at) => (columnWidths[at % count] = Math.max(columnWidths[at % count], width)));
  const rows = [];
  for (let start = 0; start < items.length; start += count) {
    const padded = items.slice(start, start + count).map((item, column, row) => {
      const padding = " ".repeat(columnWidths[column] - widths[start + column]);
      if (column === row.length - 1) return alignRight ? padding + item : item;
      return alignRight ? `${padding}${item}, ` : `${item}, ${padding}`;
    });
    rows.push(padded.join(""));
  }
  return endsWithNote ? [...rows, ...entries.slice(-1)] : rows;
}

/**
 * @typedef {object} Block
 * @property {string} base What stands before the opening, such as a function's name.
 * @property {string} opening
 * @property {string} closing
 * @property {string[]} entries
 * @property {ArrayLike<unknown>} [list] The value, if the entries are its items.
 * @property {number} levelsBelow How deep the last printed entry went.
 */

/**
 * @param {Block} block
 * @param {number} indent
 * @param {{ breakLength: number, colors: boolean, compact: number | boolean, maxArrayLength: number }} options
 */
function layOut({ base, opening, closing, entries, list, levelsBelow }, indent, options) {
  const { breakLength, colors, compact, maxArrayLength } = options;
  const newLine = `\n${" ".repeat(indent)}`;
  /** @type {(start: number, gap: number) => boolean} */
  const fits = (start, gap) =>
    !base.includes("\n") &&
    entries.reduce((sum, entry) => sum + (colors ? withoutEscapes(entry) : entry).length + gap, start) <= breakLength;

  // The style of old versions: the entries start on the line of the opening, and end on that of the closing.
  if (compact === true) {
    const head = base ? `${opening} ${base}` : opening;
    if (fits(0, 1)) return `${head} ${entries.join(", ")} ${closing}`;
    return `${head}${head.length === 1 ? " " : `${newLine}  `}${entries.join(`,${newLine}  `)} ${closing}`;
  }

  const head = base ? `${base} ${opening}` : opening;
  let lines = entries;
  if (list && entries.length > 6 && Number(compact) >= 1) {
    const isNumeric = entries.every((_, at) => isNumber(Object.getOwnPropertyDescriptor(list, at)?.value));
    lines = inColumns(entries, entries.length > maxArrayLength, isNumeric, breakLength - indent, Number(compact));
  }
  const mayJoin = Number(compact) >= 1 && levelsBelow < Number(compact) && lines === entries;
  if (
    mayJoin &&
    fits(indent + opening.length + base.length + 10, GAP) &&
    !entries.some((entry) => entry.includes("\n"))
  ) {
    return `${head} ${entries.join(", ")} ${closing}`;
  }
  return `${head}${newLine}  ${lines.join(`,${newLine}  `)}${newLine}${closing}`;
}

module.exports = { layOut };
