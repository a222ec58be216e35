// Hashes and HMAC over plain bytes. A half-fed one is only its serialised state, so it is saved with the heap.

const { op } = require("cellkeep:ops");

const [update, finish, keyHmac] = ["hash.update", "hash.finish", "hash.keyHmac"].map((name) => op(name));

/** Ops copy their input. A piece of this size is hashed while its copy is still in the cache. */
const PIECE_BYTES = 64 << 10;

/** @type {{ name: string, blockBytes: number }[]} */
const ALGORITHMS = op("hash.algorithms")();

/** @param {string} name */
const simplify = (name) => name.toLowerCase().replace(/^rsa-|withrsaencryption$|(?<=^sha)2-|[-/]/g, "");
const BY_NAME = new Map(ALGORITHMS.map((algorithm) => [simplify(algorithm.name), algorithm]));

/**
 * Finds a hash by any of OpenSSL's spellings, such as `sha256`, `SHA-256` or `RSA-SHA256`.
 * @param {string} name
 */
const findAlgorithm = (name) => BY_NAME.get(name) ?? BY_NAME.get(simplify(name));

class Digest {
  /**
   * @param {string} algorithm
   * @param {Uint8Array} [state]
   * @param {Uint8Array} [outerState] That of HMAC's second hash.
   */
  constructor(algorithm, state, outerState) {
    this.algorithm = algorithm;
    this.state = state;
    this.outerState = outerState;
  }

  /** @type {(algorithm: string, key: Uint8Array) => Digest} */
  static hmac = (algorithm, key) => new Digest(algorithm, ...keyHmac(algorithm, key));

  /**
   * The state changes only at the end, so a cancelled cell leaves none of its data half fed.
   * @param {Uint8Array} data
   */
  update(data) {
    let { state } = this;
    for (let at = 0; at < data.length; at += PIECE_BYTES) {
      state = update(this.algorithm, state, data.length > PIECE_BYTES ? data.subarray(at, at + PIECE_BYTES) : data);
    }
    this.state = state;
    return this;
  }

  /** @returns {Uint8Array} */
  finish() {
    const digest = finish(this.algorithm, this.state, "");
    return this.outerState ? finish(this.algorithm, this.outerState, digest) : digest;
  }
}

module.exports = { ALGORITHMS, Digest, findAlgorithm };
