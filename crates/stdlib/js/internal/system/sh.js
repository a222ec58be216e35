// `sh`: runs a program, or a shell line whose interpolated values stay text.

const { abortError, codedError, invalidType, invalidValue } = require("../errors.js");
const { toArgument, toText } = require("./arguments.js");
const { start, untilExit } = require("./children.js");
const { runAsPromise } = require("./waiting.js");

const SHELL = "/bin/sh";
const OPTIONS = ["cwd", "env", "input", "timeout", "signal"];

/** @type {(file: string, cwd: unknown, error: any) => Error} */
function explain(file, cwd, error) {
  if (error.syscall !== "spawn") return error;
  if (cwd && !require("./entries.js").exists(cwd)) error.message = `${error.code}: no such directory for cwd, '${cwd}'`;
  else if (error.code === "ENOENT" && /\s/.test(file)) {
    error.message += '. To run a shell line, write sh`…`, or give the arguments apart: sh("ls", ["-l"])';
  }
  return error;
}

/** @type {(command: { file: string, args: string[], description?: string }, options: any) => Promise<object>} */
async function run(command, options) {
  const { cwd, env, input, timeout, signal } = options;
  if (signal?.aborted) throw abortError(signal);
  /** @type {import("./children.js").Stream[]} */
  const stdio = [input === undefined || input === null ? "ignore" : "whole", "whole", "whole"];
  let child;
  try {
    child = start({ ...command, stdio, cwd, env, input, timeout, extendsEnvironment: true, asText: true });
  } catch (error) {
    throw explain(command.file, cwd, error);
  }
  const exit = await runAsPromise(untilExit(child.handle), signal);
  if (exit.brokenLimit === "ENOBUFS") {
    throw codedError(RangeError, "ENOBUFS", "the command printed more than 512 MiB; send its output to a file");
  }
  const result = { exitCode: exit.exitCode, signal: exit.signal, stdout: exit.stdout, stderr: exit.stderr };
  return exit.brokenLimit ? { ...result, timedOut: true } : result;
}

/** @param {any} options */
function checked(options = {}) {
  if (typeof options !== "object" || !options || Array.isArray(options))
    throw invalidType("options", "of type object", options);
  const unknown = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (unknown) throw invalidValue("options", unknown, `may hold only ${OPTIONS.join(", ")}`);
  return options;
}

/** @type {(strings: TemplateStringsArray, values: unknown[], options: object) => Promise<object>} */
function runLine(strings, values, options) {
  const words = values.map((value, index) => {
    const name = `value ${index + 1} in sh\`…\``;
    return Array.isArray(value) ? Array.from(value, (item) => toArgument(item, name)) : [toArgument(value, name)];
  });
  const { script, description } = require("./shell-line.js").compose(strings.raw, words);
  return run({ file: SHELL, args: ["-c", script, "sh", ...words.flat()], description }, options);
}

/**
 * `sh(file, args?, options?)`, ``sh`line` `` or ``sh(options)`line` ``.
 * @type {(first: any, ...rest: any[]) => Promise<object> | Function}
 */
function sh(first, ...rest) {
  if (Array.isArray(first?.raw)) return runLine(first, rest, {});
  if (first && Object.getPrototypeOf(first) === Object.prototype && rest.length === 0) {
    checked(first);
    return (/** @type {any} */ strings, /** @type {unknown[]} */ ...values) => {
      if (!Array.isArray(strings?.raw)) throw invalidType("line", "a template, as in sh(options)`…`", strings);
      return runLine(strings, values, first);
    };
  }
  const [args = [], options] = Array.isArray(rest[0]) || rest.length > 1 ? rest : [[], rest[0]];
  if (!Array.isArray(args) || typeof options === "string") throw invalidType("args", "an instance of Array", rest[0]);
  const words = Array.from(args, (value, index) => toArgument(value, `args[${index}]`));
  return run({ file: toText(first, "command"), args: words }, checked(options));
}

module.exports = { sh };
