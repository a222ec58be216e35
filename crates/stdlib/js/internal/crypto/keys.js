// Secret keys: Node's `KeyObject` and the Web's `CryptoKey`. Their bytes are private, so printing one shows none.

const { op } = require("cellkeep:ops");
const { checkInteger, codedError, invalidType, invalidValue } = require("../errors.js");
const { answerLater, toBytes, toOutput } = require("./common.js");

const [random, equal] = [op("crypto.random"), op("crypto.equal")];

/** @type {WeakMap<object, Uint8Array>} */
const secrets = new WeakMap();

/**
 * The bytes of a key, in any form that Node takes one.
 * @param {any} key
 * @param {string} name
 * @param {string} [encoding]
 */
const secretBytes = (key, name, encoding) => secrets.get(key) ?? toBytes(key, name, encoding);

/** @type {<Key extends object>(key: Key, bytes: Uint8Array) => Key} */
const withSecret = (key, bytes) => (secrets.set(key, new Uint8Array(bytes)), key);

class CryptoKey {
  constructor() {
    throw codedError(TypeError, "ERR_ILLEGAL_CONSTRUCTOR", "Illegal constructor");
  }

  get [Symbol.toStringTag]() {
    return "CryptoKey";
  }
}

/** @type {(bytes: Uint8Array, algorithm: object, extractable: boolean, usages: string[]) => CryptoKey} */
const makeCryptoKey = (bytes, algorithm, extractable, usages) =>
  withSecret(
    Object.freeze(
      Object.assign(Object.create(CryptoKey.prototype), { type: "secret", extractable, algorithm, usages }),
    ),
    bytes,
  );

class KeyObject {
  /** @param {unknown} key */
  static from(key) {
    if (!(key instanceof CryptoKey)) throw invalidType("key", "an instance of CryptoKey", key);
    return createSecretKey(key);
  }

  get type() {
    return "secret";
  }

  get symmetricKeySize() {
    return secretBytes(this, "key").length;
  }

  /** @param {{ format?: string }} [options] */
  export({ format = "buffer" } = {}) {
    const bytes = secretBytes(this, "key").slice();
    if (format === "jwk") return { kty: "oct", k: toOutput(bytes, "base64url") };
    if (format === "buffer") return toOutput(bytes);
    throw invalidValue("options.format", format, "must be one of: undefined, 'buffer', 'jwk'");
  }

  /** @param {unknown} other */
  equals(other) {
    if (!(other instanceof KeyObject)) throw invalidType("otherKeyObject", "an instance of KeyObject", other);
    return equal(secrets.get(this), secrets.get(other));
  }

  get [Symbol.toStringTag]() {
    return "KeyObject";
  }
}

class SecretKeyObject extends KeyObject {}

/** @type {(key: unknown, encoding?: string) => KeyObject} */
const createSecretKey = (key, encoding) => withSecret(new SecretKeyObject(), secretBytes(key, "key", encoding));

/**
 * @param {string} type
 * @param {{ length: number }} options
 */
function generateKeySync(type, options) {
  const length = options?.length;
  if (type !== "hmac" && type !== "aes") throw invalidValue("type", type, "must be a supported key type");
  checkInteger(length, "options.length", 8, 2 ** 31 - 1);
  if (type === "aes" && ![128, 192, 256].includes(length)) {
    throw invalidValue("options.length", length, "must be one of: 128, 192, 256");
  }
  return createSecretKey(random(length >> 3));
}

/** @type {(type: string, options: { length: number }, callback: unknown) => void} */
function generateKey(type, options, callback) {
  const key = generateKeySync(type, options);
  answerLater(callback, () => key);
}

module.exports = { CryptoKey, KeyObject, createSecretKey, generateKey, generateKeySync, makeCryptoKey, secretBytes };
