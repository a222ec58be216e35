// One run of compression or decompression, in steps of bounded size. Every form of `node:zlib` is built on it.

const { close, op } = require("cellkeep:ops");
const { toBytes, toOutput } = require("../crypto/common.js");
const { checkInteger, codedError, invalidValue } = require("../errors.js");

const [open, step] = [op("zlib.open"), op("zlib.step")];

/** The most input that one step takes. */
const PIECE_BYTES = 64 << 10;
const GZIP_FIRST_BYTE = 0x1f;

/** What each of Node's flush numbers means. `Z_BLOCK` promises less than a partial flush gives. */
const FLUSHES = { zlib: ["none", "partial", "sync", "full", "finish", "partial"], brotli: ["none", "sync", "finish"] };

/**
 * @typedef {object} Kind
 * @property {string} name
 * @property {"raw" | "zlib" | "gzip" | "brotli"} [format] Without one, the input's first byte tells.
 * @property {boolean} compresses
 */

class Coder {
  /** How much input has been used. */
  bytesRead = 0;
  /** Whether the compressed data is complete. */
  hasEnded = false;
  /** @type {number | undefined} Open only while there is unfinished data, so an idle stream outlives its guest. */
  #handle;
  #name;
  #settings;

  /**
   * @param {Kind} kind
   * @param {Record<string, any>} [options]
   */
  constructor({ name, format, compresses }, options) {
    /** @type {(name: string, least: number, most: number, standard: number) => number} */
    const integer = (name, least, most, standard) => {
      const value = options?.[name] ?? standard;
      checkInteger(value, `options.${name}`, least, most);
      return value;
    };
    const level = integer("level", -1, 9, -1);
    integer("memLevel", 1, 9, 8);
    integer("strategy", 0, 4, 0);
    if (format === "brotli" && options?.dictionary)
      throw invalidValue("options.dictionary", options.dictionary, "is not supported");
    this.#name = name;
    this.#settings = {
      format,
      compresses,
      level: level < 0 ? 6 : level,
      windowBits: !compresses && options?.windowBits === 0 ? 15 : integer("windowBits", 8, 15, 15),
      dictionary: options?.dictionary && new Uint8Array(toBytes(options.dictionary, "options.dictionary")),
      parameters: Object.entries(options?.params ?? {}).map(([key, value]) => {
        if (!/^[0-8]$/.test(key))
          throw codedError(RangeError, "ERR_BROTLI_INVALID_PARAM", `${key} is not a valid Brotli parameter`);
        return [Number(key), Number(value)];
      }),
    };
    this.flushes = format === "brotli" ? FLUSHES.brotli : FLUSHES.zlib;
    const lastFlush = this.flushes.length - 1;
    this.writeFlush = this.flushes[integer("flush", 0, lastFlush, 0)];
    this.finishFlush = this.flushes[integer("finishFlush", 0, lastFlush, this.flushes.indexOf("finish"))];
    this.chunkSize = integer("chunkSize", 64, Number.MAX_SAFE_INTEGER, 16 << 10);
    this.maxOutputLength = integer("maxOutputLength", 1, Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
  }

  /**
   * Feeds it input, and yields the output in pieces of at most `room` bytes, each made only when it is asked for.
   * @param {Uint8Array} input
   * @param {string} flush
   * @param {number} room
   * @returns {Generator<Uint8Array, void>}
   */
  *run(input, flush, room) {
    const settings = this.#settings;
    if (this.#handle === undefined && input.length === 0 && flush === "none") return;
    if (input.length > 0) settings.format ??= input[0] === GZIP_FIRST_BYTE ? "gzip" : "zlib";
    for (let at = 0; settings.format;) {
      // A gzip file may hold several members, and then zeros as padding.
      if (this.hasEnded && (settings.compresses || settings.format !== "gzip" || !input[at])) return;
      this.hasEnded = false;
      this.#handle ??= open(`${this.#name} stream`, settings);
      const piece = input.subarray(at, at + PIECE_BYTES);
      const [output, read, hasEnded] = step(
        this.#handle,
        piece,
        room,
        at + piece.length < input.length ? "none" : flush,
      );
      at += read;
      this.bytesRead += read;
      if (hasEnded) this.close();
      this.hasEnded = hasEnded;
      if (output.length > 0) yield toOutput(output);
      if (at === input.length && output.length < room) break;
    }
    if (flush === "finish" && !this.hasEnded)
      throw codedError(Error, "Z_BUF_ERROR", "unexpected end of file", { errno: -5 });
  }

  close() {
    if (this.#handle !== undefined) close(this.#handle);
    this.#handle = undefined;
  }
}

module.exports = { Coder };
