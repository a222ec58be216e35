// Drives the pi extension as pi does. pi itself needs a newer Node than these tests do.

import assert from "node:assert/strict";

const loaded = await import(new URL("../../../../examples/pi/index.ts", import.meta.url).href);
const extension = loaded.default.default ?? loaded.default;

function startSession(id: string) {
  let tool: any;
  const handlers = new Map<string, () => void>();
  extension({ registerTool: (definition: unknown) => (tool = definition), on: handlers.set.bind(handlers) });
  const context = { cwd: process.cwd(), sessionManager: { getSessionId: () => id } };
  return {
    run: (code: string, signal?: AbortSignal) => tool.execute("call", { code }, signal, undefined, context),
    end: handlers.get("session_shutdown")!,
  };
}

const first = startSession("a");
await first.run("const kept = 41");
await assert.rejects(first.run("for (;;);", AbortSignal.abort()), /cell 2: cancelled/);
first.end();

const [resumed, other] = [startSession("a"), startSession("b")];
assert.deepEqual((await resumed.run("display(Uint8Array.of(255, 216, 255)); kept + 1")).content, [
  { type: "text", text: "cell 3: ok\n[image/jpeg, 3 bytes]\n42" },
  { type: "image", data: "/9j/", mimeType: "image/jpeg" },
]);
await assert.rejects(other.run("kept"), /ReferenceError: kept is not defined/);
// A line separator ends no message, and neither does the end of a pipe's chunk.
const printed = await other.run(String.raw`console.log("é".repeat(60_000), "a\u2028b")`);
assert.ok(printed.content[0].text.endsWith("éé a\u2028b"));
resumed.end();
other.end();
console.log("done");
