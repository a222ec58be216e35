// `console`, as in Node.

const { now, print } = require("cellkeep:native");
const { formatList } = require("./format.js");
const { inspect } = require("./inspect.js");
const { despiteChanges } = require("./repair.js");

/** @param {number} ms */
function duration(ms) {
  if (ms < 1000) return `${Number(ms.toFixed(3))}ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(3)}s`;
  const [hours, clock] = [Math.floor(ms / 3_600_000), new Date(ms).toISOString().slice(14, 23)];
  return hours > 0 ? `${hours}:${clock} (h:mm:ss.mmm)` : `${clock.replace(/^0/, "")} (m:ss.mmm)`;
}

/**
 * @param {(descriptor: 1 | 2, line: string, newline: true) => void} write
 * @param {{ groupIndentation?: number, optionsFor?: (descriptor: 1 | 2) => object }} [settings]
 */
function createConsole(write, { groupIndentation = 2, optionsFor } = {}) {
  let indent = "";
  /** @type {Map<string, number>} */
  const counts = new Map();
  /** @type {Map<string, number>} */
  const startTimes = new Map();

  /** @type {(descriptor: 1 | 2, args: unknown[]) => string} */
  function textOf(descriptor, args) {
    if (args.length === 1 && typeof args[0] === "string") return args[0];
    return despiteChanges(() => formatList(args, optionsFor?.(descriptor)));
  }

  /** @type {(descriptor: 1 | 2, args: unknown[]) => void} */
  function say(descriptor, args) {
    const text = textOf(descriptor, args);
    write(descriptor, indent ? indent + text.replaceAll("\n", `\n${indent}`) : text, true);
  }

  /** @param {string} problem */
  const complain = (problem) => say(2, [`Warning: ${problem}`]);

  /** @param {unknown[]} label */
  function group(...label) {
    if (label.length > 0) console.log(...label);
    indent += " ".repeat(groupIndentation);
  }

  /** @type {(method: string, label: string, data: unknown[]) => void} */
  function logTime(method, label, data) {
    const start = startTimes.get(label);
    if (start === undefined) complain(`No such label '${label}' for console.${method}()`);
    else console.log("%s: %s", label, duration(now() - start), ...data);
  }

  /** @type {Record<string, (...args: any[]) => void>} */
  const console = {
    log: (...args) => say(1, args),
    info: (...args) => say(1, args),
    debug: (...args) => say(1, args),
    dirxml: (...args) => say(1, args),
    warn: (...args) => say(2, args),
    error: (...args) => say(2, args),
    group,
    groupCollapsed: group,
    groupEnd: () => void (indent = indent.slice(groupIndentation)),
    dir: (value, options) => say(1, [inspect(value, { customInspect: false, ...optionsFor?.(1), ...options })]),
    table(data, columns) {
      const isTabular = typeof data === "object" && data !== null;
      console.log(isTabular ? require("./table.js").table(data, columns, optionsFor?.(1)) : data);
    },
    assert(condition, ...args) {
      if (condition) return;
      console.warn(typeof args[0] === "string" ? `Assertion failed: ${args.shift()}` : "Assertion failed", ...args);
    },
    trace: (...args) => console.error(Object.assign(new Error(textOf(2, args)), { name: "Trace" }).stack),
    count(label = "default") {
      counts.set(`${label}`, (counts.get(`${label}`) ?? 0) + 1);
      console.log(`${label}: ${counts.get(`${label}`)}`);
    },
    countReset(label = "default") {
      if (!counts.delete(`${label}`)) complain(`Count for '${label}' does not exist`);
    },
    time(label = "default") {
      if (startTimes.has(`${label}`)) complain(`Label '${label}' already exists for console.time()`);
      else startTimes.set(`${label}`, now());
    },
    timeLog: (label = "default", ...data) => logTime("timeLog", `${label}`, data),
    timeEnd(label = "default") {
      logTime("timeEnd", `${label}`, []);
      startTimes.delete(`${label}`);
    },
    // As in Node with no terminal and no inspector.
    clear() {},
    profile() {},
    profileEnd() {},
    timeStamp() {},
  };
  return Object.defineProperty(console, Symbol.toStringTag, { value: "console", configurable: true });
}

module.exports = { console: createConsole(print), createConsole };
