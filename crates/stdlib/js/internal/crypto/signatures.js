// `sign`, `verify`, and the classes that take their data piece by piece.

const { op } = require("cellkeep:ops");
const { checkInteger, codedError, invalidValue } = require("../errors.js");
const { RSA_CONSTANTS, nowOrLater, toBytes, toOutput, unsupported } = require("./common.js");
const { Digest } = require("./digest.js");
const { algorithmName } = require("./hash.js");
const { readPair } = require("./key-pairs.js");
const { LazyTransform } = require("./lazy-transform.js");

const [signWith, verifyWith] = [op("key.sign"), op("key.verify")];

/** @typedef {import("./keys.js").Pair} Pair */

/**
 * @param {Pair} pair
 * @param {string | undefined} hash
 * @param {Record<string, any>} options
 */
function schemeOf(pair, hash, { padding, saltLength, dsaEncoding = "der" }) {
  const { RSA_PKCS1_PADDING, RSA_PKCS1_PSS_PADDING, RSA_PSS_SALTLEN_DIGEST, RSA_PSS_SALTLEN_AUTO } = RSA_CONSTANTS;
  if (dsaEncoding !== "der" && dsaEncoding !== "ieee-p1363") throw invalidValue("options.dsaEncoding", dsaEncoding);
  if (pair.curve) return { hash, isFixed: dsaEncoding !== "der" };
  if ((padding ?? RSA_PKCS1_PADDING) === RSA_PKCS1_PADDING) return { hash, isFixed: false };
  if (padding !== RSA_PKCS1_PSS_PADDING) throw unsupported(`signatures with the padding ${padding}`);
  const length = saltLength ?? RSA_PSS_SALTLEN_AUTO;
  checkInteger(length, "options.saltLength", RSA_PSS_SALTLEN_AUTO, 1024);
  return { hash, isFixed: false, salt: length >= 0 ? length : length === RSA_PSS_SALTLEN_DIGEST ? "digest" : "any" };
}

/**
 * The first arguments of the ops, for a whole message.
 * @type {(algorithm: string | null | undefined, data: unknown, key: any, type: "public" | "private") => unknown[]}
 */
function prepare(algorithm, data, key, type) {
  const [pair, bytes] = [readPair(key, type), toBytes(data, "data")];
  if (pair.curve !== "Ed25519") {
    const hash = algorithmName(algorithm ?? "sha256");
    return [pair, schemeOf(pair, hash, key), new Digest(hash).update(bytes).finish()];
  }
  if (algorithm) throw codedError(Error, "ERR_OSSL_INVALID_DIGEST", "With an Ed25519 key, the algorithm must be null");
  return [pair, schemeOf(pair, undefined, key), bytes];
}

/** @type {(algorithm: string | null | undefined, data: unknown, key: unknown, callback?: unknown) => any} */
const sign = (algorithm, data, key, callback) =>
  nowOrLater(callback, toOutput(signWith(...prepare(algorithm, data, key, "private"))));

/** @type {(algorithm: string | null | undefined, data: unknown, key: unknown, signature: unknown, callback?: unknown) => any} */
const verify = (algorithm, data, key, signature, callback) =>
  nowOrLater(callback, verifyWith(...prepare(algorithm, data, key, "public"), toBytes(signature, "signature")));

class Signer extends LazyTransform {
  /** @type {InstanceType<typeof Digest> | undefined} */
  #digest;

  /** @param {string} algorithm */
  constructor(algorithm) {
    super();
    this.#digest = new Digest(algorithmName(algorithm));
  }

  get #unfinished() {
    if (this.#digest) return this.#digest;
    throw codedError(Error, "ERR_CRYPTO_INVALID_STATE", "Not initialised");
  }

  /**
   * As `prepare`, for what it was fed.
   * @type {(signer: Signer, key: any, type: "public" | "private") => unknown[]}
   */
  static finish(signer, key, type) {
    const [digest, pair] = [signer.#unfinished, readPair(key, type)];
    if (pair.curve === "Ed25519") {
      const message = "An Ed25519 key takes the whole message: use crypto.sign and crypto.verify";
      throw codedError(Error, "ERR_CRYPTO_UNSUPPORTED_OPERATION", message);
    }
    signer.#digest = undefined;
    return [pair, schemeOf(pair, digest.algorithm, key), digest.finish()];
  }

  /**
   * @param {unknown} data
   * @param {string} [encoding]
   */
  update(data, encoding) {
    this.#unfinished.update(toBytes(data, "data", encoding));
    return this;
  }

  /** @type {(chunk: unknown, encoding: string, done: () => void) => void} */
  _transform(chunk, encoding, done) {
    this.update(chunk, encoding);
    done();
  }
}

class Sign extends Signer {
  /**
   * @param {unknown} key
   * @param {string} [encoding]
   */
  sign(key, encoding) {
    return toOutput(signWith(...Signer.finish(this, key, "private")), encoding);
  }
}

class Verify extends Signer {
  /** @type {(key: unknown, signature: unknown, encoding?: string) => boolean} */
  verify(key, signature, encoding) {
    return verifyWith(...Signer.finish(this, key, "public"), toBytes(signature, "signature", encoding));
  }
}

module.exports = {
  Sign,
  Verify,
  createSign: (/** @type {string} */ algorithm) => new Sign(algorithm),
  createVerify: (/** @type {string} */ algorithm) => new Verify(algorithm),
  sign,
  verify,
};
