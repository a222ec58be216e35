// `console.table`, as in Node.

const { className } = require("cellkeep:native");
const { inspect } = require("./inspect.js");
const { peek } = require("./inspect/contents.js");
const { displayWidth } = require("./inspect/text.js");

/** @type {(value: any, options?: object) => string} */
function cellOf(value, options) {
  const isWide = typeof value === "object" && value !== null && !Array.isArray(value) && Object.keys(value).length > 2;
  return inspect(value, { depth: isWide ? -1 : 0, maxArrayLength: 3, breakLength: Infinity, ...options });
}

/**
 * @param {any} data
 * @param {string[] | undefined} wanted
 * @param {(value: unknown) => string} cell
 * @returns {[string, string[]][]} Each column's heading and cells.
 */
function columnsOf(data, wanted, cell) {
  const [kind, isIterator] = String(className(data)).split(" ");
  if (kind === "Map" || kind === "Set") {
    const { copy, yieldsEntries } = isIterator ? peek(kind, data) : { copy: data, yieldsEntries: true };
    const items = [...copy];
    /** @type {[string, string[]]} */
    const index = ["(iteration index)", items.map((_, row) => String(row))];
    if (kind === "Set" || !yieldsEntries) return [index, ["Values", items.map(cell)]];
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
 * @param {object} [options] For `inspect`.
 */
function table(data, wanted, options) {
  const columns = columnsOf(data, wanted, (value) => cellOf(value, options));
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
