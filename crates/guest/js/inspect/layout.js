// Puts an object's printed entries on one line, in columns, or one to a line, by Node's rules.

const { displayWidth } = require("./text.js");

/** The comma and the space after an entry. */
const GAP = 2;
const MOST_COLUMNS = 15;
/** A character is about this much taller than wide, and a block of entries should look square. */
const CHARACTER_ASPECT = 2.5;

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
 * @param {{ breakLength: number, compact: number | boolean, maxArrayLength: number }} options
 */
function layOut(
  { base, opening, closing, entries, list, levelsBelow },
  indent,
  { breakLength, compact, maxArrayLength },
) {
  const head = base ? `${base} ${opening}` : opening;
  const mostLevels = compact === true ? Infinity : Number(compact);
  let lines = entries;
  if (list && entries.length > 6 && mostLevels >= 1 && compact !== true) {
    const isNumeric = entries.every((_, at) => typeof list[at] === "number" || typeof list[at] === "bigint");
    lines = inColumns(entries, entries.length > maxArrayLength, isNumeric, breakLength - indent, mostLevels);
  }
  if (levelsBelow < mostLevels && lines.length === entries.length) {
    const needed = lines.reduce((sum, line) => sum + line.length + GAP, indent + opening.length + base.length + 10);
    if (needed <= breakLength && !base.includes("\n") && !lines.some((line) => line.includes("\n"))) {
      return `${head} ${lines.join(", ")} ${closing}`;
    }
  }
  const newLine = `\n${" ".repeat(indent)}`;
  return `${head}${newLine}  ${lines.join(`,${newLine}  `)}${newLine}${closing}`;
}

module.exports = { layOut };
