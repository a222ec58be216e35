import path from "node:path";
const show = (...values: unknown[]) => console.log(JSON.stringify(values));
const { posix, win32 } = path;
for (const p of ["//", "///", "//a", "//a/", "//a/b", "///a", "///a//b", "//.", "/a//", "a//b", "a/b"]) {
  show(p, posix.dirname(p), posix.basename(p), posix.normalize(p), posix.parse(p), posix.join(p, "name"));
}
// %%
for (const p of ["/", "\\\\host\\share.x", "//host/share/", "a/../C:b", "a\\C:", "ab:", "a:b:c", "C:a.b", "C:\\"]) {
  show(p, win32.basename(p), win32.extname(p), win32.normalize(p), win32.toNamespacedPath(win32.resolve("\\", p)));
}
for (const [a, b] of [["/", "/a/b"], ["\\", "\\a\\b"], ["//", "a/b"], ["//host", "share"], ["a", "C:"], ["", "//host/share"]]) show(win32.join(a, b));
show(win32.relative("/a/b", "/c"), win32.relative("/", "/c"), win32.relative("C:/a", "C:/c"), win32.toNamespacedPath("/"));
