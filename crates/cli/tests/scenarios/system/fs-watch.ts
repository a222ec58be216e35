import { once } from "node:events";
import fs from "node:fs";
import fsp from "node:fs/promises";
fs.mkdirSync("src/deep", { recursive: true });
const watcher = fs.watch("src");
fs.mkdirSync("src/new");
console.log(await once(watcher, "change"));
watcher.close();
await once(watcher, "close");
try { fs.watch("absent"); } catch (error: any) { console.log(error.code, error.syscall); }
// %%
const ticker = setInterval(() => fs.appendFileSync("src/deep/log", "."), 5);
for await (const { filename } of fsp.watch("src", { recursive: true })) {
  if (filename === "deep/log") break;
}
const [now, before]: fs.Stats[] = await new Promise((resolve) => fs.watchFile("src/deep/log", { interval: 5 }, (...both) => resolve(both)));
fs.unwatchFile("src/deep/log");
clearInterval(ticker);
console.log(now.isFile(), now.size >= before.size);
