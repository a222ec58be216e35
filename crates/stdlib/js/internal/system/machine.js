// Reading what the system says of itself in `/proc`.

const { works } = require("./files.js");
const { runBlocking } = require("./waiting.js");

/** @type {(file: string) => string} */
const readText = (file) => runBlocking(works.readFile(file, "utf8"));

/** From a line such as `MemTotal: 8 kB`. @type {(file: string, name: string) => number} */
const bytesOf = (file, name) => Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(readText(file))?.[1] ?? 0) * 1024;

module.exports = { bytesOf, readText };
