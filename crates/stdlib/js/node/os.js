// `node:os`.

const { op } = require("cellkeep:ops");
const { toInteger } = require("../internal/system/arguments.js");
const { env } = require("../internal/system/caller.js");
const { signals } = require("../internal/system/constants.js");
const { bytesOf, readText } = require("../internal/system/machine.js");

const uname = op("os.uname");
const MS_PER_TICK = 10;

function cpus() {
  const descriptions = readText("/proc/cpuinfo").split("\n\n");
  return (readText("/proc/stat").match(/^cpu\d.*/gm) ?? []).map((line, index) => {
    /** @param {string} name */
    const field = (name) => new RegExp(`^${name}\\s*: (.*)`, "m").exec(descriptions[index])?.[1];
    const [, user, nice, sys, idle, , irq] = line.split(/ +/).map((ticks) => Number(ticks) * MS_PER_TICK);
    const speed = Math.trunc(Number(field("cpu MHz") ?? 0));
    return { model: field("model name") ?? "unknown", speed, times: { user, nice, sys, idle, irq } };
  });
}

function networkInterfaces() {
  /** @type {Record<string, object[]>} */
  const interfaces = {};
  for (const { name, scopeid, ...address } of op("os.addresses")())
    (interfaces[name] ??= []).push(scopeid === null ? address : { ...address, scopeid });
  return interfaces;
}

function userInfo() {
  const { euid: uid, egid: gid } = op("process.identity")();
  const accounts = readText("/etc/passwd")
    .split("\n")
    .map((line) => line.split(":"));
  // An account from a directory service is not in that file.
  const [username = env.USER, , , , , homedir = env.HOME, shell = env.SHELL] =
    accounts.find((fields) => fields[2] === String(uid)) ?? [];
  return { uid, gid, username, homedir, shell };
}

module.exports = {
  EOL: "\n",
  devNull: "/dev/null",
  constants: {
    signals,
    errno: op("os.errorNumbers")(),
    priority: {
      PRIORITY_LOW: 19,
      PRIORITY_BELOW_NORMAL: 10,
      PRIORITY_NORMAL: 0,
      PRIORITY_ABOVE_NORMAL: -7,
      PRIORITY_HIGH: -14,
      PRIORITY_HIGHEST: -20,
    },
  },
  arch: () => op("os.arch")(),
  availableParallelism: () => op("os.parallelism")(),
  cpus,
  endianness: () => (new Uint8Array(Uint16Array.of(1).buffer)[0] === 1 ? "LE" : "BE"),
  freemem: () => bytesOf("/proc/meminfo", "MemAvailable"),
  getPriority: (pid = 0) => op("os.priority")(toInteger(pid, "pid")),
  homedir: () => env.HOME ?? userInfo().homedir,
  hostname: () => uname().hostname,
  loadavg: () => readText("/proc/loadavg").split(" ", 3).map(Number),
  machine: () => uname().machine,
  networkInterfaces,
  platform: () => "linux",
  release: () => uname().release,
  /** @param {number[]} args A priority, after a pid if it is not for the guest. */
  setPriority(...args) {
    const priority = toInteger(args.pop(), "priority", -20, 19);
    op("os.setPriority")(toInteger(args[0] ?? 0, "pid"), priority);
  },
  tmpdir: () => (env.TMPDIR || env.TMP || env.TEMP || "/tmp").replace(/(?<=.)\/$/, ""),
  totalmem: () => bytesOf("/proc/meminfo", "MemTotal"),
  type: () => uname().type,
  uptime: () => parseFloat(readText("/proc/uptime")),
  userInfo,
  version: () => uname().version,
};

// As in Node, `${os.tmpdir}` works without the call.
const FACTS =
  "arch availableParallelism endianness freemem homedir hostname machine platform release tmpdir totalmem type uptime version";
for (const name of FACTS.split(" ")) {
  const fact = Reflect.get(module.exports, name);
  fact[Symbol.toPrimitive] = () => fact();
}
