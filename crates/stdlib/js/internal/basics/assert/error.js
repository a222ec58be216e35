// `AssertionError`, and the messages that it makes from the two values.

const { inspect } = require("cellkeep:inspect");
const { defineHidden } = require("cellkeep:globals");
const { checkType } = require("../../errors.js");
const { diff } = require("../diff.js");

/** @type {Record<string, string>} */
const HEADINGS = {
  deepEqual: "Expected values to be loosely deep-equal:",
  deepStrictEqual: "Expected values to be strictly deep-equal:",
  notDeepEqual: 'Expected "actual" not to be loosely deep-equal to:',
  notDeepStrictEqual: 'Expected "actual" not to be strictly deep-equal to:',
  notStrictEqual: 'Expected "actual" to be strictly unequal to:',
  partialDeepStrictEqual: "Expected values to be partially and strictly deep-equal:",
  strictEqual: "Expected values to be strictly equal:",
};
const LEGEND = "+ actual - expected";
/** How many unchanged lines follow a change before the rest of them are left out. */
const CONTEXT = 5;
const MOST_LINES = 50;

/** @param {unknown} value */
const isObject = (value) => Object(value) === value;
/** @type {(text: string, most: number) => string} */
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 3)}...` : text);

/** One property to a line, in an order that makes two values comparable. @param {unknown} value */
const show = (value) =>
  inspect(value, {
    compact: false,
    customInspect: false,
    depth: 1000,
    maxArrayLength: Infinity,
    sorted: true,
    getters: true,
  });

/** An error without its stack, which would bury the difference. @param {any} error */
function withoutStack(error) {
  const copy = Object.create(Object.getPrototypeOf(error), Object.getOwnPropertyDescriptors(error));
  return Object.defineProperty(copy, "stack", { value: "" });
}

/** @type {(actual: string[], expected: string[]) => string} */
function lineDiff(actual, expected) {
  const steps = diff(actual, expected, (left, right) => left === right || `${left},` === right || left === `${right},`);
  /** @type {string[]} */
  const lines = [];
  /** @type {string[]} */
  let unchanged = [];
  let isCut = false;
  for (const [side, line] of steps) {
    if (side === 0) {
      unchanged.push(`  ${line}`);
      continue;
    }
    const isLong = unchanged.length > CONTEXT + 2;
    lines.push(...(isLong ? [...unchanged.slice(0, CONTEXT), "...", ...unchanged.slice(-1)] : unchanged));
    lines.push(`${side === -1 ? "-" : "+"} ${line}`);
    isCut ||= isLong;
    unchanged = [];
  }
  return `${LEGEND}${isCut ? "\n... Skipped lines" : ""}\n\n${[...lines, ...unchanged.slice(0, CONTEXT)].join("\n")}`;
}

/** @type {(actual: unknown, expected: unknown, operator: string, message?: string) => string} */
function differenceMessage(actual, expected, operator, message) {
  const [left, right] = [show(actual), show(expected)];
  const areObjects = isObject(actual) && isObject(expected);
  let heading =
    operator === "strictEqual" && areObjects
      ? 'Expected "actual" to be reference-equal to "expected":'
      : HEADINGS[operator];
  let body;
  if (!left.includes("\n") && !right.includes("\n") && !(areObjects && typeof actual === "object")) {
    const quotes = 2 * [actual, expected].filter((value) => typeof value === "string").length;
    const at = left.split("").findIndex((character, at) => character !== right[at]);
    const caret = left.length + right.length <= 80 && at >= 3 ? `\n  ${" ".repeat(at)}^` : "";
    const isShort = left.length + right.length - quotes <= 12 && (actual !== 0 || expected !== 0);
    body = isShort ? `\n${left} !== ${right}` : `${LEGEND}\n\n+ ${left}\n- ${right}${caret}`;
  } else if (left === right) {
    heading = "Values have same structure but are not reference-equal:";
    const lines = left.split("\n");
    body =
      lines.length > MOST_LINES ? `\n... Skipped lines\n${lines.slice(0, MOST_LINES).join("\n")}\n...}` : `\n${left}`;
  } else body = lineDiff(left.split("\n"), right.split("\n"));
  return `${message || heading}\n${body}\n`;
}

/** @type {(actual: unknown, operator: string) => string} */
function samenessMessage(actual, operator) {
  const byReference = operator === "notStrictEqual" && isObject(actual);
  const heading = byReference ? 'Expected "actual" not to be reference-equal to "expected":' : HEADINGS[operator];
  const lines = show(actual).split("\n");
  if (lines.length > MOST_LINES) lines.splice(MOST_LINES - 4, Infinity, "...");
  if (lines.length > 1) return `${heading}\n\n${lines.join("\n")}\n`;
  return heading + (lines[0].length > 5 ? "\n\n" : " ") + lines[0];
}

/** @type {(actual: any, expected: any, operator: string, message: unknown) => string} */
function messageFor(actual, expected, operator, message) {
  if (actual instanceof Error && expected instanceof Error) [actual, expected] = [actual, expected].map(withoutStack);
  const given = message === undefined || message === null ? undefined : String(message);
  if (/^(?:strict|deepStrict|partialDeepStrict)Equal$/.test(operator))
    return differenceMessage(actual, expected, operator, given);
  if (given !== undefined) return given;
  if (operator === "notStrictEqual" || operator === "notDeepStrictEqual") return samenessMessage(actual, operator);
  const [left, right] = [actual, expected].map((value) => shortened(show(value), 512));
  if (operator === "deepEqual") return `${HEADINGS[operator]}\n\n${left}\n\nshould loosely deep-equal\n\n${right}`;
  if (operator !== "notDeepEqual") return `${left} ${operator} ${right}`;
  if (left === right) return `${HEADINGS[operator]}\n\n${left}`;
  return `Expected values not to be loosely deep-equal:\n\n${left}\n\nshould not loosely deep-equal\n\n${right}`;
}

class AssertionError extends Error {
  /** @param {{ message?: unknown, actual?: unknown, expected?: unknown, operator?: string }} options */
  constructor(options) {
    checkType(options, "options", "object");
    const { message, actual, expected, operator } = options;
    super(messageFor(actual, expected, String(operator), message));
    defineHidden(this, { name: "AssertionError" });
    this.generatedMessage = !message;
    this.code = "ERR_ASSERTION";
    this.actual = actual;
    this.expected = expected;
    this.operator = operator;
  }

  toString() {
    return `${this.name} [${this.code}]: ${this.message}`;
  }

  /** The message already shows the values in full. @param {number} _depth @param {object} options */
  [inspect.custom](_depth, options) {
    return inspect(this, { ...options, customInspect: false, depth: 0, maxStringLength: 512 });
  }
}

module.exports = { AssertionError };
