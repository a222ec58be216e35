// The assertions about what a function throws, or a promise rejects with.

const { inspect } = require("cellkeep:inspect");
const { checkType, codedError, invalidType, invalidValue } = require("../../errors.js");
const { isDeepEqual } = require("../equality.js");
const { AssertionError } = require("./error.js");

/** @typedef {{ thrown: any } | undefined} Outcome */

class Comparison {}

/** @type {(actual: any, expected: any, operator: string) => string | undefined} */
function propertiesMismatch(actual, expected, operator) {
  if (typeof actual !== "object" || actual === null)
    return new AssertionError({ actual, expected, operator: "deepStrictEqual" }).message;
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ["name", "message"] : [])];
  if (keys.length === 0) throw invalidValue("error", expected, `may not be an empty object, as it is for ${operator}`);
  /** @type {Record<string, unknown>[]} */
  const [got, wanted] = [{}, {}].map((side) => Object.setPrototypeOf(side, Comparison.prototype));
  for (const key of keys) {
    if (key in actual) got[key] = actual[key];
    const matches =
      expected[key] instanceof RegExp && typeof actual[key] === "string" && expected[key].test(actual[key]);
    wanted[key] = matches ? actual[key] : expected[key];
  }
  if (!isDeepEqual(got, wanted))
    return new AssertionError({ actual: got, expected: wanted, operator: "deepStrictEqual" }).message;
}

/** Why what was thrown is not what was expected, if it is not. @type {typeof propertiesMismatch} */
function mismatch(actual, expected, operator) {
  if (expected instanceof RegExp) {
    if (expected.test(String(actual))) return;
    return `The input did not match the regular expression ${inspect(expected)}. Input:\n\n${inspect(String(actual))}\n`;
  }
  if (typeof expected !== "function") return propertiesMismatch(actual, expected, operator);
  if (expected.prototype && actual instanceof expected) return;
  const isError = actual instanceof Error;
  if (expected === Error || Error.isPrototypeOf(expected)) {
    const received = isError ? actual.constructor.name : inspect(actual, { depth: -1 });
    const detail = isError && actual.message ? `\n\nError message:\n\n${actual.message}` : "";
    return `The error is expected to be an instance of "${expected.name}". Received "${received}"${detail}`;
  }
  const verdict = expected.call({}, actual);
  if (verdict === true) return;
  const detail = isError ? `\n\nCaught error:\n\n${actual}` : "";
  return `The ${expected.name ? `"${expected.name}" ` : ""}validation function is expected to return "true". Received ${inspect(verdict)}${detail}`;
}

/** @type {(operator: "throws" | "rejects", outcome: Outcome, expected: any, message: any) => void} */
function expectFailure(operator, outcome, expected, message) {
  if (typeof expected === "string") {
    [expected, message] = [undefined, expected];
    if (outcome && (outcome.thrown?.message ?? outcome.thrown) === message) {
      const text = `The "error/message" argument is ambiguous. The error message "${message}" is identical to the message.`;
      throw codedError(TypeError, "ERR_AMBIGUOUS_ARGUMENT", text);
    }
  } else if (expected !== undefined && expected !== null && Object(expected) !== expected) {
    throw invalidType("error", "of type function or an instance of Error, RegExp, or Object", expected);
  }
  if (!outcome) {
    const details = (expected?.name ? ` (${expected.name})` : "") + (message ? `: ${message}` : ".");
    const text = `Missing expected ${operator === "throws" ? "exception" : "rejection"}${details}`;
    throw new AssertionError({ expected, operator, message: text });
  }
  const problem = expected && mismatch(outcome.thrown, expected, operator);
  if (!problem) return;
  if (message instanceof Error) throw message;
  const error = new AssertionError({ actual: outcome.thrown, expected, operator, message: message ?? problem });
  throw Object.assign(error, { generatedMessage: !message });
}

/** @type {(operator: "doesNotThrow" | "doesNotReject", outcome: Outcome, unwanted: any, message: any) => void} */
function expectSuccess(operator, outcome, unwanted, message) {
  if (!outcome) return;
  if (typeof unwanted === "string") [unwanted, message] = [undefined, unwanted];
  if (unwanted && mismatch(outcome.thrown, unwanted, operator)) throw outcome.thrown;
  const text = `Got unwanted ${operator === "doesNotThrow" ? "exception" : "rejection"}${message ? `: ${message}` : "."}\nActual message: "${outcome.thrown?.message}"`;
  throw new AssertionError({ actual: outcome.thrown, expected: unwanted, operator, message: text });
}

/** @type {(body: Function) => Outcome} */
function run(body) {
  checkType(body, "fn", "function");
  try {
    body();
  } catch (thrown) {
    return { thrown };
  }
}

/** @type {(body: any) => Promise<Outcome>} */
async function settle(body) {
  const promise = typeof body === "function" ? body() : body;
  if (typeof promise?.then !== "function") {
    if (promise === body) throw invalidType("promiseFn", "of type function or an instance of Promise", body);
    const text = `Expected instance of Promise to be returned from the "promiseFn" function but got ${inspect(promise, { depth: -1 })}.`;
    throw codedError(TypeError, "ERR_INVALID_RETURN_VALUE", text);
  }
  return promise.then(
    () => undefined,
    (/** @type {unknown} */ thrown) => ({ thrown }),
  );
}

/** @type {Record<string, (body: any, error?: unknown, message?: unknown) => void | Promise<void>>} */
module.exports = {
  throws: (body, error, message) => expectFailure("throws", run(body), error, message),
  rejects: async (body, error, message) => expectFailure("rejects", await settle(body), error, message),
  doesNotThrow: (body, error, message) => expectSuccess("doesNotThrow", run(body), error, message),
  doesNotReject: async (body, error, message) => expectSuccess("doesNotReject", await settle(body), error, message),
};
