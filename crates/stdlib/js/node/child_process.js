// `node:child_process`. The functions that need streams load them on first use.

const { print } = require("cellkeep:native");
const { codedError } = require("../internal/errors.js");
const { buffers, decode, isUtf8, toFunction, toPathText, toText } = require("../internal/system/arguments.js");
const { argumentsAndOptions, spawnError, toLaunch } = require("../internal/system/child-options.js");
const { start, untilExit } = require("../internal/system/children.js");
const { runBlocking } = require("../internal/system/waiting.js");

/** @typedef {Record<string, any>} Options */

const streaming = () => require("../internal/system/child-process.js");

/** @type {(file: unknown, args?: unknown, options?: unknown) => Options} */
function spawnSync(file, ...rest) {
  const [args, options] = argumentsAndOptions(rest[0], rest[1]);
  const { encoding, maxBuffer = 1024 * 1024, timeout } = options;
  const launch = toLaunch(file, args, options);
  if (launch.hasChannel) throw codedError(Error, "ERR_IPC_SYNC_FORK", "IPC cannot be used with synchronous forks");
  const stdio = launch.stdio.map((stream) => (stream === "pipe" ? "whole" : stream));
  let { input } = options;
  if (typeof input === "string" && encoding && encoding !== "buffer" && !isUtf8(encoding))
    input = buffers().from(input, encoding);
  if (input !== undefined && input !== null) stdio[0] = "whole";
  const limits = { timeout, maxBuffer: maxBuffer || Infinity };
  let child;
  try {
    child = start({ ...launch, ...limits, stdio, input, waitsForOutput: true, asText: isUtf8(encoding) });
  } catch (/** @type {any} */ error) {
    if (error.syscall !== "spawn") throw error;
    return {
      error: spawnError(error.code, "spawnSync", launch),
      status: null,
      signal: null,
      output: null,
      pid: 0,
      stdout: undefined,
      stderr: undefined,
    };
  }
  const exit = runBlocking(untilExit(child.handle));
  const [stdout, stderr] = [exit.stdout, exit.stderr].map((data, index) =>
    stdio[index + 1] === "whole" ? decode(data, encoding) : null,
  );
  const failure = exit.brokenLimit && { error: spawnError(exit.brokenLimit, "spawnSync", launch) };
  return {
    ...failure,
    status: exit.exitCode,
    signal: exit.signal,
    output: [null, stdout, stderr],
    pid: child.pid,
    stdout,
    stderr,
  };
}

/** @type {(file: unknown, args?: unknown, options?: unknown) => any} */
function execFileSync(file, ...rest) {
  const [args, options] = argumentsAndOptions(rest[0], rest[1]);
  const { error, ...result } = spawnSync(file, args, options);
  if (!options.stdio && result.stderr?.length) print(2, result.stderr);
  if (!error && result.status === 0) return result.stdout;
  const reason = result.stderr?.length ? `\n${result.stderr}` : "";
  throw Object.assign(error ?? new Error(`Command failed: ${[file, ...args].join(" ")}${reason}`), result);
}

/** @param {Options} [options] */
const inShell = (options) => ({ ...options, shell: typeof options?.shell === "string" ? options.shell : true });

/** @type {(file: unknown, ...rest: any[]) => any} */
function execFile(file, ...rest) {
  const at = rest.findIndex((argument) => typeof argument === "function");
  const callback = at >= 0 ? rest.splice(at)[0] : rest[2] && toFunction(rest[2], "callback");
  return streaming().execFile(file, ...argumentsAndOptions(rest[0], rest[1]), callback);
}

/** @type {(command: unknown, options?: any, callback?: unknown) => any} */
function exec(command, options, callback) {
  if (typeof options === "function") [options, callback] = [undefined, options];
  return execFile(toText(command, "command"), [], inShell(options), callback);
}

/** Runs a script in the `node` on the `PATH`. @type {(script: unknown, ...rest: unknown[]) => any} */
function fork(script, ...rest) {
  const [args, options] = argumentsAndOptions(rest[0], rest[1]);
  const { execArgv = [], execPath = "node", silent, stdio: given = silent ? "pipe" : "inherit" } = options;
  const stdio = typeof given === "string" ? [given, given, given, "ipc"] : given;
  if (!stdio?.includes?.("ipc")) {
    const message = "Forked processes must have an IPC channel, missing value 'ipc' in options.stdio";
    throw codedError(Error, "ERR_CHILD_PROCESS_IPC_REQUIRED", message);
  }
  const words = [...execArgv, toPathText(script, "modulePath"), ...args];
  return streaming().ChildProcess.spawn(execPath, words, { ...options, shell: false, stdio });
}

for (const run of [exec, execFile]) {
  /** @param {[unknown, ...unknown[]]} args */
  const value = (...args) => {
    const { promise, resolve, reject } = Promise.withResolvers();
    const child = run(...args, (/** @type {any[]} */ ...[error, stdout, stderr]) =>
      error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr }),
    );
    return Object.assign(promise, { child });
  };
  Object.defineProperty(run, Symbol.for("nodejs.util.promisify.custom"), { value });
}

module.exports = {
  get ChildProcess() {
    return streaming().ChildProcess;
  },
  exec,
  execFile,
  execFileSync,
  /** @type {(command: unknown, options?: Options) => any} */
  execSync: (command, options) => execFileSync(toText(command, "command"), [], inShell(options)),
  fork,
  /** @type {(file: unknown, args?: unknown, options?: unknown) => any} */
  spawn: (file, args, options) => streaming().ChildProcess.spawn(file, ...argumentsAndOptions(args, options)),
  spawnSync,
};
