import fs from "node:fs";
import path from "node:path";
const files = ["a/b/c.js", "a/b/d.ts", "a/.e/f.js", "a/g.js", ".h", "i1.txt", "i2.txt", "i10.txt", "x (1).md", "[id].tsx", "é.md"];
for (const file of files) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, "");
}
const patterns = ["*", "**", "**/", "a/**", "a/*/", "./a/*.js", "**/*.js", "**/.*", "a/.e/*", "**/b/**", "a/**/**/*.ts", "i{1..3}.txt", "i[!1].txt", "i[[:digit:]].txt", "i+([0-9]).txt", "a/b/!(c).*", "*.@(md|tsx)", "x (1).*", "?.md", "[[]id].tsx", "{a/{b,.e},none}/*.js", "a/b/../*.js", "a", "missing/*", "[", "a/g.js/*"];
// %%
for (const pattern of patterns) console.log(pattern, JSON.stringify(fs.globSync(pattern).sort()), JSON.stringify(files.filter((file) => path.matchesGlob(file, pattern) && !pattern.includes(".."))));
console.log(fs.globSync("**/*.js", { exclude: ["a/b/**"] }), fs.globSync(path.resolve("a/*.js")).map((file) => path.relative(".", file)));
console.log(fs.globSync("b/*", { cwd: "a", withFileTypes: true }).map((entry) => [entry.name, entry.isFile(), path.relative(".", entry.parentPath)]).sort());
console.log(await new Promise((resolve) => fs.glob("a/*.js", (error, found) => resolve([error, found]))));
