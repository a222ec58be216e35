// Embeds a pad, lends it a tool, and cancels a cell that never ends.

import { Cellkeep } from "./client.mts";

const pad = new Cellkeep("typescript-example");
const cents: Record<string, number> = { tea: 250, cake: 400 };
await pad.lend({ price: ({ item }) => cents[item] });

await pad.exec(`const prices = await Promise.all(["tea", "cake"].map((item) => tools.price({ item })))`);

const stop = new AbortController();
const spinning = await pad.exec(`console.log("spinning"); for (;;);`, {
  signal: stop.signal,
  onOutput: () => stop.abort(),
});
console.log("status:", spinning.status);

console.log("total:", (await pad.exec("prices.reduce((a, b) => a + b)")).result);
pad.close();
