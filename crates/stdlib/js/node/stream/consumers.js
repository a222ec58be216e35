// `node:stream/consumers`.

const { Buffer } = require("../buffer.js");

/** @typedef {AsyncIterable<any>} Source */

/** @param {any} chunk */
const toBytes = (chunk) =>
  ArrayBuffer.isView(chunk)
    ? new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength)
    : Buffer.from(chunk instanceof ArrayBuffer ? chunk : String(chunk));

/** @param {Source} stream */
const buffer = async (stream) => Buffer.concat((await Array.fromAsync(stream)).map(toBytes));
/** Without a byte order mark, as `TextDecoder` gives it. @param {Source} stream */
const text = async (stream) => (await buffer(stream)).toString().replace(/^\ufeff/, "");

module.exports = {
  buffer,
  text,
  arrayBuffer: async (/** @type {Source} */ stream) => (await buffer(stream)).buffer,
  blob: async (/** @type {Source} */ stream) => new (Reflect.get(globalThis, "Blob"))([await buffer(stream)]),
  json: async (/** @type {Source} */ stream) => JSON.parse(await text(stream)),
};
