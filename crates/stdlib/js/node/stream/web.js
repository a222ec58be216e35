// `node:stream/web`.

module.exports = { ...require("../../web/streams.js"), ...require("../../web/transforms.js") };
