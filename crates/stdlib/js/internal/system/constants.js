// Linux's numbers for files and signals.

const { op } = require("cellkeep:ops");
const { codedError } = require("../errors.js");

const isArm = op("os.arch")() === "arm64";

// prettier-ignore
const fs = Object.freeze({
  __proto__: null,
  F_OK: 0, R_OK: 4, W_OK: 2, X_OK: 1,
  COPYFILE_EXCL: 1, COPYFILE_FICLONE: 2, COPYFILE_FICLONE_FORCE: 4,
  O_RDONLY: 0, O_WRONLY: 1, O_RDWR: 2, O_CREAT: 0o100, O_EXCL: 0o200, O_NOCTTY: 0o400, O_TRUNC: 0o1000,
  O_APPEND: 0o2000, O_NONBLOCK: 0o4000, O_DSYNC: 0o10000, O_NOATIME: 0o1000000, O_SYNC: 0o4010000,
  O_DIRECT: isArm ? 0o200000 : 0o40000, O_DIRECTORY: isArm ? 0o40000 : 0o200000, O_NOFOLLOW: isArm ? 0o100000 : 0o400000,
  S_IFMT: 0o170000, S_IFREG: 0o100000, S_IFDIR: 0o40000, S_IFCHR: 0o20000, S_IFBLK: 0o60000, S_IFIFO: 0o10000,
  S_IFLNK: 0o120000, S_IFSOCK: 0o140000,
  S_IRWXU: 0o700, S_IRUSR: 0o400, S_IWUSR: 0o200, S_IXUSR: 0o100,
  S_IRWXG: 0o70, S_IRGRP: 0o40, S_IWGRP: 0o20, S_IXGRP: 0o10,
  S_IRWXO: 0o7, S_IROTH: 0o4, S_IWOTH: 0o2, S_IXOTH: 0o1,
});

/** In the order of their numbers, from 1. */
const SIGNAL_NAMES = (
  "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT " +
  "CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"
)
  .split(" ")
  .map((name) => `SIG${name}`);

/** @type {Readonly<Record<string, number>>} */
const signals = Object.freeze(
  Object.assign(Object.create(null), Object.fromEntries(SIGNAL_NAMES.map((name, index) => [name, index + 1])), {
    SIGIOT: 6,
    SIGPOLL: 29,
  }),
);

/** @param {number | null} number */
const signalName = (number) => (number === null ? null : (SIGNAL_NAMES[number - 1] ?? `SIG${number}`));

/** @param {unknown} [signal] */
function signalNumber(signal) {
  const number = typeof signal === "number" ? signal : signals[String(signal ?? "SIGTERM").toUpperCase()];
  if (number === 0 || SIGNAL_NAMES[number - 1]) return number;
  throw codedError(TypeError, "ERR_UNKNOWN_SIGNAL", `Unknown signal: ${signal}`);
}

module.exports = { fs, signalName, signalNumber, signals };
