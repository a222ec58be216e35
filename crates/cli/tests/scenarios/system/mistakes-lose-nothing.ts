import { execFile, execSync } from "node:child_process";
import fs from "node:fs";
const attempt = (work: () => unknown) => { try { return work(); } catch (error: any) { return error.code; } };
fs.mkdirSync("d/e", { recursive: true });
fs.writeFileSync("d/f", "kept");
const wrong: any = { recursive: "false" };
console.log(attempt(() => fs.rmSync("d", wrong)), attempt(() => fs.rmdirSync("d", wrong)), attempt(() => fs.mkdirSync("m/n", wrong)));
console.log(attempt(() => fs.cpSync("d", "copy", wrong)), attempt(() => fs.rmSync("d/f", { force: "no" as any })), fs.readdirSync("."));
console.log(await fs.promises.writeFile("d/f", ["new"], { signal: AbortSignal.abort() }).catch((error) => error.name));
console.log(fs.readFileSync("d/f", "utf8"), fs.globSync(""), attempt(() => process.kill(null as any)));
// %%
fs.symlinkSync("d/f", "link");
fs.symlinkSync("link", "second");
attempt(() => fs.cpSync("second", "link"));
console.log(fs.readFileSync("link", "utf8"));
fs.symlinkSync("d/e", "deep");
fs.cpSync("deep/..", "out", { recursive: true });
console.log(fs.readdirSync("out"));
// %%
console.log(execSync("printf a", { maxBuffer: 0, encoding: "utf8" }));
console.log(await new Promise((resolve) => (execFile as any)("printf", ["b"], (_: unknown, text: string) => resolve(text), undefined)));
