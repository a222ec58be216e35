// From the arguments of `child_process` to a launch, and from a failed launch to Node's error.

const { op } = require("cellkeep:ops");
const { codedError, invalidType, invalidValue, unsupported } = require("../errors.js");
const { toText } = require("./arguments.js");
const { handleOf } = require("./files.js");

/** @typedef {Record<string, any>} Options */

/** Sorts out `(args?, options?)`. @type {(args: any, options: any) => [string[], Options]} */
function argumentsAndOptions(args, options) {
  if (args !== undefined && args !== null && !Array.isArray(args)) {
    if (typeof args !== "object") throw invalidType("args", "an instance of Array", args);
    [args, options] = [[], args];
  }
  if (typeof (options ?? {}) !== "object") throw invalidType("options", "of type object", options);
  return [Array.from(args ?? [], String), options ?? {}];
}

/**
 * @param {any} given One entry of `stdio`.
 * @param {number} index
 * @returns {import("./children.js").Stream}
 */
function toStream(given, index) {
  if (given === undefined || given === null || given === "pipe" || given === "overlapped") return "pipe";
  if (given === "ignore") return given;
  const fd = given === "inherit" ? index : typeof given === "number" ? given : given.fd;
  if (typeof fd !== "number") throw invalidValue("stdio", given);
  if (fd > 2) return handleOf(fd);
  return fd === 0 || index === 0 ? "ignore" : fd === 1 ? "stdout" : "stderr";
}

/** @type {(file: unknown, args: string[], options: Options) => import("./children.js").Launch} */
function toLaunch(file, args, { argv0, cwd, env, gid, killSignal, serialization, shell, stdio = "pipe", uid }) {
  const given = typeof stdio === "string" ? [stdio, stdio, stdio] : (stdio ?? []);
  if (!Array.isArray(given)) throw invalidValue("stdio", stdio);
  if (given.slice(3).some((stream) => stream && stream !== "ignore" && stream !== "ipc"))
    throw unsupported("A child's stream beyond stdin, stdout, stderr and IPC", "use those, or a FIFO");
  if (given.slice(0, 3).includes("ipc")) throw unsupported("IPC on a standard stream", 'put "ipc" fourth in `stdio`');
  const hasChannel = given.includes("ipc");
  if (hasChannel && serialization === "advanced")
    throw unsupported('serialization: "advanced"', 'use "json", and send what JSON can hold');
  const line = [toText(file, "file"), ...args].join(" ");
  const command = shell
    ? { file: typeof shell === "string" ? shell : "/bin/sh", args: ["-c", line] }
    : { file: toText(file, "file"), args };
  return {
    ...command,
    description: line,
    argv0,
    cwd,
    env,
    gid,
    hasChannel,
    killSignal,
    uid,
    stdio: [0, 1, 2].map((index) => toStream(given[index], index)),
  };
}

/** @type {(code: string, call: string, launch: { file: string, args: string[] }) => Error & Record<string, any>} */
function spawnError(code, call, { file, args }) {
  const syscall = `${call} ${file}`;
  const errno = -op("os.errorNumbers")()[code];
  return codedError(Error, code, `${syscall} ${code}`, { errno, syscall, path: file, spawnargs: args });
}

module.exports = { argumentsAndOptions, spawnError, toLaunch };
