// The `crypto` global.

const { getRandomValues, randomUUID } = require("./random.js");

class Crypto {
  get subtle() {
    return require("./subtle.js").subtle;
  }

  /** @param {ArrayBufferView} array */
  getRandomValues(array) {
    return getRandomValues(array);
  }

  randomUUID() {
    return randomUUID();
  }
}

module.exports = { Crypto, crypto: new Crypto() };
