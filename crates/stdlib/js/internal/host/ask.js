// Asking the host, in JSON.

const { op, outcomeOf } = require("cellkeep:ops");

const { parse, stringify } = JSON;

/**
 * JSON that any host can read: a lone surrogate becomes U+FFFD, as in output.
 * @param {unknown} value
 */
function encode(value) {
  const json = stringify(value);
  if (json === undefined) throw new TypeError(`a ${typeof value} cannot be sent as JSON`);
  return json.replace(/\\(?:\\|ud[89a-f][\da-f]{2})/g, (escape) => (escape.length > 2 ? "\ufffd" : escape));
}

/**
 * Calls an op that the host answers. A failure is an error of that name, with the caller's stack.
 * @param {string} errorName
 * @param {string} opName
 * @param {...unknown} args
 * @returns {Promise<any>}
 */
async function ask(errorName, opName, ...args) {
  const error = new Error();
  const outcome = outcomeOf(op(opName)(...args));
  return outcome.then(parse, (/** @type {Error & { code?: string }} */ cause) => {
    if (cause.code) throw cause;
    const hidden = { writable: true, configurable: true };
    Object.defineProperties(error, {
      name: { ...hidden, value: errorName },
      message: { ...hidden, value: cause.message },
    });
    throw error;
  });
}

module.exports = { ask, encode };
