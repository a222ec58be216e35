// `cellkeep mcp` under the official client. The argument is the revision of the protocol to speak.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

import { type CallToolRequestOptions, Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

export const revision = process.argv[2];
export const isStateless = revision >= "2026";

export async function connect(...flags: string[]) {
  const mode = isStateless ? { pin: revision } : "legacy";
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  const env = process.env as Record<string, string>;
  const transport = new StdioClientTransport({ command: "cellkeep", args: ["mcp", ...flags], env });
  await client.connect(transport);
  assert.equal(client.getNegotiatedProtocolVersion(), revision);

  /** Checks what holds for every reply. */
  async function call(name: string, input: Record<string, unknown> = {}, options?: CallToolRequestOptions) {
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: input }, options);
    const [first, ...images] = content;
    assert.equal(structuredContent, undefined);
    assert.ok(first.type === "text" && first.text.length < 10_000);
    return { text: first.text, images, isError: isError === true };
  }

  /** The text of a call that must end well. */
  async function ok(name: string, input?: Record<string, unknown>) {
    const { text, isError } = await call(name, input);
    assert.ok(!isError, text);
    return text;
  }

  /** The text of a call that must fail. */
  async function failure(name: string, input?: Record<string, unknown>) {
    const { text, isError } = await call(name, input);
    assert.ok(isError, text);
    return text;
  }

  async function kill() {
    const closed = new Promise<void>((resolve) => (client.onclose = resolve));
    process.kill(transport.pid!, "SIGKILL");
    await closed;
  }

  const run = (code: string) => ok("scratchpad", { code });
  const fail = (code: string) => failure("scratchpad", { code });
  return { client, call, ok, failure, run, fail, kill };
}

/** A file's text, or nothing while there is none. */
export function read(path: string) {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** Waits for something that another process brings about. The limit only keeps a failure from hanging. */
export async function until(condition: () => boolean) {
  for (const start = Date.now(); !condition(); await setTimeout(5)) {
    assert.ok(Date.now() - start < 60_000, `it never happened: ${condition}`);
  }
}

/** Code that waits until the test makes that file. */
export const gate = (path: string) =>
  `while (!fs.existsSync("${path}")) await new Promise((resolve) => setTimeout(resolve, 5));`;
