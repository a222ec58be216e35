// `process`. To a cell, the process is the cell: its exit, its output, and its caller's surroundings.

const { beforeEachCell } = require("cellkeep:cells");
const { exit, heapBytes, now, print } = require("cellkeep:native");
const { op } = require("cellkeep:ops");
const { queueTick } = require("cellkeep:tasks");
const { invalidType, unsupported } = require("../internal/errors.js");
const { toFunction, toInteger, toMode, toText } = require("../internal/system/arguments.js");
const { chosen, cwd, env } = require("../internal/system/caller.js");
const { signalName, signalNumber } = require("../internal/system/constants.js");
const EventEmitter = require("./events.js");

/** The release of Node whose API this library follows. Packages choose what to call by it. */
const NODE_VERSION = "22.24.0";
const MICROSECONDS_PER_TICK = 10_000;

const identity = op("process.identity");
const setUmask = op("process.umask");
const machine = () => require("../internal/system/machine.js");
const stdio = () => require("../internal/system/stdio.js");

/** @type {number | undefined} What a cell has set, which a woken guest must be told again. */
let chosenUmask;
beforeEachCell.push(() => {
  if (chosenUmask !== undefined) setUmask(chosenUmask);
  process.exitCode = undefined;
});

/** @param {unknown} [mask] */
function umask(mask) {
  if (mask !== undefined) return setUmask((chosenUmask = toMode(mask) & 0o777));
  const current = setUmask(0o777);
  setUmask(current);
  return current;
}

/** @returns {number} Milliseconds since the guest's heap was made. */
const elapsed = () => now() - /** @type {any} */ (globalThis).performance.timeOrigin;

/** @param {[number, number]} [since] */
function hrtime([seconds, nanoseconds] = [0, 0]) {
  const total = Math.round(elapsed() * 1e6) - nanoseconds;
  return [Math.floor(total / 1e9) - seconds, ((total % 1e9) + 1e9) % 1e9];
}
hrtime.bigint = () => BigInt(Math.round(elapsed() * 1e6));

function memoryUsage() {
  const heapUsed = heapBytes();
  const heapTotal = Math.max(heapUsed, machine().bytesOf("/proc/self/status", "RssAnon"));
  return { rss: memoryUsage.rss(), heapTotal, heapUsed, external: 0, arrayBuffers: 0 };
}
memoryUsage.rss = () => machine().bytesOf("/proc/self/status", "VmRSS");

/** The numbers in `/proc/self/stat`, from its third on. */
const ownStatistics = () => machine().readText("/proc/self/stat").replace(/.*\) /s, "").split(" ").map(Number);

function cpuUsage(since = { user: 0, system: 0 }) {
  const [user, system] = ownStatistics()
    .slice(11, 13)
    .map((ticks) => ticks * MICROSECONDS_PER_TICK);
  return { user: user - since.user, system: system - since.system };
}

function resourceUsage() {
  const { user: userCPUTime, system: systemCPUTime } = cpuUsage();
  const { 7: minorPageFault, 9: majorPageFault } = ownStatistics();
  const status = machine().readText("/proc/self/status");
  const [maxRSS, voluntaryContextSwitches, involuntaryContextSwitches] = [
    "VmHWM",
    "voluntary_ctxt_switches",
    "nonvoluntary_ctxt_switches",
  ].map((name) => machine().numberIn(status, name));
  return {
    userCPUTime,
    systemCPUTime,
    maxRSS,
    minorPageFault,
    majorPageFault,
    voluntaryContextSwitches,
    involuntaryContextSwitches,
  };
}

/** @type {(pid: number, signal?: unknown) => true} */
function kill(pid, signal) {
  // A missing pid must not pass for 0, which is the cell itself.
  if (!/^-?\d+$/.test(`${pid}`)) throw invalidType("pid", "of type number", pid);
  const [target, number] = [toInteger(Number(pid), "pid", -(2 ** 31), 2 ** 31 - 1), signalNumber(signal)];
  if (target !== 0 && Math.abs(target) !== process.pid) op("process.kill")(target, number);
  // A signal to itself concerns the cell, not the guest.
  else if (number > 0 && !process.emit(signalName(number), signalName(number), number)) exit(128 + number);
  return true;
}

/** @type {(warning: string | Error, type?: any, code?: string) => void} */
function emitWarning(warning, type, code) {
  const options = typeof type === "object" && type ? type : { type, code };
  /** @type {Error & { code?: string, detail?: string }} */
  const error =
    warning instanceof Error
      ? warning
      : Object.assign(new Error(toText(warning, "warning")), {
          name: typeof options.type === "string" ? options.type : "Warning",
          code: options.code,
          detail: options.detail,
        });
  if (error.name === "DeprecationWarning" && process.noDeprecation) return;
  queueTick(() => {
    const label = typeof error.code === "string" ? `[${error.code}] ` : "";
    print(2, `${label}${error.name}: ${error.message}${error.detail ? `\n${error.detail}` : ""}`, true);
    process.emit("warning", error);
  });
}

/** @param {unknown} [file] */
function loadEnvFile(file = ".env") {
  const variables = require("./util.js").parseEnv(require("./fs.js").readFileSync(file, "utf8"));
  for (const [name, value] of Object.entries(variables)) if (!(name in env)) env[name] = value;
}

const members = {
  title: "cellkeep",
  version: `v${NODE_VERSION}`,
  versions: { node: NODE_VERSION, cellkeep: op("process.version")() },
  release: { name: "node" },
  arch: op("os.arch")(),
  platform: "linux",
  argv: ["node", "cell"],
  argv0: "node",
  execArgv: [],
  // Scripts start it to run other scripts, so it is whichever Node is on the `PATH`.
  execPath: "node",
  features: {},
  config: { variables: {} },
  exitCode: undefined,
  get env() {
    return env;
  },
  set env(variables) {
    if (variables === env) return;
    for (const name of Object.keys(env)) if (!(name in variables)) delete env[name];
    for (const [name, value] of Object.entries(variables)) if (env[name] !== value) env[name] = value;
  },
  get pid() {
    return identity().pid;
  },
  get ppid() {
    return identity().ppid;
  },
  get stdin() {
    return stdio().stdin();
  },
  get stdout() {
    return stdio().stdout;
  },
  get stderr() {
    return stdio().stderr;
  },
  abort: () => exit(128 + signalNumber("SIGABRT")),
  availableMemory: () => require("./os.js").freemem(),
  binding() {
    throw unsupported("process.binding()", "use the public node: modules");
  },
  /** @param {unknown} to */
  chdir: (to) => void (chosen.directory = op("process.findDirectory")(chosen.directory, toText(to, "directory"))),
  cpuUsage,
  cwd,
  dlopen() {
    throw unsupported("A native addon", "run it in Node, with sh()");
  },
  emitWarning,
  /** @param {unknown} [code] */
  exit: (code) => exit(toInteger(Number(code ?? process.exitCode ?? 0), "code", -(2 ** 31), 2 ** 31 - 1)),
  /** @param {string} name */
  getBuiltinModule(name) {
    const modules = require("./module.js");
    return modules.isBuiltin(toText(name, "id")) ? modules.createRequire("/")(name) : undefined;
  },
  getegid: () => identity().egid,
  geteuid: () => identity().euid,
  getgid: () => identity().gid,
  getgroups: () => [...new Set([...identity().groups, identity().egid])],
  getuid: () => identity().uid,
  hrtime,
  kill,
  loadEnvFile,
  memoryUsage,
  /** @type {(callback: Function, ...args: unknown[]) => void} */
  nextTick(callback, ...args) {
    toFunction(callback, "callback");
    queueTick(() => callback(...args));
  },
  resourceUsage,
  // Stacks always point into the source as it was typed.
  setSourceMapsEnabled() {},
  umask,
  uptime: () => elapsed() / 1000,
};

/** @type {any} */
const process = Object.defineProperties(new EventEmitter(), {
  ...Object.getOwnPropertyDescriptors(members),
  [Symbol.toStringTag]: { value: "process", configurable: true },
});

module.exports = process;
