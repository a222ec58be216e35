// Work that the engine asks for outside any cell. Input and answer are JSON.

const { promiseState, whenSettled } = require("cellkeep:native");
const errors = require("./errors.js");
const { inspect, typeName } = require("./inspect.js");
const pad = require("./pad.js");
const { despiteChanges } = require("./repair.js");

const { parse, stringify } = JSON;
const PREVIEW_LENGTH = 120;
/** Runs none of a value's own code. */
const PREVIEW = {
  depth: 1,
  maxArrayLength: 10,
  maxStringLength: PREVIEW_LENGTH,
  maxKeys: 20,
  breakLength: Infinity,
  inert: true,
};

function vars() {
  return Object.keys(pad.variables).map((name) => {
    const value = pad.variables[name];
    const text = inspect(value, PREVIEW).replace(/\s*\n\s*/g, " ");
    return {
      name,
      type: typeName(value),
      preview: text.length > PREVIEW_LENGTH ? `${text.slice(0, PREVIEW_LENGTH - 1).toWellFormed()}…` : text,
    };
  });
}

/** @type {Record<string, ((input: any) => unknown) | undefined>} A handler may return a promise that needs no operation. */
const handlers = {
  nothing() {},
  vars: () => despiteChanges(vars),
  names: (input) => require("./names.js").names(input),
  forget: (names) => despiteChanges(() => pad.forget(...names)),
  partNames: () => require("./portable/variables.js").partNames(),
  export: (input) => require("./portable/export.js").exportVariables(input),
  import: (input) => require("./portable/import.js").importVariables(input),
};

/** @type {[boolean, string] | undefined} */
let answer;

/**
 * @param {string} name
 * @param {string} input
 */
function start(name, input) {
  answer = undefined;
  /** @param {unknown} value */
  const succeed = (value) => void (answer = [true, stringify(value ?? null)]);
  /** @param {unknown} error */
  const fail = (error) => void (answer = [false, errors.describe(error).message]);
  try {
    const handler = handlers[name];
    if (!handler) throw new Error(`this pad's guest is too old for \`${name}\``);
    const value = handler(parse(input));
    if (promiseState(value))
      whenSettled(whenSettled(/** @type {Promise<unknown>} */ (value), succeed), undefined, fail);
    else succeed(value);
  } catch (error) {
    fail(error);
  }
}

function finish() {
  const given = answer ?? [false, "the request waits for something that cannot happen"];
  answer = undefined;
  return given;
}

module.exports = { finish, start };
