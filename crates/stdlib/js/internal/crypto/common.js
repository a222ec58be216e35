// What the parts of `node:crypto` and `node:zlib` share: reading data, giving it back, and answering later.

const { Buffer } = require("../../node/buffer.js");
const { isBufferSource, viewBytes } = require("../../web/interface.js");
const { checkType, codedError, invalidType } = require("../errors.js");

const UNAVAILABLE = "ERR_FEATURE_UNAVAILABLE_ON_PLATFORM";

const RSA_CONSTANTS = Object.freeze({
  RSA_PKCS1_PADDING: 1,
  RSA_NO_PADDING: 3,
  RSA_PKCS1_OAEP_PADDING: 4,
  RSA_X931_PADDING: 5,
  RSA_PKCS1_PSS_PADDING: 6,
  RSA_PSS_SALTLEN_DIGEST: -1,
  RSA_PSS_SALTLEN_MAX_SIGN: -2,
  RSA_PSS_SALTLEN_AUTO: -2,
});

/**
 * A cipher's name in full. To OpenSSL, `AES256` is `aes-256-cbc`.
 * @param {string} name
 */
const cipherName = (name) => name.toLowerCase().replace(/^aes(\d+)$/, "aes-$1-cbc");

/**
 * The bytes of a string, or a view of those of an `ArrayBuffer` or any view of one.
 * @param {any} data
 * @param {string} name
 * @param {string} [encoding]
 * @returns {Uint8Array}
 */
function toBytes(data, name, encoding) {
  if (typeof data === "string") return Buffer.from(data, Buffer.isEncoding(encoding) ? encoding : "utf8");
  if (isBufferSource(data)) return viewBytes(data);
  throw invalidType(name, "of type string or an instance of ArrayBuffer, Buffer, TypedArray, or DataView", data);
}

/**
 * A `Buffer` over the same bytes, or their text if there is such an encoding.
 * @param {Uint8Array} bytes
 * @param {string} [encoding]
 */
function toOutput(bytes, encoding) {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return Buffer.isEncoding(encoding) ? buffer.toString(encoding) : buffer;
}

/**
 * Does the work in a later turn, and passes its outcome to a Node-style callback.
 * @param {any} callback
 * @param {() => unknown} work
 */
function answerLater(callback, work) {
  checkType(callback, "callback", "function");
  require("../../node/timers.js").setImmediate(() => {
    let result;
    try {
      result = work();
    } catch (error) {
      return callback(error);
    }
    callback(null, result);
  });
}

/**
 * For a function whose callback is optional.
 * @type {(callback: unknown, result: unknown) => any}
 */
const nowOrLater = (callback, result) => (callback === undefined ? result : answerLater(callback, () => result));

/**
 * Stand-ins for what Node has and we lack, so that importing one works and using it says why it cannot.
 * @param {string} module
 * @param {string} names Separated by spaces.
 * @param {string} advice
 */
function unavailable(module, names, advice) {
  const fail = (/** @type {string} */ name) =>
    function () {
      const message = `${module}.${name} is not available in cellkeep: ${advice}`;
      throw codedError(Error, UNAVAILABLE, message);
    };
  return Object.fromEntries(names.split(" ").map((name) => [name, fail(name)]));
}

/** @param {string} what */
const unsupported = (what) => codedError(Error, UNAVAILABLE, `cellkeep does not support ${what}`);

module.exports = { RSA_CONSTANTS, answerLater, cipherName, nowOrLater, toBytes, toOutput, unavailable, unsupported };
