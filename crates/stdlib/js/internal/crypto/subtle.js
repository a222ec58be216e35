// `crypto.subtle`: digests, HMAC, AES-GCM, AES-CBC, PBKDF2 and HKDF.

const { op } = require("cellkeep:ops");
const { invalidType } = require("../errors.js");
const { isBinary, toBytes, toOutput } = require("./common.js");
const { Digest, findAlgorithm } = require("./digest.js");
const { CryptoKey, makeCryptoKey, secretBytes } = require("./keys.js");

const HASHES = ["SHA-1", "SHA-256", "SHA-384", "SHA-512"];
const CIPHERS = ["AES-GCM", "AES-CBC"];
const DERIVERS = ["PBKDF2", "HKDF"];
const KEYED = ["HMAC", ...CIPHERS, ...DERIVERS];

/** @type {(name: string, message: string) => Error} */
const failure = (name, message) => new /** @type {any} */ (globalThis).DOMException(message, name);

/** @type {(data: unknown, name: string) => Uint8Array} */
function binary(data, name) {
  if (!isBinary(data)) throw invalidType(name, "an instance of ArrayBuffer, Buffer, TypedArray, or DataView", data);
  return toBytes(data, name);
}

/**
 * An algorithm's parameters, with its name as the standard spells it.
 * @param {any} algorithm
 * @param {string[]} names
 */
function normalize(algorithm, names) {
  const given = typeof algorithm === "object" ? algorithm?.name : algorithm;
  const name = String(given).toUpperCase();
  if (names.includes(name)) return { ...(typeof algorithm === "object" && algorithm), name };
  throw failure("NotSupportedError", `Unrecognized algorithm name: ${given}. Here, cellkeep has ${names.join(", ")}`);
}

/** @param {unknown} algorithm */
const hashOf = (algorithm) =>
  /** @type {{ name: string, blockBytes: number }} */ (findAlgorithm(normalize(algorithm, HASHES).name));

/** @type {(key: any, name: string, usage: string) => Uint8Array} */
function useKey(key, name, usage) {
  if (!(key instanceof CryptoKey)) throw invalidType("key", "an instance of CryptoKey", key);
  const { algorithm, usages } = /** @type {any} */ (key);
  if (algorithm.name !== name || !usages.includes(usage)) {
    throw failure("InvalidAccessError", "The requested operation is not valid for the provided key");
  }
  return secretBytes(key, "key");
}

/** @type {(bytes: Uint8Array, algorithm: any, extractable: boolean, usages: Iterable<string>) => object} */
function makeKey(bytes, { name, hash }, extractable, usages) {
  const [asked, length] = [[...new Set(usages)], bytes.length * 8];
  const [allowed, algorithm, isValid] =
    name === "HMAC"
      ? [["sign", "verify"], { name, hash: { name: normalize(hash, HASHES).name }, length }, length > 0]
      : CIPHERS.includes(name)
        ? [["encrypt", "decrypt", "wrapKey", "unwrapKey"], { name, length }, [128, 192, 256].includes(length)]
        : [["deriveKey", "deriveBits"], { name }, true];
  if (asked.length === 0 || asked.some((usage) => !allowed.includes(usage))) {
    throw failure("SyntaxError", `The usages of an ${name} key must be among ${allowed.join(", ")}`);
  }
  if (extractable && DERIVERS.includes(name)) throw failure("SyntaxError", `${name} keys are not extractable`);
  if (!isValid) throw failure("DataError", "Invalid key length");
  return makeCryptoKey(bytes, algorithm, Boolean(extractable), asked);
}

/** @param {any} algorithm */
const keyBits = ({ name, length, hash }) => length ?? (name === "HMAC" ? hashOf(hash).blockBytes * 8 : 0);

/** @type {(algorithm: unknown, key: any, data: unknown, usage: string) => Uint8Array} */
function authenticate(algorithm, key, data, usage) {
  const secret = useKey(key, normalize(algorithm, ["HMAC"]).name, usage);
  return Digest.hmac(hashOf(key.algorithm.hash).name, secret).update(binary(data, "data")).finish();
}

/** @type {(algorithm: unknown, key: unknown, data: unknown, usage: "encrypt" | "decrypt") => ArrayBuffer} */
function crypt(algorithm, key, data, usage) {
  const { Buffer } = require("../../node/buffer.js");
  const { Cipheriv, Decipheriv } = require("./cipher.js");
  const { name, iv, additionalData, tagLength = 128 } = normalize(algorithm, CIPHERS);
  const [secret, input, ivBytes] = [useKey(key, name, usage), binary(data, "data"), binary(iv, "algorithm.iv")];
  const [encrypts, hasTag, authTagLength] = [usage === "encrypt", name === "AES-GCM", tagLength / 8];
  try {
    const cipherName = name.replace("-", `-${secret.length * 8}-`);
    const cipher = new (encrypts ? Cipheriv : Decipheriv)(cipherName, secret, ivBytes, { authTagLength });
    if (hasTag && additionalData) cipher.setAAD(binary(additionalData, "algorithm.additionalData"));
    if (hasTag && !encrypts) cipher.setAuthTag(input.subarray(-authTagLength));
    const pieces = [cipher.update(hasTag && !encrypts ? input.subarray(0, -authTagLength) : input), cipher.final()];
    if (hasTag && encrypts) pieces.push(cipher.getAuthTag());
    return new Uint8Array(Buffer.concat(pieces)).buffer;
  } catch (error) {
    throw failure("OperationError", /** @type {Error} */ (error).message);
  }
}

/** @type {(algorithm: unknown, key: unknown, bits: number, usage: string) => Uint8Array} */
function derive(algorithm, key, bits, usage) {
  const { pbkdf2Sync, hkdfSync } = /** @type {any} */ (require("./derive.js"));
  const { name, hash, salt, info, iterations } = normalize(algorithm, DERIVERS);
  const [secret, digest, saltBytes] = [useKey(key, name, usage), hashOf(hash).name, binary(salt, "algorithm.salt")];
  if (typeof bits !== "number" || bits % 8 !== 0) throw failure("OperationError", "length must be a multiple of 8");
  return new Uint8Array(
    name === "PBKDF2"
      ? pbkdf2Sync(secret, saltBytes, iterations, bits / 8, digest)
      : hkdfSync(digest, secret, saltBytes, binary(info, "algorithm.info"), bits / 8),
  );
}

/** @param {string} format */
const unknownFormat = (format) =>
  failure("NotSupportedError", `cellkeep has the key formats raw and jwk, and not ${format}`);

class SubtleCrypto {
  /** @type {(algorithm: unknown, data: unknown) => Promise<ArrayBufferLike>} */
  async digest(algorithm, data) {
    return new Digest(hashOf(algorithm).name).update(binary(data, "data")).finish().buffer;
  }

  /** @type {(algorithm: unknown, key: unknown, data: unknown) => Promise<ArrayBufferLike>} */
  async sign(algorithm, key, data) {
    return authenticate(algorithm, key, data, "sign").buffer;
  }

  /** @type {(algorithm: unknown, key: unknown, signature: unknown, data: unknown) => Promise<boolean>} */
  async verify(algorithm, key, signature, data) {
    return op("crypto.equal")(authenticate(algorithm, key, data, "verify"), binary(signature, "signature"));
  }

  /** @type {(algorithm: unknown, key: unknown, data: unknown) => Promise<ArrayBuffer>} */
  async encrypt(algorithm, key, data) {
    return crypt(algorithm, key, data, "encrypt");
  }

  /** @type {(algorithm: unknown, key: unknown, data: unknown) => Promise<ArrayBuffer>} */
  async decrypt(algorithm, key, data) {
    return crypt(algorithm, key, data, "decrypt");
  }

  /** @type {(algorithm: unknown, key: unknown, bits: number) => Promise<ArrayBufferLike>} */
  async deriveBits(algorithm, key, bits) {
    return derive(algorithm, key, bits, "deriveBits").buffer;
  }

  /** @type {(algorithm: unknown, key: unknown, type: unknown, extractable: boolean, usages: string[]) => Promise<object>} */
  async deriveKey(algorithm, key, type, extractable, usages) {
    const derived = normalize(type, KEYED);
    return makeKey(derive(algorithm, key, keyBits(derived), "deriveKey"), derived, extractable, usages);
  }

  /** @type {(algorithm: unknown, extractable: boolean, usages: string[]) => Promise<object>} */
  async generateKey(algorithm, extractable, usages) {
    const type = normalize(algorithm, ["HMAC", ...CIPHERS]);
    return makeKey(require("./random.js").randomBytes(keyBits(type) / 8), type, extractable, usages);
  }

  /** @type {(format: string, data: any, algorithm: unknown, extractable: boolean, usages: string[]) => Promise<object>} */
  async importKey(format, data, algorithm, extractable, usages) {
    const type = normalize(algorithm, KEYED);
    if (format === "raw") return makeKey(binary(data, "keyData"), type, extractable, usages);
    if (format !== "jwk") throw unknownFormat(format);
    if (data?.kty !== "oct" || typeof data.k !== "string")
      throw failure("DataError", "Invalid JWK: it is not a secret key");
    if (data.ext === false && extractable) throw failure("DataError", "Invalid JWK: it is not extractable");
    return makeKey(toBytes(data.k, "k", "base64url"), type, extractable, usages);
  }

  /** @type {(format: string, key: any) => Promise<object>} */
  async exportKey(format, key) {
    if (!key?.extractable) throw failure("InvalidAccessError", "key is not extractable");
    const [bytes, { name, hash, length }] = [secretBytes(key, "key").slice(), key.algorithm];
    if (format === "raw") return bytes.buffer;
    if (format !== "jwk") throw unknownFormat(format);
    const alg = hash ? hash.name.replace("SHA-", "HS") : name.replace("AES-", `A${length}`);
    return { key_ops: [...key.usages], ext: true, alg, kty: "oct", k: toOutput(bytes, "base64url") };
  }

  async wrapKey() {
    throw failure("NotSupportedError", "wrapKey is not available in cellkeep: use exportKey and encrypt");
  }

  async unwrapKey() {
    throw failure("NotSupportedError", "unwrapKey is not available in cellkeep: use decrypt and importKey");
  }
}

module.exports = { SubtleCrypto, subtle: new SubtleCrypto() };
