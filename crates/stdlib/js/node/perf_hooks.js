// `node:perf_hooks`.

/** @param {string} name */
const unsupported = (name) => () => {
  throw new Error(`perf_hooks.${name} is not supported: collect times from performance.now() instead`);
};

module.exports = {
  ...require("../internal/basics/timeline.js").classes,
  createHistogram: unsupported("createHistogram"),
  monitorEventLoopDelay: unsupported("monitorEventLoopDelay"),
  performance: Reflect.get(globalThis, "performance"),
};
