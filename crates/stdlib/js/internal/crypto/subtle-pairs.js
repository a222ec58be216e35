// The public-key algorithms of `crypto.subtle`, on those of `node:crypto`.

const { op } = require("cellkeep:ops");
const { domException, viewBytes } = require("../../web/interface.js");
const { RSA_CONSTANTS, toOutput } = require("./common.js");
const { diffieHellman, privateDecrypt, publicEncrypt } = require("./exchange.js");
const { checkHalves, exportPair, importPair, publicHalf, toJwk } = require("./key-formats.js");
const { generator, rsaDetails } = require("./key-pairs.js");
const { makeCryptoKey, materialOf } = require("./keys.js");
const signatures = require("./signatures.js");
const { HASHES, PAIR_USAGES, checkUsages, failing, normalize, useKey } = require("./subtle-common.js");

/** @typedef {import("./keys.js").Pair} Pair */

/**
 * The curve that an algorithm asks for, if it is not RSA.
 * @type {(algorithm: any) => string | undefined}
 */
function curveOf({ name, namedCurve }) {
  if (!name.startsWith("EC")) return name.startsWith("RSA") ? undefined : name;
  if (["P-256", "P-384", "P-521"].includes(namedCurve)) return namedCurve;
  throw domException(`Unrecognized namedCurve: ${namedCurve}`, "NotSupportedError");
}

/** @type {(pair: Pair, algorithm: any, extractable: boolean, usages: Iterable<string>) => object} */
function makeKey(pair, algorithm, extractable, usages) {
  const { name } = algorithm;
  if ((pair.curve ?? undefined) !== curveOf(algorithm))
    throw domException(`Invalid key type: ${pair.curve ?? "RSA"}`, "DataError");
  const asked = checkUsages(name, usages, PAIR_USAGES[name][pair.private ? "private" : "public"], !pair.private);
  if (pair.curve) {
    return makeCryptoKey(pair, name === pair.curve ? { name } : { name, namedCurve: pair.curve }, extractable, asked);
  }
  const { modulusLength, exponent: publicExponent } = rsaDetails(pair);
  const hash = { name: normalize(algorithm.hash, HASHES).name };
  return makeCryptoKey(pair, { name, modulusLength, publicExponent, hash }, extractable, asked);
}

/** @type {(algorithm: any, extractable: boolean, usages: Iterable<string>) => object} */
function generateKey(algorithm, extractable, usages) {
  const { name, modulusLength, publicExponent } = algorithm;
  const [allowed, namedCurve] = [PAIR_USAGES[name], curveOf(algorithm)];
  const asked = checkUsages(name, usages, [...allowed.public, ...allowed.private]);
  const type = name.startsWith("EC") ? "ec" : namedCurve ? name.toLowerCase() : "rsa";
  const exponent = namedCurve ? undefined : Number(`0x${toOutput(viewBytes(publicExponent, "publicExponent"), "hex")}`);
  const pair = failing("OperationError", () =>
    generator(type, { modulusLength, publicExponent: exponent, namedCurve })(),
  );
  /** @param {string[]} usages */
  const among = (usages) => asked.filter((usage) => usages.includes(usage));
  return {
    publicKey: makeKey(publicHalf(pair), algorithm, true, among(allowed.public)),
    privateKey: makeKey(pair, algorithm, extractable, among(allowed.private)),
  };
}

/** @type {(format: string, data: any, algorithm: any, extractable: boolean, usages: Iterable<string>) => object} */
function importKey(format, data, algorithm, extractable, usages) {
  const curve = curveOf(algorithm);
  if (!["jwk", "spki", "pkcs8", curve && "raw"].includes(format))
    throw domException(`Unable to import an ${algorithm.name} key in the format ${format}`, "NotSupportedError");
  const key = format === "jwk" ? data : viewBytes(data, "keyData");
  const pair = failing("DataError", () => {
    if (format === "jwk") return checkHalves(key, importPair({ key, format }, key?.d !== undefined));
    return format === "raw" ? op("key.fromPoint")(curve, key) : importPair({ key, format: "der", type: format }, false);
  });
  return makeKey(pair, algorithm, extractable, usages);
}

/** @type {(format: string, key: any) => object} */
function exportKey(format, key) {
  const [pair, { name }] = [/** @type {Pair} */ (materialOf(key)), key.algorithm];
  if (format === "jwk") return toJwk(pair);
  if (!(pair.private ? ["pkcs8"] : ["spki", pair.curve && "raw"]).includes(format))
    throw domException(`Unable to export an ${name} ${key.type} key in the format ${format}`, "NotSupportedError");
  return new Uint8Array(format === "raw" ? pair.public : exportPair(pair, { format: "der", type: format })).buffer;
}

/**
 * The hash and the key, as `sign` and `verify` of `node:crypto` take them.
 * @type {(algorithm: any, key: any, usage: string) => [string | undefined, object]}
 */
function signing({ name, hash, saltLength }, key, usage) {
  useKey(key, name, usage);
  if (name === "ECDSA") return [normalize(hash, HASHES).name, { key, dsaEncoding: "ieee-p1363" }];
  if (name !== "RSA-PSS") return [key.algorithm.hash?.name, key];
  if (!(saltLength >= 0)) throw new TypeError("RSA-PSS needs a saltLength");
  return [key.algorithm.hash.name, { key, padding: RSA_CONSTANTS.RSA_PKCS1_PSS_PADDING, saltLength }];
}

/** @type {(work: () => Uint8Array) => ArrayBuffer} */
const operate = (work) => new Uint8Array(failing("OperationError", work)).buffer;

/** @type {(algorithm: any, key: unknown, data: Uint8Array) => ArrayBuffer} */
function sign(algorithm, key, data) {
  const [hash, options] = signing(algorithm, key, "sign");
  return operate(() => signatures.sign(hash, data, options));
}

/** @type {(algorithm: any, key: unknown, signature: Uint8Array, data: Uint8Array) => boolean} */
function verify(algorithm, key, signature, data) {
  const [hash, options] = signing(algorithm, key, "verify");
  return failing("OperationError", () => signatures.verify(hash, data, options, signature));
}

/** @type {(algorithm: any, key: any, data: Uint8Array, encrypts: boolean) => ArrayBuffer} */
function crypt({ label }, key, data, encrypts) {
  const options = { key, oaepHash: key.algorithm.hash.name, oaepLabel: label && viewBytes(label, "algorithm.label") };
  return operate(() => (encrypts ? publicEncrypt : privateDecrypt)(options, data));
}

/** @type {(algorithm: any, privateKey: unknown, bits?: number | null) => Uint8Array} */
function derive({ name, public: publicKey }, privateKey, bits) {
  if (publicKey?.type !== "public" || publicKey.algorithm?.name !== name)
    throw domException(`algorithm.public must be a public ${name} key`, "InvalidAccessError");
  const secret = new Uint8Array(operate(() => diffieHellman({ privateKey, publicKey })));
  bits ??= secret.length * 8;
  if (bits > secret.length * 8) throw domException("derived bit length is too small", "OperationError");
  if (bits % 8) secret[bits >> 3] &= 0xff00 >> (bits % 8);
  return secret.slice(0, Math.ceil(bits / 8));
}

module.exports = { crypt, derive, exportKey, generateKey, importKey, sign, verify };
