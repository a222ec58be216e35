import { fork, spawn } from "node:child_process";
import { on, once } from "node:events";
import { writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
writeFileSync(
  "worker.cjs",
  `process.send({ args: process.argv.slice(2) });
  process.on("message", (message) => process.send(message.length ?? message));
  process.on("disconnect", () => console.log("disconnected"));`,
);
const worker = fork("worker.cjs", ["a b"], { silent: true, execArgv: [] });
const said = text(worker.stdout!);
console.log((await once(worker, "message"))[0], worker.connected);
worker.send("é\n".repeat(500_000));
worker.send({ nested: [1, null] });
worker.send("last");
for await (const [answer] of on(worker, "message")) {
  console.log(answer);
  if (answer === 4) break;
}
worker.disconnect();
console.log(await once(worker, "exit"), worker.connected, await said);
console.log(await new Promise((resolve) => worker.send(1, (error: any) => resolve(error.code))));
// %%
const program = "for (let i = 0; i < 3000; i++) process.send(i); process.exitCode = 3";
const counter = spawn("node", ["-e", program], { stdio: ["ignore", "ignore", "inherit", "ipc"] });
let [total, isDisconnected] = [0, false];
counter.on("message", (count: number) => (total += count)).on("disconnect", () => (isDisconnected = true));
console.log(await once(counter, "close"), total, isDisconnected, counter.connected);
const [missing] = await once(fork("worker.cjs", { execPath: "no-such-node" }), "error");
console.log(missing.code);
try {
  fork("worker.cjs", { stdio: ["pipe", "pipe", "pipe"] });
} catch (error: any) {
  console.log(error.code);
}
