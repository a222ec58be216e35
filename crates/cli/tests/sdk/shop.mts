// An MCP server to mount, on the official SDK.

import { appendFileSync } from "node:fs";

import { fromJsonSchema, McpServer } from "@modelcontextprotocol/server";

const text = (text: string) => ({ content: [{ type: "text" as const, text }] });

/** Tells the test what the server has seen. */
export const note = (event: string) => appendFileSync("shop.log", `${event}\n`);

export function shop() {
  const server = new McpServer({ name: "shop", version: "1" });
  server.registerTool(
    "get_price",
    {
      description: "The price of an item",
      inputSchema: fromJsonSchema<{ item: string }>({
        type: "object",
        properties: { item: { type: "string", description: "Its name" }, size: { enum: ["small", "large"] } },
        required: ["item"],
      }),
      outputSchema: fromJsonSchema({ type: "object", properties: { cents: { type: "integer" } }, required: ["cents"] }),
    },
    ({ item }) =>
      item === "tea"
        ? { ...text("250"), structuredContent: { cents: 250 } }
        : { ...text(`${item} is not for sale`), isError: true },
  );
  server.registerTool("greet", {}, () => text(process.env.GREETING ?? "hello"));
  server.registerTool("hang", {}, ({ mcpReq: { signal } }) => {
    note("hanging");
    return new Promise(() => signal.addEventListener("abort", () => note("cancelled")));
  });
  server.registerTool("die", {}, () => process.exit(1));
  return server;
}
