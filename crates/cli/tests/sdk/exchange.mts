// A whole exchange with `cellkeep mcp`, from the list of tools to a killed server.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";

import { connect, gate, read, until } from "./harness.mts";

let server = await connect();

// The description's example and each of its claims.
const { tools } = await server.client.listTools();
const description = tools.find((tool) => tool.name === "scratchpad")!.description!;
assert.match(description, /after 30s/);
const readers = tools.filter((tool) => tool.annotations?.readOnlyHint).map((tool) => tool.name);
assert.deepEqual(readers, ["scratchpad_wait", "scratchpad_output", "scratchpad_vars", "scratchpad_history"]);
assert.equal(await server.ok("scratchpad_vars"), "the pad has no variables");
writeFileSync("app.log", "fine\nERROR one\nfine");
const [load, filter] = [...description.matchAll(/^\d\. (.*)$/gm)].map(([, code]) => code);
assert.equal(await server.run(load), "cell 1: ok\n=> 3");
assert.equal(await server.run(filter), "cell 2: ok\n=> [ 'ERROR one' ]");
assert.equal(
  await server.run(`const lines: string = (await sh("echo", [path.basename("a/b")])).stdout; console.error(lines); 1`),
  "cell 3: ok\nb\n\n=> 1",
);
await server.run(`const job = await jobs.start("cat"); await job.send("hi", { close: true }); await job.wait()`);
assert.match(await server.run("(await job.output()).stdout"), /'hi'/);
const png = Buffer.from("89504e470d0a1a0a", "hex");
writeFileSync("a.png", png);
const image = { type: "image", mimeType: "image/png", data: png.toString("base64") };
const shown = await server.call("scratchpad", { code: `display("a.png"); display(fs.readFileSync("a.png"))` });
assert.deepEqual(shown.images, [image, image]);

// Failures are tool errors.
assert.match(await server.fail("const x = null;\nx.y"), /^cell 7: error\nTypeError: .*\n {2}x\.y\n/);
assert.match(await server.fail(`display("app.log")`), /PNG, JPEG, GIF or WebP/);
assert.match(await server.failure("scratchpad", { code: "for (;;);", timeout_ms: 50 }), /^cell 9: timeout/);
assert.match(await server.failure("scratchpad", { code: "1", pda: "other" }), /unknown field `pda`/);
assert.match(await server.failure("scratchpad", { code: "1", pad: "../up" }), /not a valid name/);
assert.match(await server.failure("scratchpad"), /missing field `code`/);
await assert.rejects(server.call("nothing"), /no tool named nothing/);

// What a long reply leaves out can be read, with nothing missed.
const long = await server.run(
  `for (let i = 0; i < 4000; i++) console.log("😀 line", i); ({ [Symbol.for("nodejs.util.inspect.custom")]: () => "é".repeat(30_000) })`,
);
assert.match(long, /^cell 10: ok\n😀 line 0\n[^]*😀 line 3999\n=> é+\n\[.*\]\né+$/);
async function readOn(marker: string): Promise<string> {
  const [, next] = marker.match(/scratchpad_output (\{.*?\})/) ?? [];
  if (!next) return "";
  const [, page, rest] = (await server.ok("scratchpad_output", JSON.parse(next))).match(/^([^]*)\n(\[.*\])$/)!;
  return page + (await readOn(rest));
}
const [, start, moreOutput, resultStart, moreResult] = long.match(/ok\n([^]*?)\n(\[….*\])[^]*=> (é+)\n(\[.*\])/)!;
const output = start.slice(0, start.lastIndexOf("\n") + 1) + (await readOn(moreOutput));
assert.equal(output, Array.from({ length: 4000 }, (_, i) => `😀 line ${i}\n`).join(""));
assert.equal(resultStart + (await readOn(moreResult)), "é".repeat(30_000));
assert.match(await server.fail(`console.log("x".repeat(1e5)); throw new Error("y".repeat(1e5))`), /Error: y/);

// Progress shows the latest line, and cancelling the call cancels the cell.
const abort = new AbortController();
const onprogress = ({ message }: { message?: string }) => void (message === "halfway" && abort.abort());
const code = `const before = 1; console.log("halfway"); for (;;);`;
await assert.rejects(server.call("scratchpad", { code }, { signal: abort.signal, onprogress }));
assert.match(await server.failure("scratchpad_wait", { cell: 12 }), /^cell 12: cancelled\nhalfway/);

// Calls that overlap keep their order.
await Promise.all(["let order = ''", ...[..."abcdef"].map((letter) => `order += "${letter}"`)].map(server.run));
assert.match(await server.run("order"), /'abcdef'/);

// History.
assert.match(await server.ok("scratchpad_history"), /^12 +cancelled/m);
assert.equal(await server.ok("scratchpad_history", { cell: 12 }), code);
await server.ok("scratchpad_fork", { new: "branch", cell: 14 });
assert.match(await server.ok("scratchpad", { code: "order", pad: "branch" }), /variables: .*order\n.*\n=> 'a'$/);
await server.ok("scratchpad_rewind", { cell: 15 });
assert.match(await server.ok("scratchpad_vars"), /^order +string +'ab'$/m);

// Advice names calls and not commands, and each reaches the pad that it is about.
const pad = "p".repeat(200);
const onPad = (code: string) => server.ok("scratchpad", { code, pad });
const unmade = await server.failure("scratchpad_rewind", { cell: 1, pad });
assert.match(unmade, /; scratchpad makes one, and `cellkeep ls` .* for the user to run/);
const wide = await onPad(`for (let i = 0; i < 3000; i++) console.log("wide", i)`);
assert.match(await readOn(wide), /wide 2999\n$/);
await onPad(`void (async () => { ${gate("late")} console.log("at last") })()`);
writeFileSync("late", "");
while (!(await server.ok("scratchpad_output", { cell: 2, pad })).includes("at last"));
const notice = await onPad("1");
assert.doesNotMatch(notice, /cellkeep/);
assert.equal(await readOn(notice), "at last\n");

// A second agent is kept off the pad, and the name that it is given works.
const rival = await connect();
const [, fresh] = (await rival.failure("scratchpad", { code: "order = 'stolen'" })).match(/"pad": "(.*?)"/)!;
assert.equal(await rival.ok("scratchpad", { code: "typeof order", pad: fresh }), "cell 1: ok\n=> 'undefined'");
await rival.client.close();

// A killed server loses nothing: not what it answered, nor the cell that was running.
await server.run("class Counter { #n = 0; next = () => ++this.#n }; const counter = new Counter(); counter.next()");
const cutOff = server.run(`fs.writeFileSync("began", "yes"); ${gate("go")} counter.next()`);
await until(() => read("began") === "yes");
await Promise.all([assert.rejects(cutOff), server.kill()]);
writeFileSync("go", "");
server = await connect();
assert.match(
  await server.run("[order, counter.next()]"),
  /^\[scratchpad\] .*order.*counter\ncell \d+: ok\n=> \[ 'ab', 3 \]$/,
);
const status = JSON.parse(execFileSync("cellkeep", ["status", "--json"], { encoding: "utf8" }));
for (const pid of [status.guest_pid, status.keeper_pid]) process.kill(pid, "SIGKILL");
assert.match(await server.run("counter.next()"), /=> 4$/);
await server.client.close();

// A slow cell answers with its output so far, and goes on.
server = await connect("--pad", "slow", "--answer-after", "100ms");
let reply = await server.run(`console.log("early"); ${gate("later")} console.log("late"); 7`);
while (!reply.includes("early")) reply = await server.ok("scratchpad_wait", { cell: 1 });
assert.match(reply, /^cell 1: still running\. scratchpad_wait \{"cell": 1, "after": 1\}.*\nearly$/);
writeFileSync("later", "");
while (reply.includes("still running")) reply = await server.ok("scratchpad_wait", { cell: 1, after: 1 });
assert.equal(reply, "cell 1: ok\nlate\n=> 7");
assert.match(await server.run(gate("never")), /^cell 2: still running/);
assert.equal(await server.ok("scratchpad_cancel"), "cancelled cell 2");
await server.client.close();
console.log("done");
