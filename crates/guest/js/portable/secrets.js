// The values of secret-like environment variables that have entered the heap: see `src/portable/environment.rs`.

const native = require("cellkeep:native");

/** @type {Record<string, true>} Not a `Set`, whose methods a cell may have replaced by now. */
const known = /** @type {any} */ ({ __proto__: null });

/** @param {string} value */
const remember = (value) => void (known[value] = true);

/** @type {(name: string, value: string) => void} For what a cell puts in `process.env`, and may take out again. */
const noteSetting = (name, value) => void (native.isSecretSetting(name, value) && remember(value));

const knownSecrets = () => Object.keys(known);

module.exports = { knownSecrets, noteSetting, remember };
