// The built-in transform streams, for text and for compression.

const { TextDecoder, encodeUtf8 } = require("./encoding.js");
const { defineInterface, viewBytes } = require("./interface.js");
const { invalidValue } = require("./streams/common.js");
const { TransformStream } = require("./streams/transform.js");

/** @typedef {InstanceType<typeof import("./streams/transform.js").TransformStreamDefaultController>} Controller */

class BuiltInTransform {
  #stream;

  /** @param {object} transformer */
  constructor(transformer) {
    this.#stream = new TransformStream(transformer);
  }

  get readable() {
    return this.#stream.readable;
  }
  get writable() {
    return this.#stream.writable;
  }
}

/**
 * A transformer that passes on whatever is not empty.
 * @param {(chunk: any) => { length: number }} convert
 * @param {() => { length: number }} finish
 */
function converting(convert, finish) {
  /** @type {(output: { length: number }, controller: Controller) => void} */
  const pass = (output, controller) => void (output.length > 0 && controller.enqueue(output));
  return {
    transform: (/** @type {unknown} */ chunk, /** @type {Controller} */ controller) => pass(convert(chunk), controller),
    flush: (/** @type {Controller} */ controller) => pass(finish(), controller),
  };
}

class TextEncoderStream extends BuiltInTransform {
  constructor() {
    let halfOfPair = "";
    /** @param {unknown} chunk */
    function encode(chunk) {
      const text = `${halfOfPair}${chunk}`;
      halfOfPair = /[\ud800-\udbff]/.exec(text.slice(-1))?.[0] ?? "";
      return encodeUtf8(halfOfPair ? text.slice(0, -1) : text);
    }
    super(converting(encode, () => encodeUtf8(halfOfPair)));
  }

  get encoding() {
    return "utf-8";
  }
}

class TextDecoderStream extends BuiltInTransform {
  #decoder;

  /** @param {unknown} [label] @param {object} [options] */
  constructor(label, options) {
    const decoder = new TextDecoder(label, options);
    super(
      converting(
        (chunk) => decoder.decode(viewBytes(chunk), { stream: true }),
        () => decoder.decode(),
      ),
    );
    this.#decoder = decoder;
  }

  get encoding() {
    return this.#decoder.encoding;
  }
  get fatal() {
    return this.#decoder.fatal;
  }
  get ignoreBOM() {
    return this.#decoder.ignoreBOM;
  }
}

/** For each format, the functions of `node:zlib` that compress and decompress it. */
const FORMATS = new Map([
  ["brotli", ["createBrotliCompress", "createBrotliDecompress"]],
  ["deflate", ["createDeflate", "createInflate"]],
  ["deflate-raw", ["createDeflateRaw", "createInflateRaw"]],
  ["gzip", ["createGzip", "createGunzip"]],
]);

/** @param {unknown} format @param {0 | 1} direction */
function zlibTransformer(format, direction) {
  const maker = FORMATS.get(`${format}`)?.[direction];
  if (!maker) throw invalidValue(`The argument 'format' is invalid. Received '${format}'`);
  const engine = /** @type {any} */ (require("../node/zlib.js"))[maker]();
  /** @type {(error: unknown) => void} Fails the write or the flush that is under way. */
  let interrupt;
  /** @param {(done: (error?: unknown) => void) => void} begin */
  const step = (begin) =>
    new Promise((resolve, reject) => {
      interrupt = reject;
      begin((error) => (error ? reject(error) : resolve(undefined)));
    }).catch((error) => {
      engine.destroy();
      throw error;
    });
  /** @type {Promise<void>} */
  const ended = new Promise((resolve) => engine.on("end", resolve));
  return {
    /** @param {Controller} controller */
    start(controller) {
      engine.on(
        "data",
        (/** @type {Uint8Array} */ chunk) => engine.destroyed || controller.enqueue(new Uint8Array(chunk)),
      );
      engine.on("error", (/** @type {unknown} */ error) => (controller.error(error), interrupt(error)));
    },
    transform: (/** @type {unknown} */ chunk) =>
      step((done) => engine.write(typeof chunk === "string" ? chunk : viewBytes(chunk, "chunk"), done)),
    flush: () => step((done) => (engine.end(), ended.then(done))),
    cancel: () => void engine.destroy(),
  };
}

class CompressionStream extends BuiltInTransform {
  /** @param {unknown} format */
  constructor(format) {
    super(zlibTransformer(format, 0));
  }
}

class DecompressionStream extends BuiltInTransform {
  /** @param {unknown} format */
  constructor(format) {
    super(zlibTransformer(format, 1));
  }
}

const SIDES = ["readable", "writable"];
defineInterface(TextEncoderStream, ["encoding", ...SIDES]);
defineInterface(TextDecoderStream, ["encoding", "fatal", "ignoreBOM", ...SIDES]);
defineInterface(CompressionStream, SIDES);
defineInterface(DecompressionStream, SIDES);

module.exports = { CompressionStream, DecompressionStream, TextDecoderStream, TextEncoderStream };
