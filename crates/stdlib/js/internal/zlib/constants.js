// `zlib.constants`: the numbers that zlib and Brotli define.

/** @type {(names: string, first?: number) => Record<string, number>} */
const counted = (names, first = 0) => Object.fromEntries(names.split(" ").map((name, index) => [name, first + index]));

const codes = counted(
  "Z_VERSION_ERROR Z_BUF_ERROR Z_MEM_ERROR Z_DATA_ERROR Z_STREAM_ERROR Z_ERRNO Z_OK Z_STREAM_END Z_NEED_DICT",
  -6,
);

/** @type {Readonly<Record<string, number>>} */
const constants = Object.freeze({
  ...codes,
  ...counted("Z_NO_FLUSH Z_PARTIAL_FLUSH Z_SYNC_FLUSH Z_FULL_FLUSH Z_FINISH Z_BLOCK"),
  ...counted("Z_DEFAULT_COMPRESSION Z_NO_COMPRESSION Z_BEST_SPEED", -1),
  ...counted("Z_DEFAULT_STRATEGY Z_FILTERED Z_HUFFMAN_ONLY Z_RLE Z_FIXED"),
  ...counted("DEFLATE INFLATE GZIP GUNZIP DEFLATERAW INFLATERAW UNZIP BROTLI_DECODE BROTLI_ENCODE", 1),
  Z_BEST_COMPRESSION: 9,
  Z_MIN_WINDOWBITS: 8,
  Z_MAX_WINDOWBITS: 15,
  Z_DEFAULT_WINDOWBITS: 15,
  Z_MIN_CHUNK: 64,
  Z_MAX_CHUNK: Infinity,
  Z_DEFAULT_CHUNK: 16_384,
  Z_MIN_MEMLEVEL: 1,
  Z_MAX_MEMLEVEL: 9,
  Z_DEFAULT_MEMLEVEL: 8,
  Z_MIN_LEVEL: -1,
  Z_MAX_LEVEL: 9,
  Z_DEFAULT_LEVEL: -1,
  ...counted("BROTLI_OPERATION_PROCESS BROTLI_OPERATION_FLUSH BROTLI_OPERATION_FINISH"),
  ...counted("BROTLI_MODE_GENERIC BROTLI_MODE_TEXT BROTLI_MODE_FONT"),
  ...counted(
    "BROTLI_PARAM_MODE BROTLI_PARAM_QUALITY BROTLI_PARAM_LGWIN BROTLI_PARAM_LGBLOCK " +
      "BROTLI_PARAM_DISABLE_LITERAL_CONTEXT_MODELING BROTLI_PARAM_SIZE_HINT BROTLI_PARAM_LARGE_WINDOW " +
      "BROTLI_PARAM_NPOSTFIX BROTLI_PARAM_NDIRECT",
  ),
  BROTLI_DEFAULT_MODE: 0,
  BROTLI_MIN_QUALITY: 0,
  BROTLI_MAX_QUALITY: 11,
  BROTLI_DEFAULT_QUALITY: 11,
  BROTLI_MIN_WINDOW_BITS: 10,
  BROTLI_MAX_WINDOW_BITS: 24,
  BROTLI_DEFAULT_WINDOW: 22,
  BROTLI_MIN_INPUT_BLOCK_BITS: 16,
  BROTLI_MAX_INPUT_BLOCK_BITS: 24,
});

module.exports = {
  codes: Object.freeze({ ...codes, ...Object.fromEntries(Object.entries(codes).map(([name, code]) => [code, name])) }),
  constants,
};
