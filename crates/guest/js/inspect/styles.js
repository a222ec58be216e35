// `inspect.colors` and `inspect.styles`.

/** @type {Record<string, [open: number, close: number]>} */
const colors = Object.assign(Object.create(null), {
  reset: [0, 0],
  bold: [1, 22],
  dim: [2, 22],
  italic: [3, 23],
  underline: [4, 24],
  blink: [5, 25],
  inverse: [7, 27],
  hidden: [8, 28],
  strikethrough: [9, 29],
  doubleunderline: [21, 24],
  framed: [51, 54],
  overlined: [53, 55],
});

["Black", "Red", "Green", "Yellow", "Blue", "Magenta", "Cyan", "White"].forEach((name, number) => {
  colors[name.toLowerCase()] = [30 + number, 39];
  colors[`bg${name}`] = [40 + number, 49];
  colors[`${name.toLowerCase()}Bright`] = [90 + number, 39];
  colors[`bg${name}Bright`] = [100 + number, 49];
});

const ALIASES = {
  blackBright: ["gray", "grey"],
  bgBlackBright: ["bgGray", "bgGrey"],
  dim: ["faint"],
  doubleunderline: ["doubleUnderline"],
  hidden: ["conceal"],
  inverse: ["swapColors", "swapcolors"],
  strikethrough: ["crossedout", "crossedOut", "strikeThrough"],
};
for (const [name, aliases] of Object.entries(ALIASES)) for (const alias of aliases) colors[alias] = colors[name];

/** @type {Record<string, string>} */
const styles = Object.assign(Object.create(null), {
  special: "cyan",
  number: "yellow",
  bigint: "yellow",
  boolean: "yellow",
  undefined: "grey",
  null: "bold",
  string: "green",
  symbol: "green",
  date: "magenta",
  regexp: "red",
  module: "underline",
});

/** @type {(text: string, style: string) => string} */
function stylize(text, style) {
  const color = colors[styles[style]];
  return color ? `\x1b[${color[0]}m${text}\x1b[${color[1]}m` : text;
}

module.exports = { colors, styles, stylize };
