// `Hash`, `Hmac` and `hash`.

const { checkType, codedError } = require("../errors.js");
const { toBytes, toOutput } = require("./common.js");
const { ALGORITHMS, Digest, findAlgorithm } = require("./digest.js");
const { secretBytes } = require("./keys.js");
const { LazyTransform } = require("./lazy-transform.js");

const getHashes = () => ALGORITHMS.map(({ name }) => name);

/** @param {string} name */
function algorithmName(name) {
  checkType(name, "algorithm", "string");
  const algorithm = findAlgorithm(name);
  if (algorithm) return algorithm.name;
  throw codedError(
    TypeError,
    "ERR_CRYPTO_INVALID_DIGEST",
    `Invalid digest: ${name}. cellkeep has ${getHashes().join(", ")}`,
  );
}

class Digester extends LazyTransform {
  /** @type {InstanceType<typeof Digest> | undefined} */
  #digest;

  /** @param {any} digest */
  constructor(digest) {
    super();
    this.#digest = digest;
  }

  /** @param {Digester} digester */
  static unfinished(digester) {
    if (digester.#digest) return digester.#digest;
    throw codedError(Error, "ERR_CRYPTO_HASH_FINALIZED", "Digest already called");
  }

  /**
   * @param {unknown} data
   * @param {string} [encoding]
   */
  update(data, encoding) {
    Digester.unfinished(this).update(toBytes(data, "data", encoding));
    return this;
  }

  /** @param {string} [encoding] */
  digest(encoding) {
    const bytes = Digester.unfinished(this).finish();
    this.#digest = undefined;
    return toOutput(bytes, encoding);
  }

  /**
   * @param {unknown} chunk
   * @param {string} encoding
   * @param {() => void} done
   */
  _transform(chunk, encoding, done) {
    this.update(chunk, encoding);
    done();
  }

  /**
   * Leaves the hash unfinished, since `digest` is often called once a pipeline has ended.
   * @param {(error: null, digest: unknown) => void} done
   */
  _flush(done) {
    done(null, this.#digest && toOutput(this.#digest.finish()));
  }
}

class Hash extends Digester {
  /**
   * @param {string | Hash} source
   * @param {{ outputLength?: number }} [options]
   */
  constructor(source, options) {
    const original = typeof source === "object" && source instanceof Hash ? Digester.unfinished(source) : undefined;
    const digest = new Digest(original?.algorithm ?? algorithmName(/** @type {string} */ (source)), original?.state);
    if (options?.outputLength !== undefined && options.outputLength !== digest.finish().length) {
      throw codedError(Error, "ERR_OSSL_EVP_NOT_XOF_OR_INVALID_LENGTH", `The length of ${digest.algorithm} is fixed`);
    }
    super(digest);
  }

  /** @param {{ outputLength?: number }} [options] */
  copy(options) {
    return new Hash(this, options);
  }
}

class Hmac extends Digester {
  /**
   * @param {string} algorithm
   * @param {unknown} key
   * @param {{ encoding?: string }} [options]
   */
  constructor(algorithm, key, options) {
    super(Digest.hmac(algorithmName(algorithm), secretBytes(key, "key", options?.encoding)));
  }
}

module.exports = {
  Hash,
  Hmac,
  algorithmName,
  getHashes,
  /** @type {(...args: ConstructorParameters<typeof Hash>) => Hash} */
  createHash: (...args) => new Hash(...args),
  /** @type {(...args: ConstructorParameters<typeof Hmac>) => Hmac} */
  createHmac: (...args) => new Hmac(...args),
  /** @type {(algorithm: string, data: unknown, encoding?: string) => unknown} */
  hash: (algorithm, data, encoding = "hex") =>
    toOutput(new Digest(algorithmName(algorithm)).update(toBytes(data, "input")).finish(), encoding),
};
