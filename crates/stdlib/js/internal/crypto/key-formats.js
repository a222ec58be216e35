// Public and private keys in PEM, DER and JWK.

const { op } = require("cellkeep:ops");
const { checkType, codedError, invalidValue } = require("../errors.js");
const { cipherName, toBytes, toOutput, unsupported } = require("./common.js");

const [decode, encode, encrypt, random] = ["key.decode", "key.encode", "key.encrypt", "crypto.random"].map((name) =>
  op(name),
);

/** @typedef {import("./keys.js").Pair} Pair */

/** The structure under each label of PEM. Public keys come first, since they are preferred where either will do. */
const STRUCTURES = new Map([
  ["PUBLIC KEY", "spki"],
  ["RSA PUBLIC KEY", "pkcs1"],
  ["CERTIFICATE", "certificate"],
  ["PRIVATE KEY", "pkcs8"],
  ["ENCRYPTED PRIVATE KEY", "pkcs8"],
  ["RSA PRIVATE KEY", "pkcs1"],
  ["EC PRIVATE KEY", "sec1"],
]);
const RSA_NUMBERS = ["n", "e", "d", "p", "q", "dp", "dq", "qi"];

/** @param {Pair} pair */
const typeOf = ({ curve }) => (!curve ? "rsa" : curve.endsWith("25519") ? curve.toLowerCase() : "ec");

/** @type {(pair: Pair) => Pair} */
const publicHalf = (pair) => ({ curve: pair.curve, public: pair.public });

/** @param {string} reason */
const invalidKey = (reason) => codedError(Error, "ERR_OSSL_UNSUPPORTED", `Invalid key: ${reason}`);

/** @type {(text: string, isPrivate: boolean, passphrase?: Uint8Array) => Pair} */
function fromPem(text, isPrivate, passphrase) {
  for (const [label, structure] of STRUCTURES) {
    if (isPrivate && !label.includes("PRIVATE")) continue;
    const body = new RegExp(`-----BEGIN ${label}-----([^-]*)-----END`).exec(text)?.[1];
    if (body) return decode(structure, toBytes(body, "key", "base64"), passphrase);
  }
  if (text.includes("Proc-Type:")) throw unsupported("PEM's own encryption: convert the key with openssl pkcs8 -topk8");
  throw invalidKey(`there is no ${isPrivate ? "private key" : "key or certificate"} in PEM`);
}

/** @type {(jwk: any, name: string) => Uint8Array} */
function member(jwk, name) {
  checkType(jwk[name], `key.${name}`, "string");
  return toBytes(jwk[name], name, "base64url");
}

/** @param {string} reason */
const invalidJwk = (reason) => codedError(TypeError, "ERR_CRYPTO_INVALID_JWK", `Invalid JWK: ${reason}`);

/** @type {(jwk: any) => Pair} */
function publicOfJwk(jwk) {
  if (jwk.kty === "RSA") return op("rsa.fromNumbers")([member(jwk, "n"), member(jwk, "e")]);
  if (jwk.kty === "OKP") return op("key.fromPoint")(jwk.crv, member(jwk, "x"));
  const pair = op("key.fromCoordinates")(jwk.crv, member(jwk, "x"), member(jwk, "y"));
  if (!pair) throw invalidJwk(`it is not a point of ${jwk.crv}`);
  return pair;
}

/**
 * The public half is derived from `d`. This refuses a JWK that states another.
 * @type {(jwk: any, pair: Pair) => Pair}
 */
function checkHalves(jwk, pair) {
  if (op("crypto.equal")(pair.public, publicOfJwk(jwk).public)) return pair;
  throw invalidJwk("its public key does not belong to its private key");
}

/** @type {(jwk: any, isPrivate: boolean) => Pair} */
function fromJwk(jwk, isPrivate) {
  checkType(jwk, "key.key", "object");
  const { kty, crv } = jwk;
  if (!["RSA", "EC", "OKP"].includes(kty)) throw invalidValue("key.kty", kty, "must be one of: 'RSA', 'EC', 'OKP'");
  if (kty !== "RSA" && (kty === "OKP") !== /^(Ed|X)\d/.test(crv))
    throw invalidValue("key.crv", crv, `is not a curve for the type ${kty}`);
  if (!isPrivate) return publicOfJwk(jwk);
  if (kty === "RSA") return op("rsa.fromNumbers")(RSA_NUMBERS.map((name) => member(jwk, name)));
  const pair = op("key.fromScalar")(crv, member(jwk, "d"));
  if (kty === "EC") return checkHalves(jwk, pair);
  // Node takes any text here, and programs that have only a seed rely on that.
  checkType(jwk.x, "key.x", "string");
  return pair;
}

/**
 * Reads a key that must be private, or else one that may be either.
 * @type {(options: Record<string, any>, isPrivate: boolean) => Pair}
 */
function importPair({ key, format = "pem", type, encoding, passphrase }, isPrivate) {
  if (format === "jwk") return fromJwk(key, isPrivate);
  const bytes = toBytes(key, "key", encoding);
  const secret = passphrase === undefined ? undefined : toBytes(passphrase, "key.passphrase", encoding);
  if (format === "pem") return fromPem(String(toOutput(bytes, "latin1")), isPrivate, secret);
  if (format !== "der") throw invalidValue("options.format", format);
  if (!["spki", "pkcs1", "pkcs8", "sec1"].includes(type)) throw invalidValue("options.type", type);
  const pair = decode(type, bytes, secret);
  if (isPrivate && !pair.private) throw invalidKey("it is not a private key");
  return pair;
}

/** @type {(pair: Pair) => Record<string, string>} */
function toJwk(pair) {
  /** @param {Uint8Array} bytes */
  const text = (bytes) => String(toOutput(bytes, "base64url"));
  const { curve: crv, public: point } = pair;
  if (!crv) {
    /** @type {Uint8Array[]} */
    const numbers = op("rsa.toNumbers")(pair);
    return { kty: "RSA", ...Object.fromEntries(numbers.map((number, index) => [RSA_NUMBERS[index], text(number)])) };
  }
  const secret = pair.private && { d: text(pair.private) };
  if (typeOf(pair) !== "ec") return { crv, ...secret, x: text(point), kty: "OKP" };
  const middle = (point.length + 1) / 2;
  return { kty: "EC", x: text(point.subarray(1, middle)), y: text(point.subarray(middle)), crv, ...secret };
}

/** @type {(pair: Pair, options: Record<string, any>) => any} */
function exportPair(pair, options) {
  checkType(options, "options", "object");
  const { format, type, cipher, passphrase, encoding } = options;
  const encrypts = Boolean(pair.private) && (cipher ?? passphrase ?? undefined) !== undefined;
  /** @param {string} reason */
  const incompatible = (reason) =>
    codedError(Error, "ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS", `The selected key encoding ${type ?? format} ${reason}.`);
  if (format === "jwk" && encrypts) throw incompatible("does not support encryption");
  if (format === "jwk") return toJwk(pair);
  if (format !== "pem" && format !== "der") throw invalidValue("options.format", format);
  if (!(pair.private ? ["pkcs8", "pkcs1", "sec1"] : ["spki", "pkcs1"]).includes(type))
    throw invalidValue("options.type", type);
  const family = type === "pkcs1" ? "RSA" : type === "sec1" ? "EC" : undefined;
  if (family && family.toLowerCase() !== typeOf(pair)) throw incompatible(`can only be used for ${family} keys`);

  let der = encode(type, pair);
  if (encrypts) {
    if (family) throw unsupported(`encrypting a key of the type ${type}: use pkcs8`);
    if (typeof cipher !== "string") throw invalidValue("options.cipher", cipher);
    const secret = toBytes(passphrase, "options.passphrase", encoding);
    der = encrypt(der, cipherName(cipher), secret, random(16), random(16));
  }
  if (format === "der") return toOutput(der);
  const label = [encrypts ? "ENCRYPTED" : family, pair.private ? "PRIVATE KEY" : "PUBLIC KEY"].join(" ").trim();
  const lines = String(toOutput(der, "base64")).replace(/.{1,64}/g, "$&\n");
  return `-----BEGIN ${label}-----\n${lines}-----END ${label}-----\n`;
}

module.exports = { checkHalves, exportPair, importPair, publicHalf, toJwk, typeOf };
