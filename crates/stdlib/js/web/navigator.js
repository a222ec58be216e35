// `navigator`.

const os = require("../node/os.js");
const process = require("../node/process.js");
const { defineInterface } = require("./interface.js");

class Navigator {
  get hardwareConcurrency() {
    return os.availableParallelism();
  }
  get language() {
    return new (Reflect.get(globalThis, "Intl").Collator)().resolvedOptions().locale;
  }
  get languages() {
    return Object.freeze([this.language]);
  }
  get platform() {
    return `${process.platform} ${os.machine()}`;
  }
  get userAgent() {
    return `Node.js/${parseInt(process.versions.node)}`;
  }
}
defineInterface(Navigator);

module.exports = { navigator: new Navigator() };
