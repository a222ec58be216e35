// `console`, as in Node.

const { now, print } = require("cellkeep:native");
const { format } = require("./format.js");
const { inspect } = require("./inspect.js");

/**
 * @param {(descriptor: 1 | 2, line: string, newline: true) => void} write
 */
function createConsole(write) {
  let indent = "";
  /** @type {Map<string, number>} */
  const counts = new Map();
  /** @type {Map<string, number>} */
  const startTimes = new Map();

  /** @type {(descriptor: 1 | 2, text: string) => void} */
  const line = (descriptor, text) =>
    write(descriptor, indent ? indent + text.replaceAll("\n", `\n${indent}`) : text, true);
  /** @param {1 | 2} descriptor */
  const logTo =
    (descriptor) =>
    (/** @type {unknown[]} */ ...args) =>
      line(descriptor, args.length === 1 && typeof args[0] === "string" ? args[0] : format(...args));
  const [log, warn] = [logTo(1), logTo(2)];

  /** @param {unknown[]} label */
  function group(...label) {
    if (label.length > 0) log(...label);
    indent += "  ";
  }

  /**
   * @param {string} label
   * @param {unknown[]} data
   */
  function timeLog(label = "default", ...data) {
    const start = startTimes.get(String(label));
    if (start === undefined) return warn(`Warning: No such label '${label}'`);
    const ms = now() - start;
    log("%s: %s", label, ms < 1000 ? `${Number(ms.toFixed(3))}ms` : `${(ms / 1000).toFixed(3)}s`, ...data);
  }

  return {
    log,
    info: log,
    debug: log,
    dirxml: log,
    warn,
    error: warn,
    group,
    groupCollapsed: group,
    groupEnd: () => void (indent = indent.slice(2)),
    /** @type {(value: unknown, options?: object) => void} */
    dir: (value, options) => line(1, inspect(value, { customInspect: false, ...options })),
    /** @type {(data: unknown, columns?: string[]) => void} */
    table: (data, columns) =>
      typeof data === "object" && data ? line(1, require("./table.js").table(data, columns)) : log(data),
    /** @type {(condition?: unknown, ...args: unknown[]) => void} */
    assert(condition, ...args) {
      if (!condition) warn(args.length > 0 ? `Assertion failed: ${format(...args)}` : "Assertion failed");
    },
    /** @param {unknown[]} args */
    trace: (...args) => warn(Object.assign(new Error(format(...args)), { name: "Trace" }).stack),
    count(label = "default") {
      counts.set(String(label), (counts.get(String(label)) ?? 0) + 1);
      line(1, `${label}: ${counts.get(String(label))}`);
    },
    countReset: (label = "default") => void counts.delete(String(label)),
    time: (label = "default") => void startTimes.set(String(label), now()),
    timeLog,
    timeEnd(label = "default") {
      timeLog(label);
      startTimes.delete(String(label));
    },
    clear() {},
  };
}

module.exports = { console: createConsole(print), createConsole };
