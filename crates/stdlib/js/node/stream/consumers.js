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

/** @param {Source} stream */
async function text(stream) {
  const decoder = new (require("../../web/encoding.js").TextDecoder)();
  const parts = [];
  for await (const chunk of stream)
    parts.push(typeof chunk === "string" ? chunk : decoder.decode(chunk, { stream: true }));
  return parts.join("") + decoder.decode();
}

module.exports = {
  buffer,
  text,
  arrayBuffer: async (/** @type {Source} */ stream) => (await buffer(stream)).buffer,
  blob: async (/** @type {Source} */ stream) => new (Reflect.get(globalThis, "Blob"))([await buffer(stream)]),
  json: async (/** @type {Source} */ stream) => JSON.parse(await text(stream)),
};
