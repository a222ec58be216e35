// `node:zlib`.

const { op } = require("cellkeep:ops");
const { answerLater, toBytes, unavailable } = require("../internal/crypto/common.js");
const { checkInteger, codedError } = require("../internal/errors.js");
const { Coder } = require("../internal/zlib/coder.js");
const { codes, constants } = require("../internal/zlib/constants.js");
const { ROOM_BYTES, bufferEngine } = require("../internal/zlib/engines.js");
const { ZlibStream } = require("../internal/zlib/stream.js");
const { Buffer } = require("./buffer.js");

/** @typedef {import("../internal/zlib/coder.js").Kind} Kind */

/** @type {Kind[]} */
const KINDS = [
  { name: "Deflate", format: "zlib", compresses: true },
  { name: "Inflate", format: "zlib", compresses: false },
  { name: "DeflateRaw", format: "raw", compresses: true },
  { name: "InflateRaw", format: "raw", compresses: false },
  { name: "Gzip", format: "gzip", compresses: true },
  { name: "Gunzip", format: "gzip", compresses: false },
  { name: "Unzip", compresses: false },
  { name: "BrotliCompress", format: "brotli", compresses: true },
  { name: "BrotliDecompress", format: "brotli", compresses: false },
];

/**
 * Checks the arguments, and returns the work of coding the whole input.
 * @param {Kind} kind
 * @param {unknown} data
 * @param {Record<string, any>} [options]
 */
function prepare(kind, data, options) {
  const [input, coder] = [toBytes(data, "buffer"), new Coder(kind, bufferEngine, options)];
  return () => {
    const pieces = [];
    let length = 0;
    try {
      for (const piece of coder.run(input, coder.finishFlush, ROOM_BYTES)) {
        pieces.push(piece);
        length += piece.length;
        if (length > coder.maxOutputLength) {
          throw codedError(
            RangeError,
            "ERR_BUFFER_TOO_LARGE",
            `Cannot create a Buffer larger than ${coder.maxOutputLength} bytes`,
          );
        }
      }
    } finally {
      coder.close();
    }
    const buffer = pieces.length === 1 ? pieces[0] : Buffer.concat(pieces, length);
    return options?.info ? { buffer, engine: { bytesWritten: coder.bytesRead } } : buffer;
  };
}

/**
 * The class and the three functions of one kind, such as `Gzip`, `createGzip`, `gzip` and `gzipSync`.
 * @param {Kind} kind
 */
function formsOf(kind) {
  const { name } = kind;
  const verb = name[0].toLowerCase() + name.slice(1);
  const Class = class extends ZlibStream {
    /** @param {object} [options] */
    constructor(options) {
      super(kind, options);
    }
  };
  Object.defineProperty(Class, "name", { value: name });
  return {
    [name]: Class,
    [`create${name}`]: (/** @type {object=} */ options) => new Class(options),
    [`${verb}Sync`]: (/** @type {unknown} */ data, /** @type {object=} */ options) => prepare(kind, data, options)(),
    [verb](/** @type {unknown} */ data, /** @type {any[]} */ ...rest) {
      const callback = rest.pop();
      answerLater(callback, prepare(kind, data, rest[0]));
    },
  };
}

const crc32Step = op("zlib.crc32");

/** @param {unknown} data */
function crc32(data, value = 0) {
  const bytes = toBytes(data, "data");
  checkInteger(value, "value", 0, 2 ** 32 - 1);
  for (let at = 0; at < bytes.length; at += ROOM_BYTES) value = crc32Step(bytes.subarray(at, at + ROOM_BYTES), value);
  return value;
}

module.exports = Object.assign(
  { codes, constants, crc32 },
  ...KINDS.map(formsOf),
  // Older code reads zlib's constants from the module itself.
  Object.fromEntries(Object.entries(constants).filter(([name]) => name.startsWith("Z_"))),
  unavailable(
    "zlib",
    "createZstdCompress createZstdDecompress zstdCompress zstdCompressSync zstdDecompress zstdDecompressSync",
    "run zstd with sh, or use Brotli",
  ),
);
