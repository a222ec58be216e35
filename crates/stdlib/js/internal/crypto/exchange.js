// Sharing a secret: by encrypting it with RSA, or by agreeing on it over a curve.

const { op } = require("cellkeep:ops");
const { checkType, codedError } = require("../errors.js");
const { RSA_CONSTANTS, toBytes, toOutput, unsupported } = require("./common.js");
const { algorithmName } = require("./hash.js");
const { findCurve, readPair } = require("./key-pairs.js");

const agree = op("key.agree");

/** @type {(key: any, data: unknown, type: "public" | "private") => any} */
function crypt(key, data, type) {
  const { RSA_PKCS1_PADDING, RSA_PKCS1_OAEP_PADDING } = RSA_CONSTANTS;
  const [pair, encrypts] = [readPair(key, type), type === "public"];
  const { padding = RSA_PKCS1_OAEP_PADDING, oaepHash = "sha1", oaepLabel, encoding } = key;
  if (pair.curve)
    throw codedError(Error, "ERR_OSSL_EVP_OPERATION_NOT_SUPPORTED_FOR_THIS_KEYTYPE", "Only RSA keys can encrypt");
  const isOaep = padding === RSA_PKCS1_OAEP_PADDING;
  // Whether PKCS #1 v1.5 padding was valid tells an attacker enough to decrypt, and the library cannot hide it.
  if (!isOaep && !(encrypts && padding === RSA_PKCS1_PADDING))
    throw unsupported(`${encrypts ? "encrypting" : "decrypting"} with the padding ${padding}: use OAEP`);
  const oaep = { hash: algorithmName(oaepHash), label: oaepLabel && toBytes(oaepLabel, "key.oaepLabel", encoding) };
  const bytes = toBytes(data, "buffer", encoding);
  return toOutput(op(encrypts ? "rsa.encrypt" : "rsa.decrypt")(pair, isOaep ? oaep : undefined, bytes));
}

/** @type {(options: { privateKey: unknown, publicKey: unknown }) => any} */
function diffieHellman(options) {
  checkType(options, "options", "object");
  const [ours, theirs] = [readPair(options.privateKey, "private"), readPair(options.publicKey, "public")];
  if (!ours.curve || ours.curve !== theirs.curve) {
    const types = `${ours.curve ?? "RSA"} and ${theirs.curve ?? "RSA"}`;
    throw codedError(Error, "ERR_CRYPTO_INCOMPATIBLE_KEY", `Incompatible key types for Diffie-Hellman: ${types}`);
  }
  return toOutput(agree(ours.curve, ours.private, theirs.public));
}

class ECDH {
  /** @type {{ public: Uint8Array, private: Uint8Array } | undefined} */
  #pair;
  #curve;

  /** @param {string} curve */
  constructor(curve) {
    this.#curve = findCurve(curve, "curve");
  }

  get #keys() {
    if (this.#pair) return this.#pair;
    throw codedError(Error, "ERR_CRYPTO_OPERATION_FAILED", "There is no key yet: call generateKeys or setPrivateKey");
  }

  /** @type {(encoding?: string, format?: string) => unknown} */
  generateKeys(encoding, format) {
    this.#pair = op("key.generateOnCurve")(this.#curve);
    return this.getPublicKey(encoding, format);
  }

  /** @type {(key: unknown, encoding?: string) => this} */
  setPrivateKey(key, encoding) {
    this.#pair = op("key.fromScalar")(this.#curve, toBytes(key, "key", encoding));
    return this;
  }

  /** @param {string} [encoding] */
  getPrivateKey(encoding) {
    // Node gives it as a number, without leading zeros.
    const scalar = this.#keys.private;
    return toOutput(scalar.slice(scalar.findIndex(Boolean)), encoding);
  }

  /** @type {(encoding?: string, format?: string) => unknown} */
  getPublicKey(encoding, format = "uncompressed") {
    const point = this.#keys.public.slice();
    if (format === "uncompressed") return toOutput(point, encoding);
    if (format !== "compressed") throw unsupported(`points in the format ${format}`);
    // It is x, after a byte that tells whether y is odd.
    point[0] = 2 + (point[point.length - 1] & 1);
    return toOutput(point.subarray(0, (point.length + 1) / 2), encoding);
  }

  /** @type {(key: unknown, inputEncoding?: string, outputEncoding?: string) => unknown} */
  computeSecret(key, inputEncoding, outputEncoding) {
    return toOutput(agree(this.#curve, this.#keys.private, toBytes(key, "key", inputEncoding)), outputEncoding);
  }
}

module.exports = {
  ECDH,
  createECDH: (/** @type {string} */ curve) => new ECDH(curve),
  diffieHellman,
  privateDecrypt: (/** @type {unknown} */ key, /** @type {unknown} */ data) => crypt(key, data, "private"),
  publicEncrypt: (/** @type {unknown} */ key, /** @type {unknown} */ data) => crypt(key, data, "public"),
};
