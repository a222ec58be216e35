// `util.parseArgs`.

const { checkType, codedError, invalidType, invalidValue } = require("../../errors.js");
const { process } = require("../process.js");

/**
 * @typedef {{ type: "string" | "boolean", short?: string, multiple?: boolean, default?: unknown }} Option
 * @typedef {{ kind: "option", name: string, rawName: string, index: number, value?: string, inlineValue?: boolean }} OptionToken
 * @typedef {OptionToken | { kind: "positional", index: number, value: string } | { kind: "option-terminator", index: number }} Token
 */

/** @type {(code: string, message: string) => Error} */
const refusal = (code, message) => codedError(TypeError, `ERR_PARSE_ARGS_${code}`, message);

/** @type {(name: string, option: Option) => void} */
function checkOption(name, option) {
  const path = `options.${name}`;
  checkType(option, path, "object");
  const { type, short, multiple } = option;
  if (type !== "string" && type !== "boolean") throw invalidType(`${path}.type`, "('string|boolean')", type);
  if (short !== undefined) checkType(short, `${path}.short`, "string");
  if (short !== undefined && short.length !== 1)
    throw invalidValue(`${path}.short`, short, "must be a single character");
  if (multiple !== undefined) checkType(multiple, `${path}.multiple`, "boolean");
  if (option.default === undefined) return;
  if (!multiple) return checkType(option.default, `${path}.default`, type);
  if (!Array.isArray(option.default)) throw invalidType(`${path}.default`, "an instance of Array", option.default);
  option.default.forEach((item, at) => checkType(item, `${path}.default[${at}]`, type));
}

/** @type {(args: string[], options: Map<string, Option>) => Token[]} */
function tokenize(args, options) {
  /** @type {Token[]} */
  const tokens = [];
  const takesValue = (/** @type {string} */ name) => options.get(name)?.type === "string";
  const longName = (/** @type {string} */ letter) =>
    [...options].find(([, { short }]) => short === letter)?.[0] ?? letter;
  let next = 0;
  /** @type {(name: string, rawName: string, inline: string | undefined) => void} */
  function addOption(name, rawName, inline) {
    const index = next - 1;
    const value = inline ?? (takesValue(name) ? args[next++] : undefined);
    tokens.push({
      kind: "option",
      name,
      rawName,
      index,
      value,
      inlineValue: value === undefined ? undefined : inline !== undefined,
    });
  }

  for (let isTerminated = false; next < args.length;) {
    const index = next++;
    const arg = args[index];
    if (isTerminated || arg.length < 2 || arg[0] !== "-") tokens.push({ kind: "positional", index, value: arg });
    else if (arg === "--") {
      tokens.push({ kind: "option-terminator", index });
      isTerminated = true;
    } else if (arg[1] === "-") {
      const equals = arg.indexOf("=", 3);
      const rawName = equals === -1 ? arg : arg.slice(0, equals);
      addOption(rawName.slice(2), rawName, equals === -1 ? undefined : arg.slice(equals + 1));
    } else {
      for (let at = 1; at < arg.length; at++) {
        const name = longName(arg[at]);
        addOption(name, `-${arg[at]}`, (takesValue(name) && arg.slice(at + 1)) || undefined);
        if (takesValue(name)) break;
      }
    }
  }
  return tokens;
}

/** @type {(token: OptionToken, name: string, option: Option | undefined, allowPositionals: boolean) => void} */
function checkUse({ rawName, value, inlineValue }, name, option, allowPositionals) {
  if (!option) {
    const hint = `. To specify a positional argument starting with a '-', place it at the end of the command after '--', as in '-- ${JSON.stringify(rawName)}`;
    throw refusal("UNKNOWN_OPTION", `Unknown option '${rawName}'${allowPositionals ? hint : ""}`);
  }
  const usage = `${option.short ? `-${option.short}, ` : ""}--${name}`;
  let problem;
  if (option.type === "boolean") problem = value !== undefined && `'${usage}' does not take an argument`;
  else if (value === undefined) problem = `'${usage} <value>' argument missing`;
  else if (!inlineValue && /^-./.test(value)) {
    const example = rawName.startsWith("--") ? `'${rawName}=-XYZ'` : `'--${name}=-XYZ' or '${rawName}-XYZ'`;
    problem = `'${rawName}' argument is ambiguous.\nDid you forget to specify the option argument for '${rawName}'?\nTo specify an option argument starting with a dash use ${example}.`;
  }
  if (problem) throw refusal("INVALID_OPTION_VALUE", `Option ${problem}`);
}

/** @param {any} [config] */
function parseArgs(config = {}) {
  const { args = process().argv.slice(2), strict = true, allowPositionals = !strict, allowNegative = false } = config;
  if (!Array.isArray(args)) throw invalidType("args", "an instance of Array", args);
  /** @type {Map<string, Option>} */
  const options = new Map(Object.entries(config.options ?? {}));
  for (const [name, option] of options) checkOption(name, option);

  const tokens = tokenize(args, options);
  const values = Object.create(null);
  const positionals = [];
  for (const token of tokens) {
    if (token.kind === "positional") {
      if (!allowPositionals) {
        throw refusal(
          "UNEXPECTED_POSITIONAL",
          `Unexpected argument '${token.value}'. This command does not take positional arguments`,
        );
      }
      positionals.push(token.value);
    } else if (token.kind === "option") {
      const canNegate = !strict || options.get(token.name.slice(3))?.type === "boolean";
      const isNegated = allowNegative && token.name.startsWith("no-") && token.value === undefined && canNegate;
      if (isNegated) token.name = token.name.slice(3);
      const option = options.get(token.name);
      if (strict) checkUse(token, token.name, option, allowPositionals);
      if (token.name === "__proto__") continue;
      if (option?.multiple) (values[token.name] ??= []).push(token.value ?? !isNegated);
      else values[token.name] = token.value ?? !isNegated;
    }
  }
  for (const [name, option] of options) if (option.default !== undefined) values[name] ??= option.default;
  return config.tokens ? { values, positionals, tokens } : { values, positionals };
}

module.exports = { parseArgs };
