// One run of compression or decompression, in steps of bounded size. Every form of `node:zlib` is built on it.

const { toBytes, toOutput } = require("../crypto/common.js");
const { checkInteger, codedError, invalidValue } = require("../errors.js");
const { ROOM_BYTES } = require("./engines.js");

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
  /** @type {import("./engines.js").Engine | undefined} There is one only while there is unfinished data. */
  #engine;
  #makeEngine;
  #name;
  #settings;

  /**
   * @param {Kind} kind
   * @param {typeof import("./engines.js").streamEngine} makeEngine
   * @param {Record<string, any>} [options]
   */
  constructor({ name, format, compresses }, makeEngine, options) {
    /** @type {(name: string, least: number, most: number, standard: number) => number} */
    const integer = (name, least, most, standard) => {
      const value = Number.isNaN(options?.[name]) ? standard : (options?.[name] ?? standard);
      checkInteger(value, `options.${name}`, least, most);
      return value;
    };
    const level = integer("level", -1, 9, -1);
    integer("memLevel", 1, 9, 8);
    integer("strategy", 0, 4, 0);
    if (format === "brotli" && options?.dictionary)
      throw invalidValue("options.dictionary", options.dictionary, "is not supported");
    this.#makeEngine = makeEngine;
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
   * Feeds it input, and yields the output in pieces of at most `size` bytes. It works only a step ahead of its reader.
   * @param {Uint8Array} input
   * @param {string} flush
   * @param {number} size
   * @returns {Generator<Uint8Array, void>}
   */
  *run(input, flush, size) {
    const settings = this.#settings;
    if (!this.#engine && input.length === 0 && flush === "none") return;
    if (input.length > 0) settings.format ??= input[0] === GZIP_FIRST_BYTE ? "gzip" : "zlib";
    for (let at = 0; settings.format;) {
      // A gzip file may hold several members, and then zeros as padding.
      if (this.hasEnded && (settings.compresses || settings.format !== "gzip" || !input[at])) return;
      this.hasEnded = false;
      this.#engine ??= this.#makeEngine(settings, this.#name);
      const piece = input.subarray(at, at + PIECE_BYTES);
      const [output, read, hasEnded] = this.#engine.step(piece, at + piece.length < input.length ? "none" : flush);
      at += read;
      this.bytesRead += read;
      if (hasEnded) this.close();
      this.hasEnded = hasEnded;
      for (let from = 0; from < output.length; from += size) yield toOutput(output.subarray(from, from + size));
      if (at === input.length && output.length < ROOM_BYTES) break;
    }
    if (flush === "finish" && !this.hasEnded)
      throw codedError(Error, "Z_BUF_ERROR", "unexpected end of file", { errno: -5 });
  }

  close() {
    this.#engine?.close?.();
    this.#engine = undefined;
  }
}

module.exports = { Coder };
