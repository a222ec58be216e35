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
  "node_modules/dual/package.json": JSON.stringify({
    name: "dual",
    exports: { ".": { browser: "./no.js", import: "./es.mjs", require: "./old.js" }, "./parts/*": "./lib/*.js" },
    imports: { "#os": "os", "#inner": { node: "./lib/one.js" } },
  }),
  "node_modules/dual/es.mjs": `import os from "#os"; import one from "#inner"; import self from "dual/parts/one";
import version from "dep"; export default ["es", os.EOL, one === self, version];`,
  "node_modules/dual/old.js": `module.exports = ["old", require("dep"), module.parent !== undefined, require.main === module];`,
  "node_modules/dual/lib/one.js": "module.exports = {};",
  "node_modules/dual/node_modules/dep/index.js": "module.exports = 2;",
  "node_modules/dep/index.js": "module.exports = 1;",
  "node_modules/@scope/name.js/package.json": '{ "main": "lib" }',
  "node_modules/@scope/name.js/lib/index.js": "module.exports = 'scoped';",
  "node_modules/events/index.js": "module.exports = 'not the built-in';",
  "odd #1? 100%/entry.mjs": `export { default as dual } from "dual"; export { default as beside } from "./a%20b.cjs";
export const { url, dirname } = import.meta, resolved = ["dep", "./none.js", "fs"].map(import.meta.resolve);`,
  "odd #1? 100%/a b.cjs": "module.exports = require(__dirname + '/c.json');",
  "odd #1? 100%/c.json": "3",
});
fs.symlinkSync("node_modules/dep", "linked");
const entry = await load("odd%20%231%3F%20100%25/entry.mjs");
const short = (text: string) => text.replace(process.cwd(), "");
console.log(entry.dual, entry.beside, [entry.url, entry.dirname, ...entry.resolved].map(short));
// %%
console.log(require("dual"), require("@scope/name.js"), require("events/"), typeof require("events"));
console.log(short(require.resolve("./linked")), short(require.resolve("dep", { paths: ["node_modules/dual"] })));
for (const name of ["dual/old.js", "absent", "node:absent", ""]) {
  try { require(name); } catch (error: any) { console.log(error.code); }
}
for (const name of ["dual", "./linked", "fs", require.resolve("./linked")]) {
  try { console.log(short(require.resolve(name, { paths: [] }))); } catch (error: any) { console.log(error.code); }
}
