// `node:string_decoder`.

const { callable } = require("../internal/basics/callable.js");
const { encodingOf } = require("../internal/basics/encodings.js");
const { invalidType } = require("../internal/errors.js");

const HELD = Symbol("held");
const NOTHING = new Uint8Array(0);

/** @type {Record<string, ((bytes: Uint8Array) => number) | undefined>} How many bytes at the end need more. */
const UNFINISHED = {
  utf8(bytes) {
    for (let count = 1; count <= Math.min(3, bytes.length); count++) {
      const leadingOnes = Math.clz32(~(bytes[bytes.length - count] << 24));
      if (leadingOnes !== 1) return leadingOnes > count && leadingOnes <= 4 ? count : 0;
    }
    return 0;
  },
  utf16le(bytes) {
    const odd = bytes.length % 2;
    return (bytes[bytes.length - odd - 1] & 0xfc) === 0xd8 ? odd + 2 : odd;
  },
  base64: (bytes) => bytes.length % 3,
  base64url: (bytes) => bytes.length % 3,
};

const StringDecoder = callable(
  class StringDecoder {
    encoding = "utf8";
    [HELD] = NOTHING;

    /** @param {string | ArrayBufferView} data */
    write(data) {
      if (typeof data === "string") return data;
      if (!ArrayBuffer.isView(data)) throw invalidType("buf", "an instance of Buffer, TypedArray, or DataView", data);
      let bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
      if (this[HELD].length > 0) bytes = require("./buffer.js").Buffer.concat([this[HELD], bytes]);
      const whole = bytes.length - (UNFINISHED[this.encoding]?.(bytes) ?? 0);
      this[HELD] = whole === bytes.length ? NOTHING : new Uint8Array(bytes.subarray(whole));
      return encodingOf(this.encoding).decode(bytes.subarray(0, whole));
    }

    /** @param {string | ArrayBufferView} [data] */
    end(data) {
      const text = (data === undefined ? "" : this.write(data)) + encodingOf(this.encoding).decode(this[HELD]);
      this[HELD] = NOTHING;
      return text;
    }
  },
  (decoder, encoding) => Object.assign(decoder, { encoding: encodingOf(encoding).name, [HELD]: NOTHING }),
);

module.exports = { StringDecoder };
