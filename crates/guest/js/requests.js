// Work that the engine asks for outside any cell. Input and answer are JSON.

const errors = require("./errors.js");
const { inspect, typeName } = require("./inspect.js");
const pad = require("./pad.js");
const { then, toPromise } = require("./tasks.js");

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
  vars,
  names: (input) => require("./names.js").names(input),
  forget: (names) => pad.forget(...names),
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
  const handle = () => {
    const handler = handlers[name];
    if (!handler) throw new Error(`this pad's guest is too old for \`${name}\``);
    return handler(parse(input));
  };
  const encoded = then(then(toPromise(undefined), handle), (/** @type {unknown} */ value) => stringify(value ?? null));
  then(
    encoded,
    (/** @type {string} */ json) => (answer = [true, json]),
    (/** @type {unknown} */ error) => (answer = [false, errors.describe(error).message]),
  );
}

function finish() {
  const given = answer ?? [false, "the request waits for something that cannot happen"];
  answer = undefined;
  return given;
}

module.exports = { finish, handlers, start };
