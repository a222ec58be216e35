// `Cipheriv` and `Decipheriv`, for AES.

const { StringDecoder } = require("../../node/string_decoder.js");
const { checkType, codedError } = require("../errors.js");
const { cipherName, toBytes, toOutput } = require("./common.js");
const { secretBytes } = require("./keys.js");
const { LazyTransform } = require("./lazy-transform.js");
const { BlockMode, CounterMode, GaloisMode } = require("./modes.js");

const MODES = {
  cbc: { Mode: BlockMode, blockSize: 16, ivLength: 16 },
  ctr: { Mode: CounterMode, blockSize: 1, ivLength: 16 },
  ecb: { Mode: BlockMode, blockSize: 16, ivLength: 0 },
  gcm: { Mode: GaloisMode, blockSize: 1, ivLength: 12 },
};
const TAG_LENGTHS = [4, 8, 12, 13, 14, 15, 16];

const getCiphers = () => [128, 192, 256].flatMap((bits) => Object.keys(MODES).map((mode) => `aes-${bits}-${mode}`));

/** @param {string} cipher */
function getCipherInfo(cipher) {
  checkType(cipher, "cipher", "string");
  const name = cipherName(cipher);
  if (!getCiphers().includes(name)) return undefined;
  const [, bits, mode] = /** @type {[string, string, keyof typeof MODES]} */ (name.split("-"));
  const { blockSize, ivLength } = MODES[mode];
  return { mode, name, blockSize, ...(ivLength > 0 && { ivLength }), keyLength: Number(bits) / 8 };
}

/** @param {string} operation */
const invalidState = (operation) =>
  codedError(Error, "ERR_CRYPTO_INVALID_STATE", `Invalid state for operation ${operation}`);

/** @param {number} length */
const invalidTag = (length) =>
  codedError(TypeError, "ERR_CRYPTO_INVALID_AUTH_TAG", `Invalid authentication tag length: ${length}`);

class Cipher extends LazyTransform {
  #isFinished = false;
  /** @type {any} */
  #decoder;
  #mode;
  #encrypts;
  #tagLength;

  /**
   * @param {boolean} encrypts
   * @param {string} name
   * @param {unknown} key
   * @param {unknown} iv
   * @param {{ authTagLength?: number, encoding?: string }} [options]
   */
  constructor(encrypts, name, key, iv, options) {
    super();
    const info = getCipherInfo(name);
    if (!info) {
      throw codedError(
        Error,
        "ERR_CRYPTO_UNKNOWN_CIPHER",
        `Unknown cipher: ${name}. cellkeep has AES in CBC, CTR, ECB and GCM modes`,
      );
    }
    const keyBytes = new Uint8Array(secretBytes(key, "key", options?.encoding));
    const ivBytes = new Uint8Array(iv === null ? [] : toBytes(iv, "iv"));
    if (info.mode === "gcm" ? ivBytes.length === 0 : ivBytes.length !== (info.ivLength ?? 0)) {
      throw codedError(TypeError, "ERR_CRYPTO_INVALID_IV", "Invalid initialization vector");
    }
    if (keyBytes.length !== info.keyLength)
      throw codedError(RangeError, "ERR_CRYPTO_INVALID_KEYLEN", "Invalid key length");
    this.#tagLength = info.mode === "gcm" ? options?.authTagLength : undefined;
    if (this.#tagLength !== undefined && !TAG_LENGTHS.includes(this.#tagLength)) throw invalidTag(this.#tagLength);
    this.#mode = new MODES[info.mode].Mode(keyBytes, ivBytes, encrypts);
    this.#encrypts = encrypts;
  }

  /**
   * A character, or a group of base64, can straddle two pieces of output.
   * @param {Uint8Array} bytes
   * @param {string} [encoding]
   */
  #present(bytes, encoding) {
    if (!encoding || encoding === "buffer") return toOutput(bytes);
    const decoder = new StringDecoder(encoding);
    this.#decoder ??= decoder;
    if (this.#decoder.encoding !== decoder.encoding) throw new Error("Cannot change encoding");
    return this.#isFinished ? this.#decoder.end(toOutput(bytes)) : this.#decoder.write(toOutput(bytes));
  }

  /**
   * @param {unknown} data
   * @param {string} [inputEncoding]
   * @param {string} [outputEncoding]
   */
  update(data, inputEncoding, outputEncoding) {
    if (this.#isFinished) throw new Error("Trying to add data in unsupported state");
    return this.#present(this.#mode.update(toBytes(data, "data", inputEncoding)), outputEncoding);
  }

  /** @param {string} [encoding] */
  final(encoding) {
    if (this.#isFinished) throw invalidState("final");
    this.#isFinished = true;
    return this.#present(this.#mode.finish(), encoding);
  }

  setAutoPadding(pads = true) {
    if (this.#isFinished) throw invalidState("setAutoPadding");
    if (this.#mode instanceof BlockMode) this.#mode.pads = Boolean(pads);
    return this;
  }

  /**
   * @param {unknown} data
   * @param {{ encoding?: string }} [options]
   */
  setAAD(data, options) {
    if (this.#isFinished || !(this.#mode instanceof GaloisMode)) throw invalidState("setAAD");
    this.#mode.associate(toBytes(data, "aadbuf", options?.encoding));
    return this;
  }

  getAuthTag() {
    if (!this.#encrypts || !(this.#mode instanceof GaloisMode) || !this.#mode.tag) throw invalidState("getAuthTag");
    return toOutput(this.#mode.tag.slice(0, this.#tagLength));
  }

  /**
   * @param {unknown} tag
   * @param {string} [encoding]
   */
  setAuthTag(tag, encoding) {
    if (this.#encrypts || this.#isFinished || !(this.#mode instanceof GaloisMode) || this.#mode.tag) {
      throw invalidState("setAuthTag");
    }
    const bytes = new Uint8Array(toBytes(tag, "buffer", encoding));
    if (!TAG_LENGTHS.includes(bytes.length) || bytes.length !== (this.#tagLength ?? bytes.length))
      throw invalidTag(bytes.length);
    this.#mode.tag = bytes;
    return this;
  }

  /**
   * @param {unknown} chunk
   * @param {string} encoding
   * @param {(error: null, output: unknown) => void} done
   */
  _transform(chunk, encoding, done) {
    done(null, this.update(chunk, encoding));
  }

  /** @param {(error?: unknown) => void} done */
  _flush(done) {
    try {
      this.push(this.final());
    } catch (error) {
      return done(error);
    }
    done();
  }
}

/** @typedef {[name: string, key: unknown, iv: unknown, options?: object]} Arguments */

class Cipheriv extends Cipher {
  /** @param {Arguments} args */
  constructor(...args) {
    super(true, ...args);
  }
}

class Decipheriv extends Cipher {
  /** @param {Arguments} args */
  constructor(...args) {
    super(false, ...args);
  }
}

module.exports = {
  Cipheriv,
  Decipheriv,
  getCipherInfo,
  getCiphers,
  createCipheriv: (/** @type {Arguments} */ ...args) => new Cipheriv(...args),
  createDecipheriv: (/** @type {Arguments} */ ...args) => new Decipheriv(...args),
};
