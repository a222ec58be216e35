import { exec, execFile, execSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
const upper = spawn("tr", ["a-z", "A-Z"]), events: string[] = [];
for (const name of ["spawn", "exit", "close"]) upper.on(name, (...args) => events.push([name, ...args].join()));
upper.stdin.end("é".repeat(200_000) + "end");
const [shouted] = await Promise.all([text(upper.stdout), once(upper, "close")]);
console.log(shouted.length, shouted.slice(-4), events, upper.exitCode, upper.kill(), upper.spawnargs);
// %%
const source = spawn("seq", ["3"]), sum = spawn("wc", ["-l"], { stdio: [source.stdout, "pipe", "inherit"] });
console.log((await text(sum.stdout)).trim());
const log = fs.openSync("log", "w");
await once(spawn("sh", ["-c", "echo out; echo err >&2"], { stdio: ["ignore", log, log] }), "close");
fs.closeSync(log);
console.log(fs.readFileSync("log", "utf8"));
execSync("echo inherited", { stdio: "inherit" });
await once(spawn("echo", ["inherited later"], { stdio: "inherit" }), "close");
console.log(await once(spawn("echo", ["unread"]), "close"));
// %%
const idle = spawn("cat");
console.log(idle.kill("SIGINT"), await once(idle, "close"), idle.killed, idle.signalCode);
console.log(await once(spawn("cat", { timeout: 20, killSignal: "SIGKILL" }), "close"));
const controller = new AbortController(), aborted = spawn("cat", { signal: controller.signal });
const failure = once(aborted, "error");
controller.abort();
console.log((await failure)[0].name);
const absent = spawn("no-such-program", ["x"]);
const [{ message, errno, syscall, spawnargs }] = await once(absent, "error");
console.log(absent.pid, message, errno, syscall, spawnargs);
// %%
const run = promisify(exec);
await run("seq 100000", { maxBuffer: 10 }).catch((error) => console.log(error.code, JSON.stringify(error.stdout)));
await run("echo why >&2; exit 4").catch((error) => console.log(JSON.stringify(error.message), error.code, error.cmd));
console.log(await promisify(execFile)("printf", ["hi"], { encoding: "buffer" }), (await run("pwd", { cwd: "/" })).stdout);
try { execSync("echo out; echo why >&2; exit 4", { stdio: "pipe", encoding: "utf8" }); } catch (error: any) { console.log(JSON.stringify(error.message), error.status, error.output); }
console.log(spawnSync("/bin/sh", ["-c", "echo $0 ${HOME-none} $N"], { argv0: "named", env: { N: 1 as any } }).stdout.toString());
console.log(spawnSync("true", { input: "x".repeat(10) }).status, spawnSync("true", { cwd: "absent" }).error?.message, spawnSync("true", { stdio: "ignore" }).output);
console.log(execSync("(sleep 0.1; echo late) &", { encoding: "utf8" }));
for (const bad of [() => spawn(""), () => spawn("a\0"), () => spawn("a", "b" as any), () => spawnSync("true", { killSignal: "SIGNO" as any }), () => process.kill(2 ** 30, 0)]) {
  try { bad(); } catch (error: any) { console.log(error.code); }
}
