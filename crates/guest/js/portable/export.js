// The `export` request. It runs in a guest of its own, whose heap is never saved.

const native = require("cellkeep:native");
const { originOf } = require("../imports.js");
const pad = require("../pad.js");
const roots = require("./roots.js");
const { knownSecrets } = require("./secrets.js");
const { GLOBAL, addedGlobals } = require("./variables.js");

/** Unlike a word, a path or a URL, this turns up in other text only by being copied there. */
const KEY_LIKE = /^(?=[\w+-][\w+/=.~-]{11,499}$)\D*\d/;

/** @returns {[string, string][]} */
const keyLikeVariables = () =>
  Object.entries(Object.getOwnPropertyDescriptors(pad.variables)).flatMap(([name, { value }]) =>
    typeof value === "string" && KEY_LIKE.test(value) ? [[name, value]] : [],
  );

/** @param {{ secrets: string[] | null, skipped: string[], variableBytes: number }} input Without `secrets`, nothing is redacted. */
function exportVariables({ secrets, skipped, variableBytes }) {
  const scripts = /** @type {any} */ (require("../loader.js")).modules;
  const changes = native.undoChanges({ roots, provided: pad.provided, scripts });
  // Only now, since they use the built-ins as they load.
  const { BuiltIns } = require("./builtins.js");
  const { Describer } = require("./describe.js");

  if (secrets) native.startRedacting([...secrets, ...knownSecrets()], keyLikeVariables());

  // This guest has no caller, so these are only what cells have set.
  const process = pad.isBuiltIn("process") ? Reflect.get(globalThis, "process") : undefined;
  const environment = Object.keys(process?.env ?? {});

  /** @type {import("./format").Loss[]} */
  const lost = [];
  /** @type {import("cellkeep:native").Variable[][]} Imports come first, so that other variables refer to them. */
  const [imports, others] = [[], []];
  const left = new Set(skipped);
  for (const name of Object.keys(pad.variables).filter((name) => !left.has(name))) {
    const origin = originOf(name);
    try {
      (origin ? imports : others).push({ name, value: pad.variables[name], origin: JSON.stringify(origin) });
    } catch {
      lost.push({ name, reason: "reading it from its module throws" });
    }
  }
  for (const key of addedGlobals())
    if (!left.has(GLOBAL + key)) others.push({ name: GLOBAL + key, value: Reflect.get(globalThis, key) });

  const settings = [...environment.map((name) => `process.env.${name}`), ...(process?.cwd() ? ["process.cwd()"] : [])];
  for (const name of settings) lost.push({ name, reason: "a pad's settings do not travel" });
  for (const name of changes) lost.push({ name, reason: "a change to a built-in does not travel" });

  const { parts, failed } = native.encodeGraph([...imports, ...others], new Describer(new BuiltIns()), variableBytes);
  return { parts, failed: [...failed, ...lost], secrets: secrets ? [] : knownSecrets() };
}

module.exports = { exportVariables };
