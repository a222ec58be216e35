import path from "node:path";
const show = (...values: unknown[]) => console.log(JSON.stringify(values));
const { posix, win32 } = path;
for (const p of ["", ".", "..", "/", "//", "/a", "a/", "a//b//", "./a/./b/..", "../../a", "/../a", "a/..", "a/../", ".env", "a.tar.gz", "/x/.a.b", "a.", "/a/b.c/", "...", "é/ü.txt"]) {
  show(p, posix.normalize(p), posix.dirname(p), posix.basename(p), posix.extname(p), posix.isAbsolute(p), posix.parse(p));
  show(posix.join(p, "z"), posix.join("z", p), posix.join(p), posix.resolve("/r/s", p), posix.relative("/r", posix.resolve("/r/s", p)), posix.format(posix.parse(p)));
}
// %%
for (const p of ["", "C:", "C:a", "C:\\", "c:/a/../b.txt", "\\a\\b", "\\\\host\\share\\a\\..\\b", "//host/share/", "a\\b/", "..\\a"]) {
  show(p, win32.normalize(p), win32.dirname(p), win32.extname(p), win32.isAbsolute(p), win32.parse(p));
  show(win32.join(p, "z"), win32.resolve("C:\\r", p), win32.relative("C:\\R\\s", win32.resolve("C:\\r", p)));
}
show(path.basename("a.ts", ".ts"), path.basename("/x/.ts", ".ts"), path.format({ dir: "a", name: "b", ext: "c" }), path.join(), path.relative("/a", "/a"));
show(win32.toNamespacedPath("C:\\a"), win32.toNamespacedPath("\\\\h\\s\\a"), path.posix === path, win32.posix === path);
for (const bad of [() => path.join("a", undefined as any), () => path.resolve(1 as any), () => path.basename(null as any)]) {
  try { bad(); } catch (error: any) { show(error.code, error.message); }
}
