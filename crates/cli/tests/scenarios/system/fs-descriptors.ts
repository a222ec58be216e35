import fs from "node:fs";
import fsp from "node:fs/promises";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
const fd = fs.openSync("f", "w+");
console.log(fs.writeSync(fd, "héllo"), fs.writeSync(fd, Buffer.from("abcdef"), 1, 2), fs.writeSync(fd, "4a", 0, "hex"), fs.writevSync(fd, [Buffer.from("1"), new Uint16Array([0x3332])]));
const views = [Buffer.alloc(3), Buffer.alloc(20)], part = Buffer.alloc(4, ".");
console.log(fs.readvSync(fd, views, 0), views[0], fs.readSync(fd, part, { offset: 1, length: 2, position: 6n }), `${part}`, fs.readSync(fd, part));
console.log(await promisify(fs.read)(fd, part, 0, 1, 0), await new Promise((resolve) => fs.write(fd, "!", (...all) => resolve(all))));
fs.ftruncateSync(fd, 3);
fs.closeSync(fd);
try { fs.fstatSync(fd); } catch (error: any) { console.log(error.code, error.syscall); }
// %%
await fsp.writeFile("g", (async function* () { yield "a"; yield Buffer.from("b"); })());
await fsp.appendFile("g", "Yw==", "base64");
await pipeline(fs.createReadStream("g", { start: 1 }), fs.createWriteStream("g2", { flags: "a" }));
await pipeline(fs.createReadStream("g2"), process.stdout, { end: false });
fs.writeFileSync(1, "\n");
const handle = await fsp.open("g");
console.log(await handle.readFile("utf8"), await handle.close(), handle.fd, await handle.stat().catch((error) => error.code));
console.log(await (await fs.openAsBlob("g")).text(), fs.readFileSync(0, "utf8") === "");
// %%
execFileSync("mkfifo", ["fifo"]);
const large = "x".repeat(300_000);
const [text] = await Promise.all([fsp.readFile("fifo", "utf8"), fsp.writeFile("fifo", large)]);
const [, again] = await Promise.all([fsp.writeFile("fifo", "writer first"), fsp.readFile("fifo", "utf8")]);
const writer = spawn("sh", ["-c", "echo from a child > fifo"]);
console.log(text === large, again, fs.readFileSync("fifo", "utf8"), await once(writer, "close"));
// %%
let hasFired = false;
setTimeout(() => (hasFired = true), 1);
while (!hasFired) await fsp.stat(".");
console.log("a loop over files lets timers run");
