// `tools.search`: the best matches for some words, as TypeScript signatures.

const { comment, isIdentifier, typeOf } = require("./types.js");

/**
 * @typedef {import("./types.js").Schema} Schema
 * @typedef {{ name: string, description: string, input_schema?: Schema, output_schema?: Schema, problem?: string }} Tool
 */

const MOST_SHOWN = 10;
const MOST_NAMED = 200;
/** How many words of a description one word of the name is worth. */
const NAME_WEIGHT = 3;

/** @param {string} text */
const wordsOf = (text) =>
  text
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? [];

/** @param {Tool} tool */
const pathOf = ({ name }) =>
  name.split(".").reduce((path, key) => path + (isIdentifier(key) ? `.${key}` : `[${JSON.stringify(key)}]`), "tools");

/** @param {Tool} tool */
function signature(tool) {
  const { description, input_schema: input, output_schema: output } = tool;
  const isOptional = !input || (input.type === "object" && !input.required?.length);
  const parameter = `input${isOptional ? "?" : ""}: ${typeOf(input)}`;
  return `${comment(description, "")}${pathOf(tool)}(${parameter}): Promise<${typeOf(output)}>;`;
}

/**
 * The tools that have any of the words, the best first. A word counts for more the fewer tools have it.
 * @param {Tool[]} tools
 * @param {string[]} words
 */
function rank(tools, words) {
  const entries = tools.map((tool) => ({
    tool,
    name: wordsOf(tool.name).join(" "),
    text: tool.description.toLowerCase(),
    score: 0,
  }));
  for (const word of words) {
    const stem = word.length > 3 ? word.replace(/s$/, "") : word;
    const matches = entries.filter(({ name, text }) => name.includes(stem) || text.includes(stem));
    for (const entry of matches) entry.score += (entry.name.includes(stem) ? NAME_WEIGHT : 1) / matches.length;
  }
  const found = entries.filter(({ score }) => score > 0);
  return found.sort((a, b) => b.score - a.score).map(({ tool }) => tool);
}

/**
 * @param {Tool[]} all
 * @param {string} query
 */
function search(all, query) {
  const usable = all.filter((tool) => !tool.problem);
  const words = wordsOf(query);
  const found = words.length > 0 ? rank(usable, words) : usable;
  const lines = found.slice(0, MOST_SHOWN).map(signature);
  const others = found.length > 0 ? found.slice(MOST_SHOWN) : usable;
  if (found.length === 0) lines.push(usable.length > 0 ? "// No tool matches." : "// There are no tools.");
  if (others.length > 0) {
    const names = others.slice(0, MOST_NAMED).map(pathOf);
    lines.push(`// ${others.length} more: ${names.join(", ")}${others.length > MOST_NAMED ? ", …" : ""}`);
  }
  for (const { problem } of all) if (problem) lines.push(`// ${problem.replace(/\s+/g, " ")}`);
  return lines.join("\n");
}

module.exports = { search };
