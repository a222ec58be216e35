import path from "node:path";
const folders = ["", ".", "..", "/", "//", "a", "a/", "./a", "a/..", "a/../..", "/a/.b", "../a//b"];
const names = ["", ".", "..", "...", "-", "x", ".x", "x.y", "x/", "/x", "../x"];
for (const folder of folders) console.log(names.map((name) => path.join(folder, name)).join(" "));
// %%
const paths = ["a", "a/b", "a/b/", "a/b/../c", "a//b", "ab/c", "/a", "/a/b.c", "/a/.b", "/a/b.c/", "a/.."];
for (const to of paths) {
  const from = to.startsWith("/") ? ["/", "/a", "/a/"] : ["a", "a/", "a/b"];
  const parts = [path.dirname(to), path.basename(to), path.extname(to)];
  console.log(JSON.stringify([...parts, ...from.map((start) => path.relative(start, to))]));
}
