// `node:perf_hooks`.

const { unsupported } = require("../internal/errors.js");

/** @param {string} name */
const refusing = (name) => () => {
  throw unsupported(`${name} of node:perf_hooks`, "collect times from performance.now()");
};

module.exports = {
  ...require("../internal/basics/timeline.js").classes,
  createHistogram: refusing("createHistogram"),
  monitorEventLoopDelay: refusing("monitorEventLoopDelay"),
  performance: Reflect.get(globalThis, "performance"),
};
