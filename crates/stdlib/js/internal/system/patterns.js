// Glob patterns, as Node reads them: `*`, `?`, `[…]`, `**`, braces, and `@(…)` with its kin.
// A wildcard does not match the dot that starts a name.

const { outOfRange } = require("../errors.js");

/** @typedef {string | RegExp | typeof ANY_DEPTH} Segment A name as it is, or a test for one. */

const ANY_DEPTH = Symbol("**");
const MOST_ALTERNATIVES = 100_000;

/** @type {Record<string, string>} */
const CLASSES = {
  alnum: "\\p{L}\\p{Nd}",
  alpha: "\\p{L}",
  ascii: "\\0-\\x7f",
  blank: "\\p{Zs}\\t",
  cntrl: "\\p{Cc}",
  digit: "\\p{Nd}",
  graph: "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}",
  lower: "\\p{Ll}",
  print: "\\P{C}",
  punct: "\\p{P}",
  space: "\\s",
  upper: "\\p{Lu}",
  word: "\\p{L}\\p{Nd}\\p{Pc}",
  xdigit: "0-9A-Fa-f",
};

/** @param {string} text */
const escape = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/**
 * What stands between the bracket at `start` and its partner, cut at its own separators.
 * @type {(text: string, start: number, marks: string) => { parts: string[], end: number } | undefined}
 */
function bracketed(text, start, [opener, separator, closer]) {
  const parts = [];
  for (let at = start + 1, from = at, depth = 0; at < text.length; at++) {
    if (depth === 0 && (text[at] === separator || text[at] === closer)) {
      parts.push(text.slice(from, at));
      if (text[at] === closer) return { parts, end: at + 1 };
      from = at + 1;
    } else depth += Number(text[at] === opener) - Number(text[at] === closer);
  }
  return undefined;
}

/** The members of `1..9`, `01..10..3` or `a..e`. @param {string} text */
function sequence(text) {
  const found = /^(-?\d+)\.\.(-?\d+)(?:\.\.-?(\d+))?$/.exec(text) ?? /^([a-z])\.\.([a-z])(?:\.\.-?(\d+))?$/i.exec(text);
  if (!found) return undefined;
  const [ends, isNumeric] = [found.slice(1, 3), /\d/.test(found[1])];
  const [first, last] = ends.map((end) => (isNumeric ? Number(end) : end.charCodeAt(0)));
  const width = ends.some((end) => /^0\d/.test(end)) ? Math.max(...ends.map((end) => end.length)) : 0;
  const step = (Number(found[3]) || 1) * (last < first ? -1 : 1);
  const length = Math.min(Math.floor((last - first) / step), MOST_ALTERNATIVES) + 1;
  const members = Array.from({ length }, (_, index) => first + index * step);
  return members.map((member) => (isNumeric ? String(member).padStart(width, "0") : String.fromCharCode(member)));
}

/** @type {(pattern: string, all?: string[]) => string[]} */
function expandBraces(pattern, all = []) {
  for (let start = pattern.indexOf("{"); start >= 0; start = pattern.indexOf("{", start + 1)) {
    const group = bracketed(pattern, start, "{,}");
    const choices = group && (group.parts.length > 1 ? group.parts : sequence(group.parts[0]));
    if (!choices) continue;
    for (const choice of choices) expandBraces(pattern.slice(0, start) + choice + pattern.slice(group.end), all);
    return all;
  }
  if (all.push(pattern) > MOST_ALTERNATIVES)
    throw outOfRange("pattern", `at most ${MOST_ALTERNATIVES} alternatives`, pattern);
  return all;
}

/** @type {(isNegated: boolean, members: string) => string} */
function classSource(isNegated, members) {
  const source = members.replace(/\[:(\w+):\]|(.)-(.)|./gsu, (all, name, low, high) => {
    if (name) return CLASSES[name] ?? "";
    return low ? (low <= high ? `${escape(low)}-${escape(high)}` : "") : all === "-" ? "\\-" : escape(all);
  });
  return `[${isNegated ? "^" : ""}${source}]`;
}

/** The regular expression for the text, and for `rest` after it. @type {(text: string, rest: string) => string} */
function toSource(text, rest) {
  const at = text.search(/[*?[]|[@+!]\(/);
  if (at < 0) return escape(text) + rest;
  const [before, mark] = [escape(text.slice(0, at)), text[at]];
  const group = mark !== "[" && text[at + 1] === "(" && bracketed(text, at + 1, "(|)");
  if (group) {
    const after = toSource(text.slice(group.end), rest);
    const choices = `(?:${group.parts.map((part) => toSource(part, "")).join("|")})`;
    return before + (mark === "!" ? `(?!${choices}${after}).*` : choices + mark.replace("@", "")) + after;
  }
  const set = /^\[([!^]?)(\]?(?:\[:\w+:\]|[^\]])*)\]/.exec(text.slice(at));
  if (set?.[2]) return before + classSource(set[1] !== "", set[2]) + toSource(text.slice(at + set[0].length), rest);
  const after = text.slice(at + 1);
  if (mark === "*") {
    const remainder = after.replace(/^\*+(?!\()/, "");
    // What stands between two stars may take its first place, which keeps matching from going exponential.
    const between = /^(?:\[[^\][]+\]|[^*[(])+(?=\*(?!\())/.exec(remainder)?.[0];
    return `${before}${between ? `(?:(?!${toSource(between, "")}).)` : "."}*${toSource(remainder, rest)}`;
  }
  return before + (mark === "?" ? "." : escape(mark)) + toSource(after, rest);
}

/** @type {(text: string) => Segment} */
function toSegment(text) {
  if (text === "**") return ANY_DEPTH;
  if (!/[*?[]|[@+!]\(/.test(text)) return text;
  const mayBeHidden = /^(\.|\[\.\]|[@+*?]\((.*\|)?\.)/.test(text);
  return new RegExp(`^(?!${mayBeHidden ? "\\.\\.?$" : "\\."})(?=.)${toSource(text, "$")}`, "su");
}

/** An empty first segment stands for the root, and an empty last one asks for a folder. @param {string} path */
const split = (path) => path.split(/\/+/);

/** Each alternative of the pattern, as segments. @type {(pattern: string) => Segment[][]} */
const parse = (pattern) => expandBraces(pattern.replaceAll("\\", "/")).map((one) => split(one).map(toSegment));

/** @type {(segment: Segment, name: string) => boolean} */
const accepts = (segment, name) =>
  segment === ANY_DEPTH ? name[0] !== "." : typeof segment === "string" ? segment === name : segment.test(name);

/** @type {(segments: Segment[], names: string[]) => boolean} */
function matches(segments, names) {
  /** How many names the segments so far can have matched. */
  let counts = [0];
  segments.forEach((segment, index) => {
    const next = new Set(segment === ANY_DEPTH && index < segments.length - 1 ? counts : []);
    for (let count of counts) {
      while (count < names.length && accepts(segment, names[count]) && !next.has(++count)) {
        next.add(count);
        if (segment !== ANY_DEPTH) break;
      }
    }
    counts = [...next];
  });
  return counts.includes(names.length) || (names.at(-1) === "" && counts.includes(names.length - 1));
}

/** @type {(pattern: string) => (path: string) => boolean} */
function matcher(pattern) {
  const alternatives = parse(pattern);
  return (path) => alternatives.some((segments) => matches(segments, split(path)));
}

module.exports = { ANY_DEPTH, accepts, matcher, parse };
