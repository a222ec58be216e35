// Other servers, mounted in `cellkeep mcp` and `cellkeep exec`.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

import { createMcpHandler } from "@modelcontextprotocol/server";

import { connect, isStateless, read, until } from "./harness.mts";
import { shop } from "./shop.mts";

const handler = createMcpHandler(shop);
const http = createServer(async (request, response) => {
  const { method, headers } = request;
  if (request.url?.includes("key=")) return void request.socket.destroy();
  if (headers.authorization !== "Bearer sesame") return void response.writeHead(403).end();
  const body = method === "POST" ? new Uint8Array(await buffer(request)) : undefined;
  const answer = await handler.fetch(new Request(url, { method, headers: headers as Record<string, string>, body }));
  response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
});
await once(http.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`;

Object.assign(process.env, { SHOP_TOKEN: "sesame", NO_PROXY: "127.0.0.1", no_proxy: "127.0.0.1" });
const script = fileURLToPath(new URL("shop-stdio.mts", import.meta.url));
const mcpServers = {
  shop: {
    command: process.execPath,
    args: [...process.execArgv, script, isStateless ? "stateless" : "any"],
    env: { GREETING: "${UNSET_GREETING:-good day}" },
  },
  "far-shop": { type: "http", url, headers: { Authorization: "Bearer ${SHOP_TOKEN}" } },
  broken: { command: "./no-such-program" },
  unreachable: { url: `${url}?key=\${SHOP_TOKEN}` },
  off: { command: "./no-such-program", disabled: true },
};
writeFileSync("servers.json", `\ufeff${JSON.stringify({ mcpServers }, null, 2).replaceAll("\n", "\r\n")}`);

const server = await connect("--mcp-config", "servers.json");
const [{ description }] = (await server.client.listTools()).tools;
assert.match(description!, /Servers: broken, far-shop, shop, unreachable$/);
await server.run("1");
assert.ok(!existsSync("shop.log"), "a server starts on first use");

assert.match(await server.run(`await tools.shop.get_price({ item: "tea" })`), /=> \{ cents: 250 \}$/);
assert.match(await server.run(`await tools["far-shop"].get_price({ item: "tea" })`), /=> \{ cents: 250 \}$/);
assert.match(await server.run("await tools.shop.greet()"), /=> 'good day'$/);
assert.match(await server.fail(`await tools.shop.get_price({ item: "gold" })`), /ToolError: gold is not for sale/);
assert.match(await server.fail("await tools.shop.getPrice({})"), /did you mean shop\.get_price\?/);
assert.match(await server.fail("await tools.shpo.greet()"), /did you mean shop\.greet\?/);
assert.match(await server.fail(`await tools.shop.greet("you")`), /takes one object/);
assert.match(await server.fail("await tools.broken.x()"), /broken could not be started: \.\/no-such-program/);
assert.match(await server.fail("await tools.unreachable.x()"), /key=\$\{SHOP_TOKEN\}/);

const found = await server.run(`console.log(await tools.search("item prices"))`);
const signature = `/** The price of an item */
tools.shop.get_price(input: {
  /** Its name */
  item: string;
  size?: "small" | "large";
}): Promise<{
  cents: number;
}>;`;
assert.ok(found.includes(signature) && found.includes(`tools["far-shop"].get_price(`), found);
assert.match(found, /\/\/ the server broken could not be started/);
assert.doesNotMatch(found, /greet/);

const abort = new AbortController();
const hanging = server.call("scratchpad", { code: "await tools.shop.hang()" }, { signal: abort.signal });
await until(() => read("shop.log").includes("hanging"));
abort.abort();
await assert.rejects(hanging);
await until(() => read("shop.log").includes("cancelled"));

assert.match(await server.fail("await tools.shop.die()"), /shop went away before it answered/);
assert.match(await server.run("await tools.shop.greet()"), /=> 'good day'$/);
await server.client.close();

const flags = ["exec", "--mcp-config", "servers.json", "await tools.shop.greet()"];
assert.equal(execFileSync("cellkeep", flags, { encoding: "utf8" }), "'good day'\n");
const isRunning = (pid: string) => /^State:\s+[^Z\s]/m.test(read(`/proc/${pid}/status`));
await until(() => [...read("shop.log").matchAll(/started (\d+)/g)].every(([, pid]) => !isRunning(pid)));
http.close();
http.closeAllConnections();
console.log("done");
