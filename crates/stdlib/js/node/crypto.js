// `node:crypto`.

const { op } = require("cellkeep:ops");
const { RSA_CONSTANTS, unavailable } = require("../internal/crypto/common.js");
const { Hash, Hmac, createHash, createHmac, getHashes, hash } = require("../internal/crypto/hash.js");
const { KeyObject, createSecretKey, generateKey, generateKeySync } = require("../internal/crypto/keys.js");
const { crypto: webcrypto } = require("../internal/crypto/web.js");
const { codedError } = require("../internal/errors.js");
const { viewBytes } = require("../web/interface.js");

const equal = op("crypto.equal");

/** @type {(a: unknown, b: unknown) => boolean} */
function timingSafeEqual(a, b) {
  const [first, second] = [viewBytes(a, "buf1"), viewBytes(b, "buf2")];
  if (first.length !== second.length) {
    throw codedError(RangeError, "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH", "Input buffers must have the same byte length");
  }
  return equal(first, second);
}

module.exports = {
  Hash,
  Hmac,
  KeyObject,
  constants: RSA_CONSTANTS,
  createHash,
  createHmac,
  createSecretKey,
  generateKey,
  generateKeySync,
  getFips: () => 0,
  getHashes,
  hash,
  subtle: webcrypto.subtle,
  timingSafeEqual,
  webcrypto,
  ...require("../internal/crypto/cipher.js"),
  ...require("../internal/crypto/derive.js"),
  ...require("../internal/crypto/exchange.js"),
  ...require("../internal/crypto/key-pairs.js").api,
  ...require("../internal/crypto/random.js"),
  ...require("../internal/crypto/signatures.js"),
  ...unavailable(
    "crypto",
    "Certificate DiffieHellman DiffieHellmanGroup X509Certificate checkPrime checkPrimeSync createDiffieHellman " +
      "createDiffieHellmanGroup generatePrime generatePrimeSync getDiffieHellman privateEncrypt publicDecrypt",
    "run openssl with sh, or import npm:node-forge",
  ),
};
