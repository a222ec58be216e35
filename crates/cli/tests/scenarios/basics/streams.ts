import stream, { Duplex, PassThrough, Readable, Transform, Writable, compose, duplexPair } from "node:stream";
import { buffer, json, text } from "node:stream/consumers";
import { finished, pipeline } from "node:stream/promises";
import { once } from "node:events";
const attempt = async (body: () => unknown) => {
  try { console.log(await body()); } catch (error: any) { console.log(error.name, error.code, error.message); }
};
const turn = () => new Promise((resolve) => setImmediate(resolve));
function traced<T extends stream>(target: T, log: unknown[]) {
  for (const name of ["end", "finish", "drain", "close", "error"]) target.on(name, (error) => log.push(error?.code ?? error?.message ?? name));
  return target;
}
const sink = (into: unknown[], options = {}) => new Writable({ ...options, write: (chunk, _, done) => (into.push(String(chunk)), setImmediate(done)) });
const upper = () => new Transform({ transform: (chunk, _, done) => done(null, String(chunk).toUpperCase()), flush: (done) => done(null, "!") });
const halfway = upper().setEncoding("utf8");
halfway.write("before ");
// %%
halfway.end("after");
console.log(await text(halfway), halfway instanceof Writable, halfway instanceof stream);
let log: unknown[] = [];
const slow = traced(sink(log, { highWaterMark: 2 }), log);
log.push(slow.write("a"), slow.write("b", () => log.push("written")), slow.writableLength, slow.writableNeedDrain);
await once(slow, "drain");
slow.end("c", () => log.push("ended"));
await finished(slow);
slow.write("late", (error: any) => log.push(error.code));
await turn();
console.log(log);
log = [];
const batched = new Writable({ writev: (writes, done) => (log.push(writes.length), done()), construct: (done) => setImmediate(done), final: (done) => (log.push("final"), done()) });
batched.cork(); batched.write("a"); batched.write("b"); batched.end("c");
await finished(traced(batched, log));
const failing = traced(new Writable({ write: (_, __, done) => done(new Error("full")) }), log);
failing.write("a"); failing.write("b", (error) => log.push(`b ${error?.message}`));
await turn();
console.log(log, failing.destroyed, failing.errored?.message, failing.writable);
// %%
const source = new Readable({ read() {} });
for (const chunk of ["abc", "def", null]) source.push(chunk);
console.log(source.read(2), source.read(2), source.unshift(Buffer.from("x")), source.read(9), source.read(), source.readableEnded);
let made = 0;
const endless = new Readable({ highWaterMark: 4, read() { made++; this.push("ab"); } });
endless.pipe(new Writable({ highWaterMark: 4, write() {} }));
await turn();
console.log(made, endless.isPaused(), endless.readableLength);
const [left, right] = [[], []];
const shared = Readable.from(["1", "2", "3"]);
await Promise.all([finished(shared.pipe(sink(left, { highWaterMark: 1 }))), finished(shared.pipe(sink(right)))]);
const split = new PassThrough({ encoding: "utf8" });
for (const byte of Buffer.from("€😀")) split.write(Buffer.of(byte));
console.log(left, right, await split.end().toArray());
function Legacy(this: any) { Readable.call(this, { objectMode: true }); }
Object.setPrototypeOf(Legacy.prototype, Readable.prototype);
Legacy.prototype._read = function () { this.push(0); this.push(""); this.push(null); };
console.log(await new (Legacy as any)().toArray());
// %%
const broken = () => Readable.from((async function* () { yield "a"; throw new Error("source broke"); })());
const doubled = async function* (chunks: AsyncIterable<unknown>) { for await (const chunk of chunks) yield `${chunk}${chunk}`; };
const [middle, last] = [upper(), sink([])];
for (const body of [
  () => pipeline(Readable.from(["a", "b"]), upper(), doubled, text),
  () => pipeline(["a"], doubled, upper(), new PassThrough().resume()),
  () => pipeline(broken(), middle, last),
  () => [middle.destroyed, last.destroyed],
  () => pipeline(broken(), doubled, text),
  () => pipeline(Readable.from(["a", "b", "c"]), async (chunks) => { for await (const chunk of chunks) return chunk; }),
  () => pipeline(Readable.from(["a"]), async function* (chunks) { for await (const chunk of chunks) { yield chunk; throw new Error("stage broke"); } }, sink([])),
  () => pipeline(Readable.from(["a"]), async (chunks) => { for await (const _ of chunks) throw new Error("end broke"); }),
  () => pipeline(new PassThrough(), sink([]), { signal: AbortSignal.abort() }),
  () => pipeline(new PassThrough(), text, { signal: AbortSignal.abort() }),
  () => pipeline(new Readable({ read() { this.destroy(); } }), sink([])),
  () => pipeline(Readable.from(["a"]), new Writable({ write: (_, __, done) => done(new Error("sink broke")) })),
  async () => { const open = sink([]); await pipeline(Readable.from(["a"]), open, { end: false }); return open.writableEnded; },
  () => pipeline(Readable.from(["to stdout\n"]), process.stdout),
  () => finished(new PassThrough().destroy()),
  () => new Readable().toArray(),
  () => Readable.from([null]).toArray(),
  () => new PassThrough().write(1),
  () => json(Readable.from(['{"a"', ":1}"])),
  () => text({ [Symbol.asyncIterator]: () => ({ next: async () => ({ done: true }), return: async () => (console.log("closed early"), {}) }) } as any),
  () => buffer(Readable.from(Buffer.from("hi"))),
  () => text(compose(doubled, upper()).end("x")),
  () => text(Duplex.from(doubled).end("y")),
  () => Readable.from(["a"]).compose(doubled).toArray(),
  async () => { const seen: unknown[] = []; await finished(compose(upper(), sink(seen)).end("z")); return seen; },
  async () => { const [near, far] = duplexPair(); near.end("pair"); return (await once(far, "data")).join(); },
]) await attempt(body);
// %%
const numbers = () => Readable.from([1, 2, 3, 4, 5]);
let [running, most] = [0, 0];
const busy = async (n: number) => { most = Math.max(most, ++running); await turn(); running--; return n * 2; };
for (const body of [
  async () => [await numbers().map(busy, { concurrency: 3 }).toArray(), most],
  () => numbers().filter((n) => n % 2 === 1).flatMap((n) => [n, -n]).drop(1).take(3).toArray(),
  () => Promise.all([numbers().some((n) => n > 4), numbers().every((n) => n > 1), numbers().find((n) => n > 2), numbers().reduce((a, b) => a + b)]),
  () => numbers().forEach((n) => { if (n === 2) throw new Error("two"); }),
  () => broken().map((chunk) => chunk).toArray(),
  () => numbers().toArray({ signal: AbortSignal.abort() }),
  async () => { const all = numbers(); for await (const _ of all.iterator({ destroyOnReturn: false })) break; return [all.destroyed, await all.toArray()]; },
  async () => { const all = numbers(); for await (const _ of all) break; return all.destroyed; },
]) await attempt(body);
