import fs from "node:fs";
import fsp from "node:fs/promises";
import { pathToFileURL } from "node:url";
async function probe(action: () => unknown) {
  try { console.log(await action()); } catch (e: any) { console.log(e.code, e.code.startsWith("ERR_") ? e.name : e.message); }
}
const tree = (root: string) => fs.readdirSync(root, { recursive: true }).sort().join(" ");
console.log(fs.mkdirSync("a/b/c", { recursive: true })?.endsWith("a"), fs.mkdirSync("a/b", { recursive: true }));
fs.writeFileSync("a/f", "\ufeffone\r\n", { mode: 0o600 });
fs.symlinkSync("f", "a/link");
fs.symlinkSync("nowhere", "dangling");
fs.symlinkSync("a/b", "to-folder");
// %%
await probe(() => JSON.stringify([fs.readFileSync("a/link", "utf8"), fs.readFileSync(pathToFileURL("a/f"), "hex"), fs.readFileSync(Buffer.from("a/f"), { encoding: "latin1" })]));
await probe(() => [fs.readlinkSync("a/link"), fs.realpathSync("a/link").endsWith("/a/f"), fs.existsSync("dangling"), fs.lstatSync("dangling").isSymbolicLink()]);
await probe(() => tree("."));
await probe(async () => (await fsp.readdir(".", { recursive: true, withFileTypes: true })).map((e) => `${e.parentPath}:${e.name}`).sort().join(" "));
for (const action of [
  () => fs.readFileSync(""), () => fs.readFileSync("a"), () => fs.readFileSync("a\0"), () => fs.readFileSync("a/f", "utf9" as any),
  () => fs.statSync("a/f/x"), () => fs.renameSync("no", "other"), () => fs.copyFileSync("no", "other"),
  () => fs.copyFileSync("a/f", "a/link", fs.constants.COPYFILE_EXCL), () => fs.symlinkSync("x", "a/f"), () => fs.linkSync("no", "other"),
  () => fs.unlinkSync("a"), () => fs.rmSync("no"), () => fs.rmSync("no", { force: true }), () => fs.readlinkSync("a/f"),
  () => fs.mkdirSync("a/f", { recursive: true }), () => fs.mkdirSync("x/y"), () => fs.readdirSync("no"),
  () => fs.openSync("a/f", "q"), () => fs.chmodSync("no", 0o600), () => fs.accessSync("no"), () => fs.utimesSync("no", 0, 0),
  () => fsp.cp("a", "copy"), () => fsp.cp("a", "a/b/inside", { recursive: true }), () => fsp.cp("a/f", "a/f"), () => fsp.cp("a/f", "a/b"),
  () => fsp.readFile("a/f", { signal: AbortSignal.abort() }).catch((e) => e.name),
]) await probe(action);
// %%
fs.copyFileSync("a/f", "a/link");
fs.utimesSync("a/f", new Date(1500), new Date("2020-01-02T03:04:05.678Z"));
const big = fs.statSync("a/f", { bigint: true });
console.log(fs.statSync("a/f").mtime, big.size, big.atimeMs, big.isFile(), (big.mode & 0o777n).toString(8));
fs.cpSync("a", "deep/copy", { recursive: true, preserveTimestamps: true, verbatimSymlinks: true, filter: (from) => !from.endsWith("/c") });
console.log(tree("deep"), fs.readlinkSync("deep/copy/link"), fs.statSync("deep/copy/f").mtime.getUTCFullYear());
fs.writeFileSync("deep/copy/f", "kept");
await fsp.cp("a/f", "deep/copy/f", { force: false, filter: async () => true });
await probe(() => fsp.cp("a/f", "deep/copy/f", { force: false, errorOnExist: true }));
console.log(fs.readFileSync("deep/copy/f", "utf8"));
// %%
fs.writeFileSync(Buffer.from([...Buffer.from("deep/"), 0xff]), "");
console.log(fs.readdirSync("deep", "buffer"));
fs.symlinkSync("../a", "deep/out");
fs.rmSync("deep", { recursive: true });
fs.rmSync("to-folder", { recursive: true });
console.log(tree("."), /^tmp-\w{6}$/.test(await fsp.mkdtemp("tmp-")), fs.statfsSync(".").bsize > 0);
