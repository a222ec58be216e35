// Node's `KeyObject` and the Web's `CryptoKey`. Their bytes are private, so printing one shows none.

const { op } = require("cellkeep:ops");
const { CLONE, INTERNAL, needInternal } = require("../../web/interface.js");
const { checkInteger, codedError, invalidType, invalidValue } = require("../errors.js");
const { answerLater, toBytes, toOutput } = require("./common.js");

const [random, equal] = [op("crypto.random"), op("crypto.equal")];

/**
 * @typedef {object} Pair A public key, with or without its private half. See `Key` in `src/codecs/keys/mod.rs`.
 * @property {string | null} curve
 * @property {Uint8Array} public
 * @property {Uint8Array | null} [private]
 */
/** @typedef {Uint8Array | Pair} Material */

/** @type {WeakMap<object, Material>} */
const materials = new WeakMap();

/** @param {any} key */
const materialOf = (key) => materials.get(key);

/** @type {<Key extends object>(key: Key, material: Material) => Key} */
const withMaterial = (key, material) => (materials.set(key, material), key);

/** @param {Material} [material] */
const typeOf = (material) => (material instanceof Uint8Array ? "secret" : material?.private ? "private" : "public");

/** @type {(key: { type: string }, expected: string) => Error} */
const wrongKeyType = ({ type }, expected) =>
  codedError(TypeError, "ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE", `Invalid key object type ${type}, expected ${expected}.`);

/**
 * The bytes of a secret key, in any form that Node takes one.
 * @param {any} key
 * @param {string} name
 * @param {string} [encoding]
 */
function secretBytes(key, name, encoding) {
  const material = materialOf(key) ?? toBytes(key, name, encoding);
  if (material instanceof Uint8Array) return material;
  throw wrongKeyType(key, "secret");
}

class CryptoKey {
  /** @param {unknown} key */
  constructor(key) {
    needInternal(key);
  }

  /** A key never changes, so it is its own copy. */
  [CLONE]() {
    return this;
  }

  get [Symbol.toStringTag]() {
    return "CryptoKey";
  }
}

/** @type {(material: Material, algorithm: object, extractable: unknown, usages: string[]) => CryptoKey} */
function makeCryptoKey(material, algorithm, extractable, usages) {
  const fields = { type: typeOf(material), extractable: Boolean(extractable), algorithm, usages };
  return withMaterial(Object.freeze(Object.assign(new CryptoKey(INTERNAL), fields)), material);
}

class KeyObject {
  /** @param {unknown} key */
  static from(key) {
    if (!(key instanceof CryptoKey)) throw invalidType("key", "an instance of CryptoKey", key);
    const material = /** @type {Material} */ (materialOf(key));
    return material instanceof Uint8Array ? createSecretKey(key) : require("./key-pairs.js").toKeyObject(material);
  }

  get type() {
    return typeOf(materialOf(this));
  }

  /** @param {unknown} other */
  equals(other) {
    if (!(other instanceof KeyObject)) throw invalidType("otherKeyObject", "an instance of KeyObject", other);
    const [ours, theirs] = /** @type {any[]} */ ([materialOf(this), materialOf(other)]);
    return (
      this.type === other.type && ours.curve === theirs.curve && equal(ours.public ?? ours, theirs.public ?? theirs)
    );
  }

  [CLONE]() {
    return this;
  }

  get [Symbol.toStringTag]() {
    return "KeyObject";
  }
}

class SecretKeyObject extends KeyObject {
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
}

/** @type {(key: unknown, encoding?: string) => KeyObject} */
const createSecretKey = (key, encoding) =>
  withMaterial(new SecretKeyObject(), new Uint8Array(secretBytes(key, "key", encoding)));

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

module.exports = {
  CryptoKey,
  KeyObject,
  createSecretKey,
  generateKey,
  generateKeySync,
  makeCryptoKey,
  materialOf,
  secretBytes,
  withMaterial,
  wrongKeyType,
};
