// The Web's globals.

const { defineLazyGlobals } = require("cellkeep:globals");

const NAMES_BY_SCRIPT = {
  abort: "AbortController AbortSignal",
  blob: "Blob File",
  clone: "structuredClone",
  encoding: "TextDecoder TextEncoder",
  events: "CustomEvent Event EventTarget",
  fetch: "fetch Headers Request Response",
  "form-data": "FormData",
  streams: `ByteLengthQueuingStrategy CountQueuingStrategy ReadableByteStreamController ReadableStream
    ReadableStreamBYOBReader ReadableStreamBYOBRequest ReadableStreamDefaultController ReadableStreamDefaultReader
    TransformStream TransformStreamDefaultController
    WritableStream WritableStreamDefaultController WritableStreamDefaultWriter`,
  transforms: "CompressionStream DecompressionStream TextDecoderStream TextEncoderStream",
  url: "URL URLSearchParams",
};

for (const [script, names] of Object.entries(NAMES_BY_SCRIPT)) {
  for (const name of names.split(/\s+/)) defineLazyGlobals({ [name]: () => require(`../web/${script}.js`)[name] });
}
