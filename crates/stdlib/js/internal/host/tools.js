// `tools`: what the client that sent a cell offers to it. The pad keeps no list, since the next
// cell may come from another client.

const { ask, encode } = require("./ask.js");

/** What `await` and `JSON.stringify` look for, and must not take for tools. */
const PROBES = new Set(["then", "toJSON"]);

/**
 * @param {string} name
 * @param {unknown} input
 */
async function call(name, input) {
  // An embedder's own `search` tool takes an object, so both can be reached.
  if (name === "search" && (input === undefined || typeof input === "string")) {
    return require("./search.js").search(await ask("ToolError", "host.describeTools"), input ?? "");
  }
  return ask("ToolError", "host.callTool", name, encode(input === undefined ? {} : input));
}

/**
 * Each property is the tool, or the group of tools, of that name.
 * @param {object} target
 * @param {string} prefix
 * @returns {any}
 */
const group = (target, prefix) =>
  new Proxy(target, {
    get(_, key) {
      if (typeof key === "symbol" || PROBES.has(key)) return Reflect.get(target, key);
      const name = prefix + key;
      const tool = (/** @type {unknown} */ input) => call(name, input);
      return group(Object.defineProperty(tool, "name", { value: `tools.${name}` }), `${name}.`);
    },
  });

/** @param {number} [cell] */
async function calls(cell) {
  return ask("Error", "host.readCalls", cell);
}

module.exports = { calls, tools: group({ search: (/** @type {unknown} */ query) => call("search", query) }, "") };
