// Errors as data for the engine, and stray ones as text.

const native = require("cellkeep:native");
const { inspect } = require("./inspect.js");
const { defineHidden } = require("./globals.js");
const { LOST } = require("./ops.js");
const { adviceOnBuiltIns, despiteChanges } = require("./repair.js");
const { sourceOf } = require("./sources.js");
const { hooks, messageOf, stackOf } = require("./stacks.js");

/**
 * @typedef {object} CellError
 * @property {string} name
 * @property {string} message
 * @property {string[]} stack
 * @property {number} [line]
 * @property {number} [column]
 * @property {string} [excerpt]
 */

const LONGEST_MESSAGE = 16_384;
const MOST_PARTS = 5;
/** How much of a long line is shown on each side of the caret. */
const EXCERPT_REACH = 100;
const CELL_PLACE = /(?:^|\()cell (\d+):(\d+):(\d+)\)?$/;

/** @type {Record<string, ErrorConstructor | undefined>} */
const CLASSES = { Error, RangeError, ReferenceError, SyntaxError, TypeError, URIError };

/**
 * @param {string} kind
 * @param {string} message
 * @param {object} fields
 */
function make(kind, message, fields) {
  const error = new (CLASSES[kind] ?? Error)(message);
  if (!CLASSES[kind]) defineHidden(error, { name: kind });
  return Object.assign(error, fields);
}

/**
 * @param {string} source
 * @param {number} line
 * @param {number} column
 */
function excerpt(source, line, column) {
  const text = source.replace(/^\ufeff/, "").split(/\r\n|[\n\r\u2028\u2029]/, line)[line - 1] ?? "";
  const start = Math.max(0, column - 1 - EXCERPT_REACH);
  const before = (start > 0 ? "…" : "") + text.slice(start, column - 1);
  const after = text.slice(column - 1, column + EXCERPT_REACH) + (text.length > column + EXCERPT_REACH ? "…" : "");
  return `${before}${after}\n${before.replace(/[^\t]/gu, " ")}^`;
}

/**
 * @param {string} name
 * @param {string} message
 * @param {string[]} stack
 * @returns {CellError}
 */
function placed(name, message, stack) {
  const error = {
    name,
    message: message.length > LONGEST_MESSAGE ? `${message.slice(0, LONGEST_MESSAGE)}…` : message,
    stack,
  };
  for (const frame of stack) {
    const [cell, line, column] = CELL_PLACE.exec(frame)?.slice(1).map(Number) ?? [];
    const source = sourceOf(cell);
    if (source !== undefined) return { ...error, line, column, excerpt: excerpt(source, line, column) };
  }
  return error;
}

/** @param {any} value */
const isError = (value) => native.className(value) === "Error" || value instanceof Error;

/** @param {any} value */
const brief = (value) => (isError(value) ? `${value.name}: ${value.message}` : inspect(value));

/**
 * The errors that this one stands for. The engine gives such an error no message of its own.
 * @param {any} error
 * @returns {unknown[]}
 */
function partsOf(error) {
  if (error.name === "SuppressedError") return [error.error, error.suppressed];
  return error.name === "AggregateError" && Array.isArray(error.errors) ? error.errors : [];
}

/**
 * An error's message, followed by those of its parts and causes, which often hold the real reason.
 * @param {any} error
 */
function messageWithCauses(error) {
  const parts = partsOf(error);
  let message = messageOf(error) || (parts.length > 0 ? "it holds these errors:" : "");
  for (let index = 0; index < Math.min(parts.length, MOST_PARTS); index++) message += `\n- ${brief(parts[index])}`;
  if (parts.length > MOST_PARTS) message += `\n- and ${parts.length - MOST_PARTS} more`;
  for (let cause = error.cause, depth = 0; cause !== undefined && depth < 4; cause = cause?.cause, depth++) {
    message += `\ncaused by ${brief(cause)}`;
  }
  return message;
}

/** @type {{ value: unknown, site: Error } | undefined} The last value without a stack of its own that a cell threw. */
let lastThrow;

/** @param {unknown} value */
function noteThrow(value) {
  if (native.className(value) !== "Error") lastThrow = { value, site: new Error() };
  return value;
}

const forgetThrow = () => void (lastThrow = undefined);

/** @param {unknown} error */
function framesOf(error) {
  const lines = String(stackOf(error)).split("\n");
  const frames = lines.slice(lines.findLastIndex((line) => !line.startsWith("    at ")) + 1);
  return frames.map((frame) => frame.slice("    at ".length));
}

/** @param {any} thrown */
function describeOrThrow(thrown) {
  if (!isError(thrown)) {
    const frames = lastThrow && Object.is(lastThrow.value, thrown) ? framesOf(lastThrow.site) : [];
    return placed("Error", `a value that is not an Error was thrown: ${inspect(thrown)}`, frames);
  }
  const error = placed(String(thrown.name), messageWithCauses(thrown), framesOf(thrown));
  return error.name === "ReferenceError" ? { ...error, message: hooks.advise(error.message, error.excerpt) } : error;
}

/**
 * @param {any} thrown
 * @returns {CellError}
 */
function describe(thrown) {
  try {
    const error = despiteChanges(() => describeOrThrow(thrown));
    if (error.name === "TypeError" || error.name === "ReferenceError") error.message += adviceOnBuiltIns();
    return error;
  } catch {
    return { name: "Error", message: "the thrown value cannot be shown, because reading it throws", stack: [] };
  }
}

/** @param {unknown} value */
const show = (value) => despiteChanges(() => `${inspect(value)}`);

/** @type {(label: string) => (error: any) => void} */
const reporter = (label) => (error) => {
  // The notice after a wake has already named it.
  if (error?.code !== LOST) native.print(2, `${label} ${show(error)}`, true);
};
const reportException = reporter("Uncaught");
const reportRejection = reporter("Uncaught (in promise)");

module.exports = { describe, forgetThrow, make, noteThrow, placed, reportException, reportRejection, show };
