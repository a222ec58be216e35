// Making and reading public and private `KeyObject`s.

const { op } = require("cellkeep:ops");
const { isBufferSource } = require("../../web/interface.js");
const { checkInteger, checkType, codedError, invalidType } = require("../errors.js");
const { answerLater, toOutput, unsupported } = require("./common.js");
const { exportPair, importPair, publicHalf, typeOf } = require("./key-formats.js");
const { KeyObject, materialOf, withMaterial, wrongKeyType } = require("./keys.js");

/** @typedef {import("./keys.js").Pair} Pair */

/** The curves of the type `ec`, from OpenSSL's names to those of JWK. */
const CURVES = new Map([
  ["prime256v1", "P-256"],
  ["secp256k1", "secp256k1"],
  ["secp384r1", "P-384"],
  ["secp521r1", "P-521"],
]);
const RSA_EXPONENT = 0x10001;

const getCurves = () => [...CURVES.keys()];

/** @type {(name: string, argument: string) => string} */
function findCurve(name, argument) {
  checkType(name, argument, "string");
  const curve = CURVES.get(name) ?? [...CURVES.values()].find((known) => known === name);
  if (curve) return curve;
  const message = `Invalid EC curve name: ${name}. cellkeep has ${getCurves().join(", ")}`;
  throw codedError(TypeError, "ERR_CRYPTO_INVALID_CURVE", message);
}

/** @type {(pair: Pair) => { modulusLength: number, exponent: Uint8Array }} */
function rsaDetails(pair) {
  const [modulus, exponent] = op("rsa.toNumbers")(publicHalf(pair));
  return { modulusLength: (modulus.length - 1) * 8 + 32 - Math.clz32(modulus[0]), exponent };
}

/**
 * A key in any form that Node takes one. Where a public key is needed, a private one will do.
 * @type {(key: any, type: "public" | "private") => Pair}
 */
function readPair(key, type) {
  const options = typeof key === "string" || isBufferSource(key) || materialOf(key) ? { key } : key;
  if (typeof options !== "object" || options === null)
    throw invalidType("key", "of type string or an instance of Buffer, KeyObject, or CryptoKey", key);
  const pair = materialOf(options.key) ?? importPair(options, type === "private");
  if (pair instanceof Uint8Array || (type === "private" && !pair.private)) throw wrongKeyType(options.key, type);
  return type === "private" ? pair : publicHalf(pair);
}

class AsymmetricKeyObject extends KeyObject {
  get #pair() {
    return /** @type {Pair} */ (materialOf(this));
  }

  get asymmetricKeyType() {
    return typeOf(this.#pair);
  }

  get asymmetricKeyDetails() {
    const { curve } = this.#pair;
    const namedCurve = getCurves().find((name) => CURVES.get(name) === curve);
    if (curve) return namedCurve ? { namedCurve } : {};
    const { modulusLength, exponent } = rsaDetails(this.#pair);
    return { modulusLength, publicExponent: BigInt(`0x${toOutput(exponent, "hex")}`) };
  }

  /** @param {object} options */
  export(options) {
    return exportPair(this.#pair, options);
  }
}

class PublicKeyObject extends AsymmetricKeyObject {}
class PrivateKeyObject extends AsymmetricKeyObject {}

/** @param {Pair} pair */
const toKeyObject = (pair) => withMaterial(pair.private ? new PrivateKeyObject() : new PublicKeyObject(), pair);

/**
 * Checks the arguments, and returns the work of making the key.
 * @type {(type: string, options?: Record<string, any>) => () => Pair}
 */
function generator(type, options) {
  checkType(type, "type", "string");
  if (type === "rsa") {
    checkInteger(options?.modulusLength, "options.modulusLength", 0, 2 ** 32 - 1);
    if ((options?.publicExponent ?? RSA_EXPONENT) !== RSA_EXPONENT)
      throw unsupported(`making RSA keys with an exponent other than ${RSA_EXPONENT}`);
    return () => op("rsa.generate")(options?.modulusLength);
  }
  if (!["ec", "ed25519", "x25519"].includes(type)) throw unsupported(`${type} keys: use rsa, ec, ed25519 or x25519`);
  if (options?.paramEncoding === "explicit") throw unsupported("curves with explicit parameters");
  const curve =
    type === "ec" ? findCurve(options?.namedCurve, "options.namedCurve") : type[0].toUpperCase() + type.slice(1);
  return () => op("key.generateOnCurve")(curve);
}

/** @type {(pair: Pair, options?: Record<string, any>) => { publicKey: unknown, privateKey: unknown }} */
function present(pair, options) {
  /** @type {(pair: Pair, encoding?: object) => unknown} */
  const form = (pair, encoding) => (encoding ? exportPair(pair, encoding) : toKeyObject(pair));
  return {
    publicKey: form(publicHalf(pair), options?.publicKeyEncoding),
    privateKey: form(pair, options?.privateKeyEncoding),
  };
}

/** @type {(type: string, options?: object) => ReturnType<typeof present>} */
const generateKeyPairSync = (type, options) => present(generator(type, options)(), options);

/**
 * @param {string} type
 * @param {any[]} rest `[options, ]callback`
 */
function generateKeyPair(type, ...rest) {
  const [callback, options] = [rest.pop(), rest[0]];
  checkType(callback, "callback", "function");
  const generate = generator(type, options);
  /** @type {(error: unknown, keys?: any) => void} */
  const answer = (error, keys) => (error ? callback(error) : callback(null, keys.publicKey, keys.privateKey));
  answerLater(answer, () => present(generate(), options));
}

Object.defineProperty(generateKeyPair, Symbol.for("nodejs.util.promisify.custom"), {
  value: async (/** @type {string} */ type, /** @type {object=} */ options) => generateKeyPairSync(type, options),
});

module.exports = {
  findCurve,
  generator,
  readPair,
  rsaDetails,
  toKeyObject,
  api: {
    createPrivateKey: (/** @type {unknown} */ key) => toKeyObject(readPair(key, "private")),
    createPublicKey: (/** @type {unknown} */ key) => toKeyObject(readPair(key, "public")),
    generateKeyPair,
    generateKeyPairSync,
    getCurves,
  },
};
