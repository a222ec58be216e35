// The functions of `fs` that work on open files, under their names without `Sync`.
//
// Descriptors 0, 1 and 2 are an empty input and the cell's output. Any other stands for a handle.

const { closeHandle, print } = require("cellkeep:native");
const { op } = require("cellkeep:ops");
const { buffers, decode, encode, isUtf8, toBytes, toInteger, toMode, toOptions, toPath } = require("./arguments.js");
const { invalidType, invalidValue } = require("../errors.js");
const { chosen } = require("./caller.js");
const { O_APPEND, O_CREAT, O_EXCL, O_RDONLY, O_RDWR, O_SYNC, O_TRUNC, O_WRONLY } = require("./constants.js").fs;
const entries = require("./entries.js");
const { OUTPUTS } = require("./outputs.js");
const { toStats } = require("./stats.js");
const { asWork, runBlocking, waitingOp } = require("./waiting.js");

/** @typedef {import("./waiting.js").Work} Work */

const FIRST_FILE = 3;
const CHUNK_BYTES = 65_536;
const DEFAULT_READ_BYTES = 16_384;

/** @param {unknown} fd */
const isStandard = (fd) => toInteger(fd, "fd") < FIRST_FILE;
/** @param {unknown} fd */
const handleOf = (fd) => Math.max(0, toInteger(fd, "fd") - FIRST_FILE + 1);
/** @param {number} handle */
const descriptorOf = (handle) => handle + FIRST_FILE - 1;

/** @type {(name: string) => (fd: unknown, argument?: unknown) => any} */
function onFile(name) {
  const call = op(`fs.${name}`);
  return (fd, argument) => call(handleOf(fd), argument);
}

const [closeFile, fchmod, fchown, fdatasync, fstat, fsync, ftruncate, futime, readAt, readToEnd, writeAt] =
  "close fchmod fchown fdatasync fstat fsync ftruncate futime read readToEnd write".split(" ").map(onFile);
const [openToRead, openToChange, readWhole] = ["fs.openToRead", "fs.open", "fs.readWhole"].map(op);
const [awaitReader, readPipe, writePipe] = ["fs.awaitReader", "fs.readPipe", "fs.writePipe"].map(waitingOp);

/** @type {(flags: unknown) => number} */
function toFlags(flags) {
  if (typeof flags === "number") return toInteger(flags, "flags", 0, 2 ** 31 - 1);
  if (flags === "r") return O_RDONLY;
  if (typeof flags !== "string" || !/^(rs?|sr|[wa]x?|x[wa]|as|sa)\+?$/.test(flags)) throw invalidValue("flags", flags);
  /** @type {Record<string, number>} */
  const bits = { r: 0, w: O_CREAT | O_TRUNC, a: O_CREAT | O_APPEND, x: O_EXCL, s: O_SYNC, "+": 0 };
  const access = flags.includes("+") ? O_RDWR : flags.includes("r") ? O_RDONLY : O_WRONLY;
  return flags.split("").reduce((all, letter) => all | bits[letter], Number(access));
}

/** `null` is wherever the file is now. @param {unknown} position */
function toPosition(position) {
  const number = toInteger(typeof position === "bigint" ? Number(position) : (position ?? -1), "position", -1);
  return number < 0 ? null : number;
}

/** @type {(file: unknown, flags?: unknown, mode?: unknown) => Work} */
function* open(file, flags, mode) {
  const path = toPath(file);
  const bits = toFlags(flags ?? "r");
  const output = OUTPUTS.get(path);
  if (output) return output;
  const call = bits & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) ? openToChange : openToRead;
  for (;;) {
    const handle = call(chosen.directory, path, bits, toMode(mode, 0o666));
    if (handle !== undefined) return descriptorOf(handle);
    yield awaitReader(String(path));
  }
}

/** @param {unknown} fd */
const close = (fd) => (isStandard(fd) ? undefined : closeFile(fd));

/** Up to `length` bytes, and none at the end. @type {(fd: number, length: number, position?: number | null) => Work} */
function* readSome(fd, length, position = null) {
  if (fd === 0 || length === 0) return new Uint8Array();
  return readAt(fd, [length, position]) ?? (yield readPipe(handleOf(fd), length));
}

/** @type {(fd: number, data: string | Uint8Array, position?: number | null) => Work} */
function* writeAll(fd, data, position = null) {
  if (fd !== 1 && fd !== 2) return writeAt(fd, [data, position]) ?? (yield writePipe(handleOf(fd), data));
  print(fd, data);
  return typeof data === "string" ? buffers().byteLength(data) : data.length;
}

/**
 * The part of a buffer and the place in a file that `read` and `write` are given, one by one or as options.
 * @type {(buffer: unknown, offset: any, length: unknown, position: unknown) => [Uint8Array, unknown]}
 */
function span(buffer, offset, length, position) {
  const bytes = toBytes(buffer, "buffer");
  if (typeof offset === "object" && offset !== null) ({ offset, length, position } = offset);
  const start = toInteger(offset ?? 0, "offset", 0, bytes.length);
  const rest = bytes.length - start;
  return [bytes.subarray(start, start + toInteger(length ?? rest, "length", 0, rest)), position];
}

/** Puts a buffer first among the arguments of an asynchronous `read`, which may leave it out. @param {any[]} args */
function provideBuffer(args) {
  if (!ArrayBuffer.isView(args[0])) args.unshift(args[0]?.buffer ?? buffers().alloc(DEFAULT_READ_BYTES));
}

/** @type {(fd: number, buffer: unknown, offset?: unknown, length?: unknown, position?: unknown) => Work} */
function* read(fd, buffer, offset, length, position) {
  const [target, place] = span(buffer, offset, length, position);
  const bytes = yield* readSome(fd, target.length, toPosition(place));
  target.set(bytes);
  return bytes.length;
}

/** @type {(fd: number, data: unknown, ...rest: any[]) => Work} */
function* write(fd, data, ...rest) {
  const [bytes, place] =
    typeof data === "string" ? [encode(data, rest[1]), rest[0]] : span(data, rest[0], rest[1], rest[2]);
  return yield* writeAll(fd, bytes, toPosition(place));
}

/** @type {(transfer: typeof read) => (fd: number, views: unknown, position?: unknown) => Work} */
const vectored = (transfer) =>
  function* (fd, views, position) {
    if (!Array.isArray(views)) throw invalidType("buffers", "an ArrayBufferView[]", views);
    const start = toPosition(position);
    let total = 0;
    for (const view of views) {
      const count = yield* transfer(fd, toBytes(view, "buffers"), 0, null, start === null ? null : start + total);
      total += count;
      if (count < view.byteLength) break;
    }
    return total;
  };

/**
 * Works on a descriptor or a `FileHandle`, or else on a path that it opens and closes.
 * @type {(file: any, flags: unknown, mode: unknown, work: (fd: number) => Work) => Work}
 */
function* withFile(file, flags, mode, work) {
  const given = typeof file === "number" ? file : file?.fd;
  if (typeof given === "number") return yield* work(given);
  return yield* closingAfter(yield* open(file, flags, mode), work);
}

/** @type {(fd: number, work: (fd: number) => Work) => Work} */
function* closingAfter(fd, work) {
  try {
    return yield* work(fd);
  } finally {
    // A wake may have lost the handle, and the error that says so should stand.
    closeHandle(handleOf(fd));
  }
}

/** @type {(fd: number, encoding?: string) => Work} */
function* readRest(fd, encoding) {
  const whole = fd === 0 ? undefined : readToEnd(fd, isUtf8(encoding));
  if (whole !== undefined) return decode(whole, encoding);
  const chunks = [];
  for (let chunk; (chunk = yield* readSome(fd, CHUNK_BYTES)).length > 0;) chunks.push(chunk);
  return decode(buffers().concat(chunks), encoding);
}

/**
 * The common case takes one op, and gives the contents. Any other gives the work that will.
 * @type {(file: unknown, options?: unknown) => { contents?: unknown, work?: Work }}
 */
function startReading(file, options) {
  const { encoding, flag } = toOptions(options);
  if (typeof file !== "string" || flag !== undefined || OUTPUTS.has(file))
    return { work: withFile(file, flag, undefined, (fd) => readRest(fd, encoding)) };
  const found = readWhole(chosen.directory, toPath(file), isUtf8(encoding));
  if (typeof found !== "number") return { contents: decode(found, encoding) };
  return { work: closingAfter(descriptorOf(found), (fd) => readRest(fd, encoding)) };
}

/** @type {(file: unknown, options?: unknown) => Work} */
function* readFile(file, options) {
  const { contents, work } = startReading(file, options);
  return work ? yield* work : contents;
}

/** A generator would cost as much as reading a small file. @type {(file: unknown, options?: unknown) => any} */
function readFileSync(file, options) {
  const { contents, work } = startReading(file, options);
  return work ? runBlocking(work) : contents;
}

/** @type {(defaultFlag: string) => (file: unknown, data: unknown, options?: unknown) => Work} */
const writer = (defaultFlag) => (file, data, options) => {
  const { encoding, flag, flush, mode } = toOptions(options);
  const bytes = encode(data, encoding);
  return withFile(file, flag ?? defaultFlag, mode, function* (fd) {
    yield* writeAll(fd, bytes);
    if (flush) calls.fsync(fd);
  });
};

/** @param {unknown} length */
const toLength = (length) => Math.max(0, toInteger(length ?? 0, "len", Number.MIN_SAFE_INTEGER));

/** @type {Record<string, (...args: any[]) => any>} Those that never wait. */
const calls = {
  close,
  fchmod: (fd, mode) => fchmod(fd, toMode(mode)),
  fchown: (fd, uid, gid) => fchown(fd, entries.toOwner(uid, gid)),
  fdatasync: (fd) => (isStandard(fd) ? undefined : fdatasync(fd)),
  fstat(fd, options) {
    const exact = options?.bigint === true;
    return isStandard(fd) ? entries.calls.stat("/dev/null", options) : toStats(fstat(fd, exact), exact);
  },
  fsync: (fd) => (isStandard(fd) ? undefined : fsync(fd)),
  ftruncate: (fd, length) => ftruncate(fd, toLength(length)),
  futimes: (fd, accessed, modified) => futime(fd, entries.toTimes(accessed, modified)),
};

/** @type {Record<string, (...args: any[]) => Work>} Those that wait if the file is a pipe. */
const works = {
  appendFile: writer("a"),
  open,
  read,
  readFile,
  readv: vectored(read),
  truncate: (file, length) => withFile(file, "r+", undefined, (fd) => asWork(calls.ftruncate)(fd, length)),
  write,
  writeFile: writer("w"),
  writev: vectored(write),
};

module.exports = { CHUNK_BYTES, calls, descriptorOf, handleOf, provideBuffer, readFileSync, readSome, works, writeAll };
