// `console.table`, as in Node.

const { className } = require("cellkeep:native");
const { inspect } = require("./inspect.js");
const { displayWidth } = require("./inspect/text.js");

/** @param {any} value */
function cell(value) {
  const isWide = typeof value === "object" && value !== null && !Array.isArray(value) && Object.keys(value).length > 2;
  return inspect(value, { depth: isWide ? -1 : 0, maxArrayLength: 3, breakLength: Infinity });
}

/**
 * @param {any} data
 * @param {string[]} [wanted]
 * @returns {[string, string[]][]} Each column's heading and cells.
 */
function columnsOf(data, wanted) {
  const kind = className(data);
  if (kind === "Map" || kind === "Set") {
    const items = [...data];
    /** @type {[string, string[]]} */
    const index = ["(iteration index)", items.map((_, row) => String(row))];
    if (kind === "Set") return [index, ["Values", items.map(cell)]];
    return [index, ["Key", items.map(([key]) => cell(key))], ["Values", items.map(([, value]) => cell(value))]];
  }
  const index = Object.keys(data);
  /** @type {Record<string, string[]>} */
  const columns = Object.create(null);
  /** @type {string[]} */
  const plainValues = [];
  index.forEach((key, row) => {
    const item = data[key];
    const isPrimitive = Object(item) !== item;
    if (isPrimitive && !wanted) plainValues[row] = cell(item);
    for (const name of wanted ?? (isPrimitive ? [] : Object.keys(item))) {
      (columns[name] ??= [])[row] = !isPrimitive && Object.hasOwn(item, name) ? cell(item[name]) : "";
    }
  });
  /** @type {[string, string[]][]} */
  const all = [["(index)", index], ...Object.entries(columns)];
  if (plainValues.length > 0) all.push(["Values", plainValues]);
  return all;
}

/**
 * @param {object} data
 * @param {string[]} [wanted]
 */
function table(data, wanted) {
  const columns = columnsOf(data, wanted);
  const widths = columns.map(([heading, cells]) =>
    cells.reduce((most, text) => Math.max(most, displayWidth(text)), displayWidth(heading)),
  );
  /** @type {(left: string, between: string, right: string) => string} */
  const rule = (left, between, right) => left + widths.map((width) => "─".repeat(width + 2)).join(between) + right;
  /** @param {string[]} texts */
  const row = (texts) =>
    `│ ${texts.map((text, at) => text + " ".repeat(widths[at] - displayWidth(text))).join(" │ ")} │`;
  const body = columns[0][1].map((_, at) => row(columns.map(([, cells]) => cells[at] ?? "")));
  return [
    rule("┌", "┬", "┐"),
    row(columns.map(([heading]) => heading)),
    rule("├", "┼", "┤"),
    ...body,
    rule("└", "┴", "┘"),
  ].join("\n");
}

module.exports = { table };
