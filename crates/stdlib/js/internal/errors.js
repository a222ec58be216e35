// Errors that carry Node's `code`, and the checks of arguments that throw them.

const { inspect, typeName } = require("cellkeep:inspect");

/**
 * @param {new (message: string) => Error} Class
 * @param {string} code
 * @param {string} message
 * @param {object} [fields]
 */
const codedError = (Class, code, message, fields) => Object.assign(new Class(message), { code }, fields);

/** @param {string} name */
const subject = (name) => `"${name}" ${name.includes(".") ? "property" : "argument"}`;

/** @param {any} value */
function received(value) {
  if (value === null || value === undefined) return String(value);
  if (typeof value === "function") return `function ${value.name}`;
  if (typeof value === "object") return `an instance of ${typeName(value)}`;
  const shown = typeof value === "string" && value.length > 28 ? `${value.slice(0, 25)}...` : value;
  return `type ${typeof value} (${inspect(shown)})`;
}

/**
 * @param {string} name
 * @param {string} expected What follows "must be", such as "of type string".
 * @param {unknown} value
 */
const invalidType = (name, expected, value) =>
  codedError(
    TypeError,
    "ERR_INVALID_ARG_TYPE",
    `The ${subject(name)} must be ${expected}. Received ${received(value)}`,
  );

/** @type {(name: string, value: unknown, reason?: string) => Error} */
const invalidValue = (name, value, reason = "is invalid") =>
  codedError(
    TypeError,
    "ERR_INVALID_ARG_VALUE",
    `The ${name.includes(".") ? "property" : "argument"} '${name}' ${reason}. Received ${inspect(value)}`,
  );

/** @type {(name: string, range: string, value: unknown) => Error} */
const outOfRange = (name, range, value) =>
  codedError(
    RangeError,
    "ERR_OUT_OF_RANGE",
    `The value of "${name}" is out of range. It must be ${range}. Received ${inspect(value, { numericSeparator: Math.abs(Number(value)) > 2 ** 32 })}`,
  );

/** @type {(what: string, instead: string) => Error} */
const unsupported = (what, instead) =>
  codedError(Error, "ERR_NOT_SUPPORTED", `${what} is not available in cellkeep: ${instead}`);

class AbortError extends Error {
  code = "ABORT_ERR";
  name = "AbortError";
}

/**
 * What an operation fails with when its signal aborts it.
 * @param {{ reason?: unknown }} [signal]
 */
const abortError = (signal) => new AbortError("The operation was aborted", signal && { cause: signal.reason });

/** @type {(value: unknown, name: string, type: "string" | "number" | "boolean" | "function" | "object") => void} */
function checkType(value, name, type) {
  if (typeof value !== type || value === null) throw invalidType(name, `of type ${type}`, value);
}

/** @type {(value: any, name: string, least?: number, most?: number) => void} */
function checkInteger(value, name, least = 0, most = Number.MAX_SAFE_INTEGER) {
  checkType(value, name, "number");
  if (!Number.isInteger(value)) throw outOfRange(name, "an integer", value);
  if (value < least || value > most) throw outOfRange(name, `>= ${least} && <= ${most}`, value);
}

/** @type {(signal: any, name?: string) => void} */
function checkSignal(signal, name = "options.signal") {
  if (signal !== undefined && !(signal && typeof signal === "object" && "aborted" in signal)) {
    throw invalidType(name, "an instance of AbortSignal", signal);
  }
}

module.exports = {
  abortError,
  checkInteger,
  checkSignal,
  checkType,
  codedError,
  invalidType,
  invalidValue,
  outOfRange,
  unsupported,
};
