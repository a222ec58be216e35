// `RegExp.$1`, `RegExp.lastMatch` and their kin, which QuickJS lacks and older packages rely on.
//
// Keeping the last match slows every regular expression, so it starts only when some source names one of them.

const { callerFile } = require("cellkeep:native");
const { defineHidden } = require("./globals.js");
const { noteOriginal } = require("./repair.js");

const NativeRegExp = RegExp;
const MENTION = /RegExp(?:\.(?:\$[1-9_]|lastMatch|lastParen|leftContext|rightContext|input)|\[["']\$)/;
/** @type {(pattern: RegExp, text: string) => RegExpExecArray | null} */
const exec = Function.prototype.call.bind(RegExp.prototype.exec);
/** @type {(text: string, part: string) => boolean} */
const includes = Function.prototype.call.bind(String.prototype.includes);

const state = { isKeeping: false };

function startKeeping() {
  /** A copy, since the caller may change the match. */
  let last = { groups: [""], index: 0, input: "" };
  /** @type {Record<string, () => string>} By their names and aliases. */
  const getters = {
    "input $_": () => last.input,
    "lastMatch $&": () => last.groups[0],
    "lastParen $+": () => last.groups.slice(1).at(-1) ?? "",
    "leftContext $`": () => last.input.slice(0, last.index),
    "rightContext $'": () => last.input.slice(last.index + last.groups[0].length),
  };
  for (let group = 1; group <= 9; group++) getters[`$${group}`] = () => last.groups[group] ?? "";
  for (const [names, get] of Object.entries(getters))
    for (const name of names.split(" ")) Object.defineProperty(NativeRegExp, name, { get, configurable: true });
  defineHidden(NativeRegExp.prototype, {
    /** @type {(this: RegExp, text: string) => RegExpExecArray | null} */
    exec(text) {
      const match = exec(this, text);
      // Our own scripts match where Node does not, such as in `path` or `console.log`.
      if (match && !callerFile()?.startsWith("cellkeep:"))
        last = { groups: match.slice(), index: match.index, input: match.input };
      return match;
    },
  });
  noteOriginal(NativeRegExp.prototype, "exec");
  state.isKeeping = true;
}

/** @param {string} source What is about to run. */
function keepLastMatchFor(source) {
  if (!state.isKeeping && includes(source, "RegExp") && exec(MENTION, source)) startKeeping();
}

module.exports = { keepLastMatchFor, startKeeping, state };
