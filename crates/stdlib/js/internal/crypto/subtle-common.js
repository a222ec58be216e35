// The checks that every algorithm of `crypto.subtle` makes.

const { domException } = require("../../web/interface.js");
const { invalidType } = require("../errors.js");
const { CryptoKey } = require("./keys.js");

const HASHES = ["SHA-1", "SHA-256", "SHA-384", "SHA-512"];

const SIGNING = { public: ["verify"], private: ["sign"] };
const AGREEING = { public: [], private: ["deriveKey", "deriveBits"] };
/** @type {Record<string, { public: string[], private: string[] }>} The public-key algorithms, and what their keys may do. */
const PAIR_USAGES = {
  "RSASSA-PKCS1-v1_5": SIGNING,
  "RSA-PSS": SIGNING,
  "RSA-OAEP": { public: ["encrypt", "wrapKey"], private: ["decrypt", "unwrapKey"] },
  ECDSA: SIGNING,
  ECDH: AGREEING,
  Ed25519: SIGNING,
  X25519: AGREEING,
};

/**
 * An algorithm's parameters, with its name as the standard spells it.
 * @param {any} algorithm
 * @param {string[]} names
 */
function normalize(algorithm, names) {
  const given = typeof algorithm === "object" ? algorithm?.name : algorithm;
  const name = names.find((name) => name.toUpperCase() === String(given).toUpperCase());
  if (name) return { ...(typeof algorithm === "object" && algorithm), name };
  throw domException(
    `Unrecognized algorithm name: ${given}. Here, cellkeep has ${names.join(", ")}`,
    "NotSupportedError",
  );
}

/**
 * Gives whatever the work throws the name that the standard has for it.
 * @type {<T>(name: string, work: () => T) => T}
 */
function failing(name, work) {
  try {
    return work();
  } catch (error) {
    throw domException(/** @type {Error} */ (error).message, name);
  }
}

/** @type {(name: string, usages: Iterable<string>, allowed: string[], mayBeEmpty?: boolean) => string[]} */
function checkUsages(name, usages, allowed, mayBeEmpty) {
  const asked = [...new Set(usages)];
  if ((mayBeEmpty || asked.length > 0) && asked.every((usage) => allowed.includes(usage))) return asked;
  throw domException(`The usages of this ${name} key must be among [${allowed.join(", ")}]`, "SyntaxError");
}

/** @type {(key: any, name: string, usage: string) => unknown} */
function useKey(key, name, usage) {
  if (!(key instanceof CryptoKey)) throw invalidType("key", "an instance of CryptoKey", key);
  const { algorithm, usages } = /** @type {any} */ (key);
  if (algorithm.name !== name || !usages.includes(usage)) {
    throw domException("The requested operation is not valid for the provided key", "InvalidAccessError");
  }
  return key;
}

module.exports = { HASHES, PAIR_USAGES, checkUsages, failing, normalize, useKey };
