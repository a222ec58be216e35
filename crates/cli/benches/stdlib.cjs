// The work that `stdlib.rs` times. A pad requires this file, and Node runs it and reads the names from stdin.

const { execFile } = require("node:child_process");
const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const { promisify } = require("node:util");
const zlib = require("node:zlib");

const TREE = "tree";
const run = globalThis.sh ?? promisify(execFile);
const bytes = (size) => fs.readFileSync("log.txt").subarray(0, size);

/** Writes 100 MB of log lines, and 20,000 small files in 1,000 folders. */
function makeFiles() {
  const line = (id) => `2024-05-06T07:08:09Z GET /api/items/${(id * 7919) % 100_003} 200 ${(id * 31) % 997} ms\n`;
  const block = Array.from({ length: 50_000 }, (_, id) => line(id)).join("");
  fs.writeFileSync("log.txt", Buffer.alloc(100e6, block));
  for (let folder = 0; folder < 1000; folder++) {
    const parent = `${TREE}/package-${folder % 20}/module-${folder}`;
    fs.mkdirSync(parent, { recursive: true });
    for (let file = 0; file < 20; file++)
      fs.writeFileSync(`${parent}/file-${file}.${file % 2 ? "ts" : "json"}`, line(file).repeat(10));
  }
}

function walk(folder, files = []) {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    const file = path.join(folder, entry.name);
    if (entry.isDirectory()) walk(file, files);
    else files.push(file);
  }
  return files;
}

function walkWithStat(folder, files = []) {
  for (const name of fs.readdirSync(folder)) {
    const file = path.join(folder, name);
    if (fs.statSync(file).isDirectory()) walkWithStat(file, files);
    else files.push(file);
  }
  return files;
}

async function walkWithPromises(folder, files = []) {
  for (const entry of await fs.promises.readdir(folder, { withFileTypes: true })) {
    const file = path.join(folder, entry.name);
    if (entry.isDirectory()) await walkWithPromises(file, files);
    else files.push(file);
  }
  return files;
}

async function runPrograms(count) {
  let printed = "";
  for (let index = 0; index < count; index++) printed += (await run("echo", [`${index}`])).stdout;
  return printed.length;
}

/** Each is the work, and what makes its input. The work's result must be the same in both runtimes. */
const workloads = {
  "read 100 MB as text": [() => fs.readFileSync("log.txt", "utf8").length],
  "walk 20,000 files": [() => walk(TREE).length],
  "walk, with statSync on each": [() => walkWithStat(TREE).length],
  "walk, with fs.promises": [async () => (await walkWithPromises(TREE)).length],
  "walk, with recursive: true": [() => fs.readdirSync(TREE, { recursive: true }).length],
  "walk, with globSync": [() => fs.globSync?.(`${TREE}/**/*.ts`).length],
  "read 20,000 small files": [
    (files) => files.reduce((size, file) => size + fs.readFileSync(file, "utf8").length, 0),
    () => walk(TREE),
  ],
  "SHA-256 of 100 MB": [(input) => crypto.createHash("sha256").update(input).digest("hex"), bytes],
  "gzip 20 MB": [(input) => zlib.gzipSync(input).subarray(-8).toString("hex"), () => bytes(20e6)],
  "gunzip 20 MB": [(input) => zlib.gunzipSync(input).length, () => zlib.gzipSync(bytes(20e6))],
  "base64: encode 50 MB": [(input) => input.toString("base64").length, () => bytes(50e6)],
  "base64: decode 50 MB": [(input) => Buffer.from(input, "base64").length, () => bytes(50e6).toString("base64")],
  "run 200 programs": [() => runPrograms(200)],
};

/** Prints the milliseconds and the result, as JSON. A runtime that lacks the API has no result. */
async function measure(name) {
  const [work, makeInput] = workloads[name];
  const input = makeInput?.();
  const start = performance.now();
  const result = await work(input);
  console.log(JSON.stringify([performance.now() - start, result]));
}

async function serve() {
  for await (const name of require("node:readline").createInterface({ input: process.stdin })) await measure(name);
}

module.exports = { makeFiles, measure, names: Object.keys(workloads) };
if (require.main === module) serve();
