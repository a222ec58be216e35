// Strings and keys as `inspect` shows them, and how wide text is on a terminal.

/** @type {Record<string, string>} */
const SHORT_ESCAPES = { "\b": "\\b", "\t": "\\t", "\n": "\\n", "\f": "\\f", "\r": "\\r", "\\": "\\\\", "'": "\\'" };
const NEEDS_ESCAPE = /[\p{Cc}\p{Cs}\\']/gu;
const PLAIN = /^[ -&(-[\]-~]*$/;
const ASCII = /^[ -~]*$/;
const NO_WIDTH = /[\p{Cc}\p{Cf}\p{Me}\p{Mn}]/u;
const DOUBLE_WIDTH =
  /[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\u303e\u3041-\ua4c6\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6b\uff01-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}]/u;
// oxlint-disable-next-line no-control-regex
const TERMINAL_ESCAPE = /\x1b\][^\x07\x1b\x9c]*(?:\x07|\x1b\\|\x9c)|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]/g;

/** @param {string} text */
const withoutEscapes = (text) => text.replace(TERMINAL_ESCAPE, "");

/**
 * @param {string} text
 * @param {string} mark The quotation mark around it.
 */
function escape(text, mark) {
  return text.replace(NEEDS_ESCAPE, (character) => {
    if (character === "'" && mark !== "'") return character;
    const code = character.charCodeAt(0);
    return (
      SHORT_ESCAPES[character] ??
      (code > 0xff ? `\\u${code.toString(16)}` : `\\x${code.toString(16).toUpperCase().padStart(2, "0")}`)
    );
  });
}

/**
 * The text in the first kind of quotation marks that it does not hold.
 * @param {string} text
 */
function quote(text) {
  if (PLAIN.test(text)) return `'${text}'`;
  const mark = ["'", '"', "`"].find((mark) => !text.includes(mark) && (mark !== "`" || !text.includes("${"))) ?? "'";
  return mark + escape(text, mark) + mark;
}

/** @param {string} text */
function displayWidth(text) {
  if (ASCII.test(text)) return text.length;
  let width = 0;
  for (const character of withoutEscapes(text).normalize("NFC"))
    width += NO_WIDTH.test(character) ? 0 : DOUBLE_WIDTH.test(character) ? 2 : 1;
  return width;
}

/** @type {(value: number | bigint, separated?: boolean) => string} */
function numeral(value, separated) {
  let text = Object.is(value, -0) ? "-0" : String(value);
  if (separated && !text.includes("e")) {
    const [whole, fraction] = text.split(".");
    const start = ((whole.length - Number(value < 0) + 2) % 3) + 1 + Number(value < 0);
    text =
      Number.isFinite(value) || typeof value === "bigint"
        ? whole.slice(0, start) + whole.slice(start).replace(/.../g, "_$&")
        : whole;
    if (fraction) text += `.${fraction.replace(/...(?!$)/g, "$&_")}`;
  }
  return typeof value === "bigint" ? `${text}n` : text;
}

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

module.exports = { counted, displayWidth, escape, numeral, quote, withoutEscapes };
