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
  "even.mjs": `import { odd, early } from "./odd.mjs"; export function even(n) { return n === 0 || odd(n - 1) }
export const late = 1; console.log("even", early);`,
  "odd.mjs": `import { even, late } from "./even.mjs"; export function odd(n) { return n !== 0 && even(n - 1) }
export const early = even(4); try { late } catch (error) { console.log("odd", error.name) }`,
  "slow.mjs": `console.log("slow starts"); export const value = await new Promise((done) => setTimeout(done, 5, 1)); console.log("slow ends");`,
  "quick.mjs": `console.log("quick");`,
  "legacy.cjs": `console.log("legacy");`,
  "waits.mjs": `import { value } from "./slow.mjs"; for await (const n of [value]) console.log("waits", n);`,
  "root.mjs": `import "./waits.mjs"; import "./legacy.cjs"; import "./quick.mjs"; console.log("root");`,
  "throws.mjs": `console.log("throws runs"); await 0; throw new RangeError("no");`,
  "above.mjs": `import "./throws.mjs"; console.log("never");`,
  "noisy.mjs": `console.log("noisy"); export const there = 1;`,
  "missing.mjs": `import { absent } from "./noisy.mjs";`,
  "a.cjs": `exports.early = 1; exports.seen = require("./b.cjs").seen; exports.late = 2;`,
  "b.cjs": `exports.seen = Object.keys(require("./a.cjs"));`,
});
console.log((await load("even.mjs")).even(7));
const [first, second] = await Promise.all([load("root.mjs"), load("root.mjs")]);
console.log(first === second);
const failure = await load("above.mjs").catch((error) => error);
// %%
console.log(failure.message, failure === (await load("throws.mjs").catch((error) => error)));
await load("missing.mjs").catch((error) => console.log(error.name));
console.log((await load("noisy.mjs")).there, require("./a.cjs"));
