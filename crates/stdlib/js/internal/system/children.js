// Starting a child and following it, for `sh` and `child_process`.

const { print } = require("cellkeep:native");
const { close, op } = require("cellkeep:ops");
const { invalidType, invalidValue } = require("../errors.js");
const { encode, toInteger, toPath, toText } = require("./arguments.js");
const { chosen, env, settings } = require("./caller.js");
const { signalName, signalNumber } = require("./constants.js");
const { runBeside, waitingOp } = require("./waiting.js");

/**
 * @typedef {import("./waiting.js").Work} Work
 * @typedef {"ignore" | "pipe" | "whole" | "stdout" | "stderr" | number} Stream See `Stream` in `src/system/children`. A number is a handle.
 *
 * @typedef {object} Launch
 * @property {string} file
 * @property {string[]} args
 * @property {Stream[]} stdio
 * @property {string} [description] For `status`, in place of the command line.
 * @property {boolean} [hasChannel] For the messages of a Node child.
 * @property {string} [argv0]
 * @property {unknown} [cwd]
 * @property {object} [env] In place of the cell's environment, unless `extendsEnvironment`.
 * @property {boolean} [extendsEnvironment]
 * @property {number} [uid]
 * @property {number} [gid]
 * @property {unknown} [input]
 * @property {number} [timeout]
 * @property {number} [maxBuffer]
 * @property {unknown} [killSignal]
 * @property {boolean} [waitsForOutput]
 * @property {boolean} [asText]
 *
 * @typedef {object} Exit
 * @property {number | null} exitCode
 * @property {string | null} signal
 * @property {any} stdout
 * @property {any} stderr
 * @property {"ETIMEDOUT" | "ENOBUFS" | null} brokenLimit
 */

/** The most that is kept of one output. It is held outside the heap, where no memory limit sees it. */
const MOST_OUTPUT_BYTES = 512 * 2 ** 20;
const LONGEST_DESCRIPTION = 80;

const startChild = op("child.start");
const signalChild = op("child.signal");
const nextEvent = waitingOp("child.next");

/** @type {(value: unknown, name: string) => string} */
function toWord(value, name) {
  const word = toText(value, name);
  if (word.includes("\0")) throw invalidValue(name, word, "must be a string without null bytes");
  return word;
}

/** @param {Launch} launch */
function environmentOf({ env: given, extendsEnvironment }) {
  if (given === undefined || given === null || given === env)
    return { inheritsEnvironment: true, variables: [...settings] };
  if (typeof given !== "object") throw invalidType("options.env", "of type object", given);
  /** @type {[string, string | undefined][]} */
  const variables = extendsEnvironment ? [...settings] : [];
  // As in Node, inherited properties count.
  for (const name in given) {
    const value = Reflect.get(given, name);
    variables.push([
      toWord(name, "options.env"),
      value === undefined ? value : toWord(`${value}`, `options.env.${name}`),
    ]);
  }
  return { inheritsEnvironment: Boolean(extendsEnvironment), variables };
}

/**
 * @param {Launch} launch
 * @returns {{ handle: number, pid: number, pipes: (number | null)[], channel: number | null }}
 */
function start(launch) {
  const { file, args, stdio, input, timeout, maxBuffer, uid, gid, argv0 } = launch;
  if (!toWord(file, "file")) throw invalidValue("file", file, "cannot be empty");
  args.forEach((word, index) => toWord(word, `args[${index}]`));
  const description = (launch.description ?? [file, ...args].join(" ")).slice(0, LONGEST_DESCRIPTION + 1);
  return startChild(chosen.directory, {
    description: (description.length > LONGEST_DESCRIPTION ? `${description.slice(0, -2)}…` : description).replace(
      /\s+/g,
      " ",
    ),
    file,
    args,
    argv0,
    uid,
    gid,
    cwd: toPath(launch.cwd || ".", "options.cwd"),
    ...environmentOf(launch),
    stdio: stdio.map((stream) => (typeof stream === "number" ? "file" : stream)),
    files: stdio.map((stream) => (typeof stream === "number" ? stream : null)),
    hasChannel: launch.hasChannel ?? false,
    input: input === undefined || input === null ? null : encode(input, undefined, "options.input"),
    limits: {
      timeoutMs: toTimeout(timeout) || null,
      mostBytes: toInteger(Math.floor(Math.min(maxBuffer ?? Infinity, MOST_OUTPUT_BYTES)), "options.maxBuffer"),
      killSignal: signalNumber(launch.killSignal),
      waitsForOutput: launch.waitsForOutput ?? false,
      truncates: (maxBuffer ?? Infinity) < MOST_OUTPUT_BYTES,
      asText: launch.asText ?? false,
    },
  });
}

/** Milliseconds, or 0 for none. @param {unknown} timeout */
const toTimeout = (timeout) =>
  toInteger(typeof timeout === "number" ? Math.ceil(timeout) : (timeout ?? 0), "options.timeout");

/**
 * Echoes output up to the next event of another kind. The handle is closed after the last.
 * @type {(handle: number) => Work}
 */
function* untilEvent(handle) {
  let event;
  try {
    while ((event = yield nextEvent(handle)).output) print(event.descriptor, event.output);
    return event;
  } finally {
    if (event?.isLast !== false) close(handle);
  }
}

/**
 * Waits for the child's {@link Exit}. Descendants that outlive it keep the handle open until they end.
 * @type {(handle: number) => Work}
 */
function* untilExit(handle) {
  const exit = yield* untilEvent(handle);
  if (!exit.isLast) runBeside(untilEvent(handle), () => {});
  exit.signal = signalName(exit.signal);
  return exit;
}

module.exports = { signalChild, start, toTimeout, untilExit };
