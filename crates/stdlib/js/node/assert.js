// `node:assert`.

const { inspect } = require("cellkeep:inspect");
const { AssertionError } = require("../internal/basics/assert/error.js");
const { isDeepEqual } = require("../internal/basics/equality.js");
const { codedError, invalidType } = require("../internal/errors.js");

/**
 * @param {{ actual?: unknown, expected?: unknown, operator: string, message: unknown }} failure
 * @param {string} [otherwise] The message if the caller gave none.
 * @returns {never}
 */
function raise(failure, otherwise) {
  if (failure.message instanceof Error) throw failure.message;
  const error = new AssertionError({ ...failure, message: failure.message ?? otherwise });
  throw Object.assign(error, { generatedMessage: !failure.message });
}

/** @param {unknown[]} args */
function ok(...args) {
  if (args[0]) return;
  const otherwise = args.length === 0 ? "No value argument passed to `assert.ok()`" : undefined;
  raise({ actual: args[0], expected: true, operator: "==", message: args[1] }, otherwise);
}

/** @type {(operator: string, test: (actual: any, expected: any) => boolean, wanted: boolean) => Function} */
const comparing =
  (operator, test, wanted) =>
  (/** @type {unknown[]} */ ...args) => {
    if (args.length < 2)
      throw codedError(TypeError, "ERR_MISSING_ARGS", 'The "actual" and "expected" arguments must be specified');
    const [actual, expected, message] = args;
    if (test(actual, expected) !== wanted) raise({ actual, expected, operator, message });
  };

/** @type {(operator: string, wanted: boolean) => (actual: unknown, expected: unknown, message?: unknown) => void} */
const matching = (operator, wanted) => (actual, expected, message) => {
  if (!(expected instanceof RegExp)) throw invalidType("regexp", "an instance of RegExp", expected);
  if (typeof actual === "string" && expected.test(actual) === wanted) return;
  const otherwise =
    typeof actual === "string"
      ? `The input ${wanted ? "did not" : "was expected to not"} match the regular expression ${inspect(expected)}. Input:\n\n${inspect(actual)}\n`
      : `The "string" argument must be of type string. Received type ${typeof actual} (${inspect(actual)})`;
  raise({ actual, expected, operator, message }, otherwise);
};

/** @type {(actual: unknown, expected: unknown) => boolean} */
const isLooselyEqual = (actual, expected) => actual == expected || Object.is(actual, expected);
/** @type {(mode: "loose" | "partial") => typeof isLooselyEqual} */
const deeply = (mode) => (actual, expected) => isDeepEqual(actual, expected, mode);

const members = {
  ...require("../internal/basics/assert/throwing.js"),
  AssertionError,
  ok,
  equal: comparing("==", isLooselyEqual, true),
  notEqual: comparing("!=", isLooselyEqual, false),
  strictEqual: comparing("strictEqual", Object.is, true),
  notStrictEqual: comparing("notStrictEqual", Object.is, false),
  deepEqual: comparing("deepEqual", deeply("loose"), true),
  notDeepEqual: comparing("notDeepEqual", deeply("loose"), false),
  deepStrictEqual: comparing("deepStrictEqual", isDeepEqual, true),
  notDeepStrictEqual: comparing("notDeepStrictEqual", isDeepEqual, false),
  partialDeepStrictEqual: comparing("partialDeepStrictEqual", deeply("partial"), true),
  match: matching("match", true),
  doesNotMatch: matching("doesNotMatch", false),
  fail: (/** @type {unknown} */ message) => raise({ operator: "fail", message }, "Failed"),

  /** @param {any} actual */
  ifError(actual) {
    if (actual === null || actual === undefined) return;
    const what = typeof actual.message === "string" ? actual.message || actual.constructor?.name : inspect(actual);
    raise({ actual, expected: null, operator: "ifError", message: `ifError got unwanted exception: ${what}` });
  },
};

/** @param {unknown[]} args */
const strict = (...args) => ok(...args);
Object.assign(strict, members, {
  strict,
  equal: members.strictEqual,
  notEqual: members.notStrictEqual,
  deepEqual: members.deepStrictEqual,
  notDeepEqual: members.notDeepStrictEqual,
});

module.exports = Object.assign(ok, members, { strict });
