// `node:https`.

module.exports = require("../internal/http/client.js").clientFor("https", 443, require("./http.js").Agent);
