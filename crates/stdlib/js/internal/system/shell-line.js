// Turns a template into a shell script. Values never enter the script's text: they are passed as
// arguments and named by variables, so the shell cannot read one as code, wherever it stands. The
// script is scanned only to learn which quotes such a name needs.

const { codedError } = require("../errors.js");

/**
 * What the shell is inside of. `{` is a `${…}` within double quotes, `{%` is such a one that holds a pattern,
 * and `case` is a `case` command within parentheses.
 * @typedef {"plain" | "'" | '"' | "(" | "case" | "{" | "{%" | "`" | "((" | "#" | "<<" | "<<'"} Context
 */

const HERE_DOCUMENT = /^<<(-?)[ \t]*((?:[^\s;&|<>()'"]|'[^']*'|"[^"]*")+)/;
/** These words are the shell's own only where a command can start. */
const CASE_OR_ESAC = /(?=case\s|esac\b)(?<=(?:([;&|({\n])|\))\s*(?:(?:if|then|elif|else|while|until|do|!)\s+)*)/y;
const TRIMMING = /^\$\{\w+[#%]/;

class Scanner {
  /** @type {Context[]} */
  #contexts = ["plain"];
  /** @type {{ end: string, stripsTabs: boolean, context: Context }[]} Here-documents that have yet to end. */
  #documents = [];
  /** Whether the text so far ends in a `\` or `$` that would act on what follows. */
  dangles = false;

  get context() {
    return this.#contexts[this.#contexts.length - 1];
  }

  /** @param {string} text */
  scan(text) {
    this.dangles = false;
    for (let at = 0; at < text.length;) at += this.#step(text, at);
  }

  /** @type {(context: Context, length?: number) => number} */
  #enter(context, length = 1) {
    this.#contexts.push(context);
    return length;
  }

  #leave(length = 1) {
    this.#contexts.pop();
    return length;
  }

  /** Returns how many characters it has dealt with. @type {(text: string, at: number) => number} */
  #step(text, at) {
    const [character, context] = [text[at], this.context];
    if (context === "'") return character === "'" ? this.#leave() : 1;
    if (context === "#") return character === "\n" ? this.#leave(0) : 1;
    const isQuoted = context === '"' || context === "{" || context === "{%";
    if (character === "\n" && !isQuoted) return this.#startLine(text, at + 1);
    if (context === "<<'") return 1;
    if (character === "\\" || character === "$") this.dangles = at + 1 === text.length;
    if (character === "\\" || text.startsWith("$$", at)) return 2;
    if (text.startsWith("$((", at)) return this.#enter("((", 3);
    if (text.startsWith("$(", at)) return this.#enter("(", 2);
    if (character === "`") return context === "`" ? this.#leave() : this.#enter("`");
    if (isQuoted && text.startsWith("${", at)) return this.#enter(TRIMMING.test(text.slice(at)) ? "{%" : "{", 2);
    if (context === '"') return character === '"' ? this.#leave() : 1;
    if (character === '"' && isQuoted) return this.#enter('"');
    if (character === "'" && context === "{%") return this.#enter("'");
    if (isQuoted) return character === "}" ? this.#leave() : 1;
    if (context === "<<") return 1;
    if (context === "((") {
      if (character === "(") return this.#enter("((");
      return character === ")" ? this.#leave(this.#contexts.at(-2) === "((" ? 1 : 2) : 1;
    }
    if (character === "'" || character === '"' || character === "(") return this.#enter(character);
    if (character === ")" && context === "(") return this.#leave();
    // The `)` after a pattern closes nothing.
    if (context === "(" || context === "case") {
      CASE_OR_ESAC.lastIndex = at;
      const keyword = CASE_OR_ESAC.exec(text);
      if (keyword && character === "c" && (keyword[1] || context === "case")) return this.#enter("case", 4);
      if (keyword && character === "e" && context === "case") return this.#leave(4);
    }
    if (character === "#" && at > 0 && /[\s;&|(]/.test(text[at - 1])) return this.#enter("#");
    if (text.startsWith("<<<", at)) return 3;
    const document = character === "<" && HERE_DOCUMENT.exec(text.slice(at));
    if (!document) return 1;
    const end = document[2].replace(/['"\\]/g, "");
    this.#documents.push({ end, stripsTabs: document[1] === "-", context: end === document[2] ? "<<" : "<<'" });
    return document[0].length;
  }

  /** @type {(text: string, start: number) => number} */
  #startLine(text, start) {
    const [document] = this.#documents;
    if (!document) return 1;
    if (!this.#contexts.includes(document.context)) this.#enter(document.context);
    const end = text.indexOf("\n", start);
    const line = text.slice(start, Math.max(start, end));
    if (end < 0 || (document.stripsTabs ? line.replace(/^\t+/, "") : line) !== document.end) return 1;
    this.#documents.shift();
    return this.#leave(1 + line.length);
  }
}

/** @param {string} reason */
const misplaced = (reason) => codedError(TypeError, "ERR_INVALID_ARG_VALUE", `a value in sh\`…\` ${reason}`);

/** @type {(scanner: Scanner, names: string[], words: string[]) => string} */
function mention({ context, dangles }, names, words) {
  if (dangles) throw misplaced("cannot come right after $ or \\");
  if (context === "<<'") throw misplaced("cannot stand in a here-document whose name is quoted; use the input option");
  // Arithmetic does evaluate a variable's text.
  if (context === "((" && !words.every((word) => /^-?\d+$/.test(word)))
    throw misplaced("must be an integer inside $((…))");
  const uses = names.map((name) => `\${${name}}`).join(" ");
  if (context === "<<" || context === "((") return uses;
  if (context === "'") return `'"${uses}"'`;
  // This is one word both inside and outside double quotes, so a script that misleads the scan cannot split a value.
  return names.map((name) => `\${${name}+"$${name}"}`).join(" ");
}

/**
 * @param {readonly string[]} raw The template's text as it was typed, so that `\n` and `\d` reach the shell.
 * @param {string[][]} words Each value's words, which the script expects as its arguments.
 */
function compose(raw, words) {
  // People escape these for the template's sake. Any other backslash is meant for the shell.
  const parts = raw.map((part) => part.replace(/\\([\\`$])/g, "$1"));
  const scanner = new Scanner();
  /** @type {string[]} */
  const assignments = [];
  let script = parts[0];
  words.forEach((group, index) => {
    scanner.scan(index === 0 ? ` ${parts[0]}` : parts[index]);
    const names = group.map((_, offset) => `_sh${assignments.length + offset + 1}`);
    for (const name of names) assignments.push(`${name}=\${${assignments.length + 1}}`);
    script += mention(scanner, names, group) + parts[index + 1];
  });
  // The values may be secrets, so `status` does not show them.
  return {
    script: assignments.length > 0 ? `${assignments.join(" ")}; set --; ${script}` : script,
    description: parts.join("…").trim(),
  };
}

module.exports = { compose };
