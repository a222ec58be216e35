// The shop on standard input and output. With the argument `stateless`, it refuses the handshake of 2025.

import { serveStdio } from "@modelcontextprotocol/server/stdio";

import { note, shop } from "./shop.mts";

note(`started ${process.pid}`);
serveStdio(shop, { legacy: process.argv[2] === "stateless" ? "reject" : "serve" });
