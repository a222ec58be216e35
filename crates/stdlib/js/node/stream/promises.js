// `node:stream/promises`.

const watching = require("../../internal/basics/stream/finished.js");
const { isIterable } = require("../../internal/basics/stream/from.js");
const { runPipeline } = require("../../internal/basics/stream/pipeline.js");

/** @param {any} value */
const isOptions = (value) =>
  typeof value === "object" &&
  value !== null &&
  ![watching.isNodeStream, watching.isWebWritable, isIterable].some((test) => test(value)) &&
  !watching.isWebWritable(value.writable);

/** @param {any[]} stages */
const pipeline = (...stages) =>
  new Promise((resolve, reject) => {
    const options = isOptions(stages.at(-1)) ? stages.pop() : {};
    runPipeline(stages, options, (error, value) => (error ? reject(error) : resolve(value)));
  });

/** @type {(stream: unknown, options?: { cleanup?: boolean }) => Promise<void>} */
const finished = (stream, options) =>
  new Promise((resolve, reject) => {
    const stop = watching.finished(stream, options, (error) => {
      if (options?.cleanup) stop();
      if (error) reject(error);
      else resolve();
    });
  });

module.exports = { finished, pipeline };
