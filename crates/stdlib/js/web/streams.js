// The Streams Standard. Each public class is a thin face on a plain object that holds the state.

const { ReadableByteStreamController, ReadableStreamBYOBRequest } = require("./streams/byte-source.js");
const { ByteLengthQueuingStrategy, CountQueuingStrategy } = require("./streams/queue.js");
const { ReadableStream } = require("./streams/readable.js");
const { ReadableStreamBYOBReader, ReadableStreamDefaultReader } = require("./streams/readers.js");
const { ReadableStreamDefaultController } = require("./streams/source.js");
const { TransformStream, TransformStreamDefaultController } = require("./streams/transform.js");
const {
  WritableStream,
  WritableStreamDefaultController,
  WritableStreamDefaultWriter,
} = require("./streams/writable.js");

module.exports = {
  ByteLengthQueuingStrategy,
  CountQueuingStrategy,
  ReadableByteStreamController,
  ReadableStream,
  ReadableStreamBYOBReader,
  ReadableStreamBYOBRequest,
  ReadableStreamDefaultController,
  ReadableStreamDefaultReader,
  TransformStream,
  TransformStreamDefaultController,
  WritableStream,
  WritableStreamDefaultController,
  WritableStreamDefaultWriter,
};
