// `node:util`.

const { format, formatWithOptions } = require("cellkeep:format");
const { inspect } = require("cellkeep:inspect");
const { colors } = require("cellkeep:inspect/styles");
const { withoutEscapes } = require("cellkeep:inspect/text");
const { op } = require("cellkeep:ops");
const { process } = require("../internal/basics/process.js");
const { checkSignal, checkType, invalidValue, outOfRange } = require("../internal/errors.js");

/** @type {(formats: string | string[], text: string, options?: { validateStream?: boolean, stream?: any }) => string} */
function styleText(formats, text, { validateStream = true, stream } = {}) {
  checkType(text, "text", "string");
  const codes = [formats]
    .flat()
    .filter((name) => name !== "none")
    .map((name) => {
      if (Object.hasOwn(colors, name)) return colors[name];
      throw invalidValue("format", name, `must be one of: '${Object.keys(colors).join("', '")}'`);
    });
  if (validateStream && !require("../internal/basics/colors.js").wantsColor(stream ?? process().stdout)) return text;
  // A style that is nested in the text must not end the one around it.
  const reopened = (/** @type {number[]} */ [open, close]) => `${close === 22 ? "\x1b[22m" : ""}\x1b[${open}m`;
  const inner = codes.reduce(
    (text, code) => text.replace(new RegExp(`\x1b\\[${code[1]}m(?!$)`, "g"), reopened(code)),
    text,
  );
  return codes.reduceRight((text, [open, close]) => `\x1b[${open}m${text}\x1b[${close}m`, inner);
}

/** @type {(section: string, callback?: (log: Function) => void) => Function} */
function debuglog(section, callback) {
  const name = section.toUpperCase();
  /** @type {boolean | undefined} */
  let enabled;
  /** @param {string} pattern */
  const matches = (pattern) => new RegExp(`^${pattern.split("*").map(RegExp.escape).join(".*")}$`, "i").test(name);
  const isEnabled = () => (enabled ??= (process().env.NODE_DEBUG ?? "").split(",").some(matches));
  /** @param {unknown[]} args */
  function log(...args) {
    const first = callback;
    callback = undefined;
    first?.(log);
    if (isEnabled()) process().stderr.write(`${name} ${process().pid}: ${format(...args)}\n`);
  }
  return Object.defineProperty(log, "enabled", { get: isEnabled, enumerable: true });
}

const ASSIGNMENT =
  /^[ \t]*(?:export[ \t]+)?([^\s=#][^=\n]*?)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|(["'`][^\n]*|[^#\n]*[^#\n \t]|))/gm;

/** @param {string} content The text of a `.env` file. */
function parseEnv(content) {
  checkType(content, "content", "string");
  const assignments = [...content.replace(/^\ufeff|\r/g, "").matchAll(ASSIGNMENT)];
  const values = Object.fromEntries(
    assignments.map(([, name, double, single, back, bare]) => [
      name,
      double?.replaceAll("\\n", "\n") ?? single ?? back ?? bare,
    ]),
  );
  return Object.fromEntries(
    Object.keys(values)
      .sort()
      .map((name) => [name, values[name]]),
  );
}

/** @type {() => Map<number, [code: string, meaning: string]>} */
const getSystemErrorMap = () =>
  new Map(op("os.errorMeanings")().map((/** @type {any} */ { errno, code, meaning }) => [errno, [code, meaning]]));

/** @param {number} errno */
function systemError(errno) {
  checkType(errno, "err", "number");
  if (!Number.isSafeInteger(errno) || errno >= 0) throw outOfRange("err", "a negative integer", errno);
  return getSystemErrorMap().get(errno) ?? Array(2).fill(`Unknown system error ${errno}`);
}

/** @type {(actual: string | string[], expected: string | string[]) => unknown[]} */
const diff = (actual, expected) =>
  actual === expected ? [] : require("../internal/basics/diff.js").diff(actual, expected);

/** @param {any} signal */
async function aborted(signal) {
  checkSignal(signal ?? null, "signal");
  if (!signal.aborted) await require("./events.js").once(signal, "abort");
}

/** @type {Record<string, any>} */
const util = {
  ...require("../internal/basics/util/functions.js"),
  _extend: Object.assign,
  aborted,
  debug: debuglog,
  debuglog,
  diff,
  format,
  formatWithOptions,
  getSystemErrorMap,
  getSystemErrorMessage: (/** @type {number} */ errno) => systemError(errno)[1],
  getSystemErrorName: (/** @type {number} */ errno) => systemError(errno)[0],
  inspect,
  parseEnv,
  styleText,
  types: require("./util/types.js"),
  /** @type {(left: unknown, right: unknown) => boolean} */
  isDeepStrictEqual: (left, right) => require("../internal/basics/equality.js").isDeepEqual(left, right),
  parseArgs: (/** @type {object} */ config) => require("../internal/basics/util/parse-args.js").parseArgs(config),
  stripVTControlCharacters: (/** @type {string} */ text) => (checkType(text, "str", "string"), withoutEscapes(text)),
  toUSVString: (/** @type {unknown} */ text) => `${text}`.toWellFormed(),
};

/** @type {Record<string, (value: any) => boolean>} Deprecated in Node, but old packages use them. */
const tests = {
  isArray: Array.isArray,
  isBuffer: (value) => require("./buffer.js").Buffer.isBuffer(value),
  isDate: util.types.isDate,
  isError: (value) => value instanceof Error,
  isNull: (value) => value === null,
  isNullOrUndefined: (value) => value === null || value === undefined,
  isObject: (value) => typeof value === "object" && value !== null,
  isPrimitive: (value) => Object(value) !== value,
  isRegExp: util.types.isRegExp,
};
for (const type of ["Boolean", "Function", "Number", "String", "Symbol", "Undefined"]) {
  tests[`is${type}`] = (value) => typeof value === type.toLowerCase();
}

const mime = () => require("../internal/basics/util/mime.js");
const classes = { MIMEParams: mime, MIMEType: mime, TextDecoder: () => globalThis, TextEncoder: () => globalThis };
for (const [name, holder] of Object.entries(classes)) {
  Object.defineProperty(util, name, { get: () => Reflect.get(holder(), name), enumerable: true, configurable: true });
}

module.exports = Object.assign(util, tests);
