// `crypto.subtle`: digests and the algorithms with secret keys. The others load when they are first used.

const { op } = require("cellkeep:ops");
const { domException, viewBytes } = require("../../web/interface.js");
const { toBytes, toOutput } = require("./common.js");
const { Digest, findAlgorithm } = require("./digest.js");
const { makeCryptoKey, secretBytes } = require("./keys.js");
const { HASHES, PAIR_USAGES, checkUsages, failing, normalize, useKey } = require("./subtle-common.js");

const CIPHERS = ["AES-GCM", "AES-CBC"];
const DERIVERS = ["PBKDF2", "HKDF"];
const KEYED = ["HMAC", ...CIPHERS, ...DERIVERS];
const PAIRED = Object.keys(PAIR_USAGES);
const SIGNERS = ["HMAC", ...PAIRED.filter((name) => PAIR_USAGES[name].private.includes("sign"))];

/** @type {Record<string, string>} What comes before the size of the hash, in the `alg` of a JWK. */
const JWK_PREFIXES = { HMAC: "HS", "RSASSA-PKCS1-v1_5": "RS", "RSA-PSS": "PS", "RSA-OAEP": "RSA-OAEP-" };

const pairs = () => require("./subtle-pairs.js");

/** @param {unknown} algorithm */
const hashOf = (algorithm) =>
  /** @type {{ name: string, blockBytes: number }} */ (findAlgorithm(normalize(algorithm, HASHES).name));

/** @type {(key: unknown, name: string, usage: string) => Uint8Array} */
const useSecret = (key, name, usage) => secretBytes(useKey(key, name, usage), "key");

/**
 * How a secret key of that many bits shows its algorithm, what it may do, and whether it can have that length.
 * @type {(algorithm: any, length: number) => { shown: object, allowed: string[], fits: boolean }}
 */
function rulesFor({ name, hash, length: stated }, length) {
  if (DERIVERS.includes(name)) return { shown: { name }, allowed: ["deriveKey", "deriveBits"], fits: true };
  if (CIPHERS.includes(name)) {
    const allowed = ["encrypt", "decrypt", "wrapKey", "unwrapKey"];
    return { shown: { name, length }, allowed, fits: [128, 192, 256].includes(length) };
  }
  const shown = { name, hash: { name: normalize(hash, HASHES).name }, length };
  return { shown, allowed: ["sign", "verify"], fits: length > 0 && (stated ?? length) >> 3 === length >> 3 };
}

/** @type {(bytes: Uint8Array, algorithm: any, extractable: boolean, usages: Iterable<string>) => object} */
function makeKey(bytes, algorithm, extractable, usages) {
  const [{ name }, { shown, allowed, fits }] = [algorithm, rulesFor(algorithm, bytes.length * 8)];
  const asked = checkUsages(name, usages, allowed);
  if (extractable && DERIVERS.includes(name)) throw domException(`${name} keys are not extractable`, "SyntaxError");
  if (!fits) throw domException("Invalid key length", "DataError");
  return makeCryptoKey(new Uint8Array(bytes), shown, extractable, asked);
}

/** @param {any} algorithm */
const keyBits = ({ name, length, hash }) => length ?? (name === "HMAC" ? hashOf(hash).blockBytes * 8 : undefined);

/** @type {(key: any, data: Uint8Array, usage: string) => Uint8Array} */
function authenticate(key, data, usage) {
  const secret = useSecret(key, "HMAC", usage);
  return Digest.hmac(hashOf(key.algorithm.hash).name, secret).update(data).finish();
}

/** @type {(algorithm: unknown, key: unknown, data: unknown, usage: string) => ArrayBuffer} */
function crypt(algorithm, key, data, usage) {
  const { Buffer } = require("../../node/buffer.js");
  const { Cipheriv, Decipheriv } = require("./cipher.js");
  const type = normalize(algorithm, [...CIPHERS, "RSA-OAEP"]);
  const { name, iv, additionalData, tagLength = 128 } = type;
  const [input, encrypts] = [viewBytes(data, "data"), usage === "encrypt" || usage === "wrapKey"];
  if (PAIRED.includes(name)) return pairs().crypt(type, useKey(key, name, usage), input, encrypts);
  const [secret, ivBytes] = [useSecret(key, name, usage), viewBytes(iv, "algorithm.iv")];
  const [hasTag, authTagLength] = [name === "AES-GCM", tagLength / 8];
  return failing("OperationError", () => {
    const cipherName = name.replace("-", `-${secret.length * 8}-`);
    const cipher = new (encrypts ? Cipheriv : Decipheriv)(cipherName, secret, ivBytes, { authTagLength });
    if (hasTag && additionalData) cipher.setAAD(viewBytes(additionalData, "algorithm.additionalData"));
    if (hasTag && !encrypts) cipher.setAuthTag(input.subarray(-authTagLength));
    const pieces = [cipher.update(hasTag && !encrypts ? input.subarray(0, -authTagLength) : input), cipher.final()];
    if (hasTag && encrypts) pieces.push(cipher.getAuthTag());
    return new Uint8Array(Buffer.concat(pieces)).buffer;
  });
}

/** @type {(algorithm: unknown, key: unknown, bits: number, usage: string) => Uint8Array} */
function derive(algorithm, key, bits, usage) {
  const { pbkdf2Sync, hkdfSync } = /** @type {any} */ (require("./derive.js"));
  const type = normalize(algorithm, [...DERIVERS, "ECDH", "X25519"]);
  const { name, hash, salt, info, iterations } = type;
  if (PAIRED.includes(name)) return pairs().derive(type, useKey(key, name, usage), bits);
  const [secret, digest, saltBytes] = [
    useSecret(key, name, usage),
    hashOf(hash).name,
    viewBytes(salt, "algorithm.salt"),
  ];
  if (typeof bits !== "number" || bits % 8 !== 0)
    throw domException("length must be a multiple of 8", "OperationError");
  return new Uint8Array(
    name === "PBKDF2"
      ? pbkdf2Sync(secret, saltBytes, iterations, bits / 8, digest)
      : hkdfSync(digest, secret, saltBytes, viewBytes(info, "algorithm.info"), bits / 8),
  );
}

/**
 * What a JWK calls an algorithm, where it has one name for it.
 * @type {(algorithm: any) => string | undefined}
 */
function jwkAlgorithm({ name, hash, length }) {
  if (CIPHERS.includes(name)) return name.replace("AES-", `A${length}`);
  if (!hash) return name === "Ed25519" ? name : undefined;
  return hash.name.replace("SHA-", JWK_PREFIXES[name]).replace(/-1$/, "");
}

/**
 * A JWK may limit what its key is used for.
 * @type {(jwk: any, key: any) => void}
 */
function checkJwk({ alg, ext, key_ops, use }, { algorithm, extractable, usages }) {
  const expected = jwkAlgorithm(algorithm);
  const conflicts = {
    alg: alg && expected && expected !== (alg === "EdDSA" ? "Ed25519" : alg),
    ext: ext === false && extractable,
    key_ops: key_ops && usages.some((/** @type {string} */ usage) => !key_ops.includes(usage)),
    use: use && usages.length > 0 && use !== (SIGNERS.includes(algorithm.name) ? "sig" : "enc"),
  };
  const [member] = Object.entries(conflicts).find(([, conflicts]) => conflicts) ?? [];
  if (member) throw domException(`Invalid JWK: its "${member}" does not allow that use`, "DataError");
}

/** @type {(format: string, data: any) => Uint8Array} */
function readSecret(format, data) {
  if (format === "raw") return viewBytes(data, "keyData");
  if (format !== "jwk") throw unknownFormat(format);
  if (data?.kty === "oct" && typeof data.k === "string") return toBytes(data.k, "k", "base64url");
  throw domException("Invalid JWK: it is not a secret key", "DataError");
}

/** @type {(format: string, key: unknown) => object} */
function exportSecret(format, key) {
  const bytes = secretBytes(key, "key").slice();
  if (format === "raw") return bytes.buffer;
  if (format === "jwk") return { kty: "oct", k: toOutput(bytes, "base64url") };
  throw unknownFormat(format);
}

/** @param {string} format */
const unknownFormat = (format) =>
  domException(`A secret key has the formats raw and jwk, and not ${format}`, "NotSupportedError");

class SubtleCrypto {
  /** @type {(algorithm: unknown, data: unknown) => Promise<ArrayBufferLike>} */
  async digest(algorithm, data) {
    return new Digest(hashOf(algorithm).name).update(viewBytes(data, "data")).finish().buffer;
  }

  /** @type {(algorithm: unknown, key: unknown, data: unknown) => Promise<ArrayBufferLike>} */
  async sign(algorithm, key, data) {
    const [type, bytes] = [normalize(algorithm, SIGNERS), viewBytes(data, "data")];
    return type.name === "HMAC" ? authenticate(key, bytes, "sign").buffer : pairs().sign(type, key, bytes);
  }

  /** @type {(algorithm: unknown, key: unknown, signature: unknown, data: unknown) => Promise<boolean>} */
  async verify(algorithm, key, signature, data) {
    const [type, given, bytes] = [
      normalize(algorithm, SIGNERS),
      viewBytes(signature, "signature"),
      viewBytes(data, "data"),
    ];
    if (type.name !== "HMAC") return pairs().verify(type, key, given, bytes);
    return op("crypto.equal")(authenticate(key, bytes, "verify"), given);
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
    const type = normalize(algorithm, ["HMAC", ...CIPHERS, ...PAIRED]);
    if (PAIRED.includes(type.name)) return pairs().generateKey(type, extractable, usages);
    return makeKey(require("./random.js").randomBytes((keyBits(type) ?? 0) / 8), type, extractable, usages);
  }

  /** @type {(format: string, data: any, algorithm: unknown, extractable: boolean, usages: string[]) => Promise<object>} */
  async importKey(format, data, algorithm, extractable, usages) {
    const type = normalize(algorithm, [...KEYED, ...PAIRED]);
    const key = PAIRED.includes(type.name)
      ? pairs().importKey(format, data, type, extractable, usages)
      : makeKey(readSecret(format, data), type, extractable, usages);
    if (format === "jwk") checkJwk(data, key);
    return key;
  }

  /** @type {(format: string, key: any) => Promise<object>} */
  async exportKey(format, key) {
    if (!key?.extractable) throw domException("key is not extractable", "InvalidAccessError");
    const exported = key.type === "secret" ? exportSecret(format, key) : pairs().exportKey(format, key);
    const alg = jwkAlgorithm(key.algorithm);
    return format === "jwk" ? { key_ops: [...key.usages], ext: true, ...(alg && { alg }), ...exported } : exported;
  }

  /** @type {(format: string, key: unknown, wrappingKey: unknown, algorithm: unknown) => Promise<ArrayBuffer>} */
  async wrapKey(format, key, wrappingKey, algorithm) {
    const exported = await this.exportKey(format, key);
    return crypt(
      algorithm,
      wrappingKey,
      format === "jwk" ? toBytes(JSON.stringify(exported), "key") : exported,
      "wrapKey",
    );
  }

  /** @type {(format: string, data: unknown, key: unknown, algorithm: unknown, ...rest: [unknown, boolean, string[]]) => Promise<object>} */
  async unwrapKey(format, data, key, algorithm, ...rest) {
    const bytes = new Uint8Array(crypt(algorithm, key, data, "unwrapKey"));
    const parse = () => JSON.parse(String(toOutput(bytes)));
    return this.importKey(format, format === "jwk" ? failing("DataError", parse) : bytes, ...rest);
  }
}

module.exports = { SubtleCrypto, subtle: new SubtleCrypto() };
