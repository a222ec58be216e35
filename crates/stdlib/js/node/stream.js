// `node:stream`.

const base = require("../internal/basics/stream/base.js");
const { Duplex, PassThrough, Transform, duplexPair } = require("../internal/basics/stream/duplex.js");
const { discard, finished, questions } = require("../internal/basics/stream/finished.js");
const { compose } = require("../internal/basics/stream/from.js");
const { pipeline } = require("../internal/basics/stream/pipeline.js");
const { Readable } = require("../internal/basics/stream/readable.js");
const { Writable } = require("../internal/basics/stream/writable.js");
const promises = require("./stream/promises.js");

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");
Object.defineProperty(pipeline, PROMISIFIED, { value: promises.pipeline });
Object.defineProperty(finished, PROMISIFIED, { value: promises.finished });
Readable.isDisturbed = questions.isDisturbed;

module.exports = Object.assign(/** @type {object} */ (base.Stream), questions, {
  Duplex,
  PassThrough,
  Readable,
  Stream: base.Stream,
  Transform,
  Writable,
  addAbortSignal: base.addAbortSignal,
  compose,
  destroy: discard,
  duplexPair,
  finished,
  getDefaultHighWaterMark: base.getDefaultHighWaterMark,
  pipeline,
  promises,
  setDefaultHighWaterMark: base.setDefaultHighWaterMark,
});
