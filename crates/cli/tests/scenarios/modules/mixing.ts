import fs from "node:fs";
import path from "node:path";
import { createRequire } from "node:module";
function write(files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(name), { recursive: true });
    fs.writeFileSync(name, text);
  }
}
const load = (name: string, options?: ImportCallOptions) => import(path.resolve(name), options);
const require = createRequire(path.resolve("main.js"));
write({
  "old.cjs": `exports.n = 1; exports.bump = function () { exports.n++ }; exports.default = "inner";
Object.defineProperty(exports, "__esModule", { value: true }); exports.later = () => import("./new.mjs");
exports.isSloppy = (function () { return this !== undefined })(); exports.self = this === exports; return;`,
  "new.mjs": `export const name = "new"; export default 42;`,
  "plain.mjs": `export let only = 1;`,
  "chosen.mjs": `const value = [1]; export { value as "module.exports" };`,
  "through.mjs": `export * from "./old.cjs"; import data from "./data.json" with { type: "json" }; export { data };`,
  "async.mjs": `export const value = await 1;`,
  "guess.js": `export const kind = "es";`,
  "guess-await.js": `globalThis.awaited = await "yes";`,
  "guess-old.js": `var await = "commonjs"; module.exports = await;`,
  "data.json": `\ufeff{\r\n"port": 80}`,
  "windows.cjs": `\ufeffexports.text = \`a\r\nb\`;\r\n// last`,
  "loop.mjs": `import "./loop.cjs";`,
  "loop.cjs": `try { require("./loop.mjs") } catch (error) { console.log(error.code) }`,
  "flaky.cjs": `if (!globalThis.isReady) throw new Error("not yet"); exports.ready = true;`,
});
const old = await load("old.cjs");
old.bump();
console.log(Object.keys(old), old.n, old.default.n, old.default === require("./old.cjs"), old.isSloppy, old.self);
console.log(require("./new.mjs"), require("./plain.mjs") === (await load("plain.mjs")), require("./chosen.mjs"));
// %%
console.log((await old.later()).default, Object.keys(await load("through.mjs")));
console.log(await load("data.json", { with: { type: "json" } }), require("./windows.cjs"));
try { require("./async.mjs"); } catch (error: any) { console.log(error.code); }
console.log((await load("async.mjs")).value);
// %%
await load("guess-await.js");
console.log(require("./guess.js").kind, (globalThis as any).awaited, (await load("guess-old.js")).default);
await load("loop.mjs");
try { require("./flaky.cjs"); } catch (error: any) { console.log(error.message); }
(globalThis as any).isReady = true;
console.log(require("./flaky.cjs"));
