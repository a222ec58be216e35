import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
const run = async (count: number, ...stages: any[]) => {
  const source = Readable.from(Array(count).fill("a"));
  console.log(await (pipeline as any)(source, ...stages).catch((error: any) => error.code));
};
const through = () => new PassThrough({ objectMode: true });
const first = async (chunks: any) => { for await (const chunk of chunks) return chunk; };
async function* ignoring() { yield "b"; }
async function* taking(chunks: any) { yield await first(chunks); }
await run(99, async () => 5);
await run(99, first);
await run(99, async (chunks: any) => (await chunks[Symbol.asyncIterator]().next()).value);
await run(99, ignoring, text);
await run(99, ignoring, through().resume());
await run(99, taking, text);
// %%
await run(99, through(), first);
await run(99, through(), taking, through().resume());
await run(2, through(), async () => 5);
await run(99, through(), async (chunks: any) => (await text(chunks)).length);
console.log(await text(Readable.from(["\ud83d", "\ude00", Buffer.of(0xc3), Buffer.of(0xa9)])), await text(Readable.from([{}])).catch((error) => error.name));
