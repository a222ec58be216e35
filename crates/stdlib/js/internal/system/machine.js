// Reading what the system says of itself in `/proc`.

const { readFileSync } = require("./files.js");

/** @type {(file: string) => string} */
const readText = (file) => readFileSync(file, "utf8");

/** From a line such as `MemTotal: 8 kB`. @type {(text: string, name: string) => number} */
const numberIn = (text, name) => Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(text)?.[1] ?? 0);

/** @type {(file: string, name: string) => number} */
const bytesOf = (file, name) => numberIn(readText(file), name) * 1024;

module.exports = { bytesOf, numberIn, readText };
