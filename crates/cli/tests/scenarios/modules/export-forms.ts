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
  "forms.mjs": `#!/usr/bin/env node
export const a = 1, { b, c: [d, ...e] } = { b: 2, c: [3, 4] }
export let count = 0
export function bump() { count++; return this }
export class Point {}
const hidden = "h"
export { hidden as "a name", hidden as other }
export default function () { return "hoisted" }
[1].forEach(() => {})`,
  "arrow.mjs": "export default () => 1",
  "class.mjs": "export default class { static kind = this.name }\n(0)",
  "generator.mjs": "export default async function*(){}",
  "named.mjs": "export default function named() {}\nnamed = 5",
  "left.mjs": "export const shared = 1, clash = 'left'; export default 0",
  "right.mjs": "export { shared } from './left.mjs'; export const clash = 'right', own = 0; export * from './all.mjs'",
  "all.mjs": `export * from "./left.mjs"; export * from "./right.mjs"; export * as forms from "./forms.mjs";
import first, { count } from "./forms.mjs"; export { first, count }; export const own = "mine";`,
  "user.mjs": `import {
  bump, count, Point, a
} from "./forms.mjs"
const before = count
bump()
bump\`tagged\`
if (a) bump?.()
const shadowed = ((count) => count)(7)
let refused
try { ({ count } = { count: 9 }) } catch (error) { refused = error.name }
export default { before, count, self: bump(), shadowed, refused, point: new Point, top: this, text: String(() => bump(a)) }`,
});
const forms = await load("forms.mjs");
console.log(forms, Object.isExtensible(forms), Object.getPrototypeOf(forms));
for (const name of ["arrow", "class", "generator", "named"]) console.log(await load(`${name}.mjs`));
// %%
const all = await load("all.mjs");
console.log(Object.keys(all), all.forms === forms, all.first(), all.own);
console.log((await load("user.mjs")).default);
// %%
forms.bump();
console.log(forms.count, all.count);
try { forms.a = 2; } catch (error: any) { console.log(error.name); }
