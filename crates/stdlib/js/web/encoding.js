// `TextEncoder` and `TextDecoder`.

const { op } = require("cellkeep:ops");
const { invalidType } = require("../internal/errors.js");
const { defineInterface, joinBytes, viewBytes } = require("./interface.js");

const encodingName = op("text.encodingName");
/** @type {(text: string) => Uint8Array<ArrayBuffer>} */
const encodeUtf8 = op("text.encode");
const encodePrefix = op("text.encodePrefix");
const decode = op("text.decode");
const decodeUnfinished = op("text.decodeUnfinished");

const NO_BYTES = new Uint8Array();

class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(input = "") {
    return encodeUtf8(`${input}`);
  }

  /** @param {string} source @param {Uint8Array} destination */
  encodeInto(source, destination) {
    if (typeof source !== "string") throw invalidType("src", "of type string", source);
    if (!(destination instanceof Uint8Array)) throw invalidType("dest", "an instance of Uint8Array", destination);
    // Each code unit takes a byte at least. One more keeps a pair whole.
    const { read, bytes } = encodePrefix(source.slice(0, destination.length + 1), destination.length);
    destination.set(bytes);
    return { read, written: bytes.length };
  }
}

class TextDecoder {
  /** @type {string} */
  #encoding;
  #fatal;
  #ignoreBOM;
  /** @type {{ unsettled: Uint8Array, repeated: number, hasText: boolean } | undefined} See `src/web/text.rs`. */
  #stream;

  /** @param {unknown} label @param {{ fatal?: boolean, ignoreBOM?: boolean }} [options] */
  constructor(label = "utf-8", options) {
    this.#encoding = encodingName(`${label}`);
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
  }

  get encoding() {
    return this.#encoding;
  }

  get fatal() {
    return this.#fatal;
  }

  get ignoreBOM() {
    return this.#ignoreBOM;
  }

  /**
   * @param {unknown} input
   * @param {{ stream?: boolean }} [options]
   * @returns {string}
   */
  decode(input = NO_BYTES, options) {
    const { unsettled = NO_BYTES, repeated = 0, hasText = false } = this.#stream ?? {};
    const bytes = unsettled.length > 0 ? joinBytes([unsettled, viewBytes(input)]) : viewBytes(input);
    this.#stream = undefined;
    let text;
    if (options?.stream) {
      const progress = decodeUnfinished(bytes, this.#encoding, this.#fatal, repeated);
      text = progress.text;
      this.#stream = {
        unsettled: bytes.slice(progress.settled),
        repeated: progress.repeated,
        hasText: hasText || text !== "",
      };
    } else {
      text = decode(bytes, this.#encoding, this.#fatal, repeated);
    }
    const hasMark = !hasText && text[0] === "\ufeff" && this.#encoding.startsWith("utf-");
    return hasMark && !this.#ignoreBOM ? text.slice(1) : text;
  }
}

defineInterface(TextEncoder, ["encoding"]);
defineInterface(TextDecoder, ["encoding", "fatal", "ignoreBOM"]);

/** @param {Uint8Array} bytes */
const decodeUtf8 = (bytes) => new TextDecoder().decode(bytes);

module.exports = { TextDecoder, TextEncoder, decodeUtf8, encodeUtf8 };
