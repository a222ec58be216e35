// AES's modes, fed piece by piece. What lies between two pieces is kept here, so it is saved with the heap.

const { op } = require("cellkeep:ops");
const { Buffer } = require("../../node/buffer.js");
const { codedError } = require("../errors.js");

const [blocks, count, ghash, equal] = ["aes.blocks", "aes.count", "aes.ghash", "crypto.equal"].map((name) => op(name));

const BLOCK = 16;
const EMPTY = new Uint8Array(0);

/**
 * Joins what was held back to new data, and cuts off what must be held back now.
 * @param {Uint8Array} held
 * @param {Uint8Array} data
 * @param {boolean} [keepsLastBlock]
 * @returns {[whole: Uint8Array, rest: Uint8Array]}
 */
function wholeBlocks(held, data, keepsLastBlock) {
  const all = held.length ? Buffer.concat([held, data]) : data;
  const end = Math.max(0, all.length - (all.length % BLOCK || (keepsLastBlock ? BLOCK : 0)));
  return [all.subarray(0, end), new Uint8Array(all.subarray(end))];
}

/** CBC, or ECB when there is no IV. */
class BlockMode {
  pads = true;
  /** @type {Uint8Array} */
  #held = EMPTY;
  #key;
  #chain;
  #encrypts;

  /**
   * @param {Uint8Array} key
   * @param {Uint8Array} iv
   * @param {boolean} encrypts
   */
  constructor(key, iv, encrypts) {
    this.#key = key;
    this.#chain = iv.length ? iv : undefined;
    this.#encrypts = encrypts;
  }

  /** @type {(input: Uint8Array) => Uint8Array} */
  #transform(input) {
    const output = blocks(this.#key, this.#chain, this.#encrypts, input);
    if (this.#chain && input.length) this.#chain = new Uint8Array((this.#encrypts ? output : input).subarray(-BLOCK));
    return output;
  }

  /** @param {Uint8Array} data */
  update(data) {
    const [whole, rest] = wholeBlocks(this.#held, data, this.pads && !this.#encrypts);
    const output = this.#transform(whole);
    this.#held = rest;
    return output;
  }

  finish() {
    const held = this.#held;
    if (this.pads && this.#encrypts) {
      const last = new Uint8Array(BLOCK).fill(BLOCK - held.length);
      last.set(held);
      return this.#transform(last);
    }
    if (this.pads ? held.length !== BLOCK : held.length % BLOCK) {
      throw codedError(Error, "ERR_OSSL_WRONG_FINAL_BLOCK_LENGTH", "wrong final block length");
    }
    const last = this.#transform(held);
    if (!this.pads) return last;
    const padding = last[BLOCK - 1];
    if (padding > BLOCK || !equal(last.subarray(-padding), new Uint8Array(padding).fill(padding))) {
      throw codedError(Error, "ERR_OSSL_BAD_DECRYPT", "bad decrypt");
    }
    return last.slice(0, -padding);
  }
}

class CounterMode {
  #offset = 0;
  #key;
  #counter;

  /**
   * @param {Uint8Array} key
   * @param {Uint8Array} counter
   */
  constructor(key, counter) {
    this.#key = key;
    this.#counter = counter;
  }

  /** @type {(data: Uint8Array) => Uint8Array} */
  update(data) {
    const output = count(this.#key, this.#counter, false, this.#offset, data);
    this.#offset += data.length;
    return output;
  }

  finish() {
    return EMPTY;
  }
}

/** GHASH over two runs of bytes, each padded to whole blocks, and then their lengths (NIST SP 800-38D). */
class Authenticator {
  lengths = [0, 0];
  #sum = new Uint8Array(BLOCK);
  /** @type {Uint8Array} */
  #held = EMPTY;
  #key;

  /** @param {Uint8Array} cipherKey */
  constructor(cipherKey) {
    this.#key = blocks(cipherKey, undefined, true, new Uint8Array(BLOCK));
  }

  #pad() {
    this.#sum = ghash(this.#key, this.#sum, this.#held);
    this.#held = EMPTY;
  }

  /** @type {(run: 0 | 1, data: Uint8Array) => this} */
  add(run, data) {
    if (run === 1 && this.lengths[1] === 0) this.#pad();
    const [whole, rest] = wholeBlocks(this.#held, data);
    this.#sum = ghash(this.#key, this.#sum, whole);
    this.#held = rest;
    this.lengths[run] += data.length;
    return this;
  }

  /** @returns {Uint8Array} */
  finish() {
    this.#pad();
    const bits = new DataView(new ArrayBuffer(BLOCK));
    this.lengths.forEach((length, run) => bits.setBigUint64(run * 8, BigInt(length * 8)));
    return ghash(this.#key, this.#sum, bits.buffer);
  }
}

class GaloisMode {
  /** @type {Uint8Array | undefined} The one to expect, or the one that `finish` made. */
  tag;
  #hasData = false;
  #key;
  #counter;
  #encrypts;
  #authenticator;

  /**
   * @param {Uint8Array} key
   * @param {Uint8Array} iv
   * @param {boolean} encrypts
   */
  constructor(key, iv, encrypts) {
    this.#key = key;
    this.#counter = iv.length === 12 ? Uint8Array.of(...iv, 0, 0, 0, 1) : new Authenticator(key).add(1, iv).finish();
    this.#encrypts = encrypts;
    this.#authenticator = new Authenticator(key);
  }

  /** @param {Uint8Array} data */
  associate(data) {
    if (this.#hasData) throw codedError(Error, "ERR_CRYPTO_INVALID_STATE", "Invalid state for operation setAAD");
    this.#authenticator.add(0, data);
  }

  /** @type {(data: Uint8Array) => Uint8Array} */
  update(data) {
    // The keystream's first block is kept for the tag.
    const output = count(this.#key, this.#counter, true, BLOCK + this.#authenticator.lengths[1], data);
    this.#authenticator.add(1, this.#encrypts ? output : data);
    this.#hasData = true;
    return output;
  }

  finish() {
    const tag = count(this.#key, this.#counter, true, 0, this.#authenticator.finish());
    if (this.#encrypts) this.tag = tag;
    else if (!this.tag || !equal(this.tag, tag.subarray(0, this.tag.length))) {
      throw new Error("Unsupported state or unable to authenticate data");
    }
    return EMPTY;
  }
}

module.exports = { BlockMode, CounterMode, GaloisMode };
