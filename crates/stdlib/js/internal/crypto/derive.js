// Key derivation. Each function checks its arguments at once, and returns the work, to be done now or later.

const { op } = require("cellkeep:ops");
const { checkInteger, checkType, codedError } = require("../errors.js");
const { answerLater, toBytes, toOutput } = require("./common.js");
const { algorithmName } = require("./hash.js");
const { secretBytes } = require("./keys.js");

const MOST = 2 ** 31 - 1;

/**
 * Copies the bytes, since callers wipe a password as soon as they have passed it.
 * @type {(name: string, ...args: unknown[]) => () => Uint8Array}
 */
function later(name, ...args) {
  const copies = args.map((value) => (value instanceof Uint8Array ? new Uint8Array(value) : value));
  return () => op(name)(...copies);
}

/** @type {(password: unknown, salt: unknown, iterations: number, length: number, digest: string) => () => Uint8Array} */
function pbkdf2(password, salt, iterations, length, digest) {
  checkType(digest, "digest", "string");
  checkInteger(iterations, "iterations", 1, MOST);
  checkInteger(length, "keylen", 0, MOST);
  return later(
    "hash.pbkdf2",
    algorithmName(digest),
    toBytes(password, "password"),
    toBytes(salt, "salt"),
    iterations,
    length,
  );
}

/** @type {(digest: string, key: unknown, salt: unknown, info: unknown, length: number) => () => Uint8Array} */
function hkdf(digest, key, salt, info, length) {
  checkInteger(length, "length", 0, MOST);
  return later(
    "hash.hkdf",
    algorithmName(digest),
    secretBytes(key, "ikm"),
    toBytes(salt, "salt"),
    toBytes(info, "info"),
    length,
  );
}

/** @type {(password: unknown, salt: unknown, length: number, options?: Record<string, number>) => () => Uint8Array} */
function scrypt(password, salt, length, options) {
  checkInteger(length, "keylen", 0, MOST);
  options ??= {};
  const settings = {
    N: options.N || options.cost || 16_384,
    r: options.r || options.blockSize || 8,
    p: options.p || options.parallelization || 1,
    maxmem: options.maxmem || 32 << 20,
  };
  for (const [name, value] of Object.entries(settings)) checkInteger(value, name);
  const { N, r, p, maxmem } = settings;
  const logCost = Math.round(Math.log2(N));
  const problem =
    (N < 2 || 2 ** logCost !== N ? "N must be a power of two" : "") ||
    (128 * r * (N + p + 2) > maxmem ? "memory limit exceeded; raise maxmem" : "");
  if (problem) throw codedError(RangeError, "ERR_CRYPTO_INVALID_SCRYPT_PARAMS", `Invalid scrypt params: ${problem}`);
  return later("hash.scrypt", toBytes(password, "password"), toBytes(salt, "salt"), logCost, r, p, length);
}

/**
 * @param {string} name
 * @param {(...args: any[]) => () => Uint8Array} prepare
 * @param {(key: Uint8Array) => unknown} present
 */
const bothForms = (name, prepare, present) => ({
  [`${name}Sync`]: (/** @type {unknown[]} */ ...args) => present(prepare(...args)()),
  [name](/** @type {unknown[]} */ ...args) {
    const callback = args.pop();
    const work = prepare(...args);
    answerLater(callback, () => present(work()));
  },
});

module.exports = {
  ...bothForms("pbkdf2", pbkdf2, toOutput),
  ...bothForms("scrypt", scrypt, toOutput),
  ...bothForms("hkdf", hkdf, (key) => key.buffer),
};
