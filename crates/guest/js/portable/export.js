// The `export` request. It runs in a guest of its own, whose heap is never saved.

const native = require("cellkeep:native");
const { originOf } = require("../imports.js");
const pad = require("../pad.js");
const { Graph } = require("./graph.js");
const { hideSecrets, markRedacted } = require("./secrets.js");
const { GLOBAL, addedGlobals } = require("./variables.js");

/** Unlike a word, a path or a URL, this turns up in other text only by being copied there. */
const KEY_LIKE = /^(?=[\w+-][\w+/=.~-]{11,499}$)\D*\d/;

/** @returns {[string, string][]} */
const keyLikeVariables = () =>
  Object.entries(Object.getOwnPropertyDescriptors(pad.variables)).flatMap(([name, { value }]) =>
    typeof value === "string" && KEY_LIKE.test(value) ? [[name, value]] : [],
  );

/**
 * Prints each part's body as a line, so that no one message has to hold them all.
 * @param {{ secrets: string[] | null, skipped: string[], variableBytes: number }} input Without `secrets`, nothing is redacted.
 */
function exportVariables({ secrets, skipped, variableBytes }) {
  // This guest has no caller, so these are only what cells have set.
  const process = pad.isBuiltIn("process") ? Reflect.get(globalThis, "process") : undefined;
  /** @type {[string, string][]} */
  const environment = Object.entries(process?.env ?? {});
  if (secrets) native.startRedacting(secrets, [...environment, ...keyLikeVariables()]);

  const graph = new Graph(variableBytes);
  /** @type {import("./format").Loss[]} */
  const failed = [];
  /** @type {(name: string, reason: string | undefined) => void} */
  const note = (name, reason) => void (reason && failed.push({ name, reason }));

  const names = Object.keys(pad.variables);
  const left = new Set(skipped);
  for (const name of names) {
    const origin = originOf(name);
    if (!origin || left.has(name)) continue;
    left.add(name);
    try {
      graph.addImport(name, origin, pad.variables[name]);
    } catch {
      note(name, "reading it from its module throws");
    }
  }
  for (const name of names) if (!left.has(name)) note(name, graph.add(name, pad.variables[name]));
  for (const key of addedGlobals()) {
    const { value, get } = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(globalThis, key));
    if (!left.has(GLOBAL + key)) note(GLOBAL + key, get ? "it is an accessor" : graph.add(GLOBAL + key, value));
  }
  for (const [name] of environment) note(`process.env.${name}`, "a pad's settings do not travel");
  for (const path of graph.builtIns.patches) note(path, "a change to a built-in does not travel");
  if (process?.cwd?.()) note("process.cwd()", "a pad's settings do not travel");

  hideSecrets(graph);
  markRedacted(graph);
  native.print(1, "", true);
  for (const { body } of graph.parts) native.print(1, JSON.stringify(body), true);
  return { parts: graph.parts.map(({ name, needs, redacted }) => ({ name, needs, redacted })), failed };
}

module.exports = { exportVariables };
