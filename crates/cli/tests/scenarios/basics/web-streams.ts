import { Duplex, PassThrough, Readable, Writable } from "node:stream";
import { blob, text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
const attempt = async (body: () => unknown) => {
  try { console.log(await body()); } catch (error: any) { console.log(error.name, error.code, error.message); }
};
const web = Readable.toWeb(Readable.from(["a", "b"], { objectMode: false }));
// %%
const seen: unknown[] = [];
const failing = () => new ReadableStream({ pull: (controller) => controller.error(new Error("web broke")) });
for (const body of [
  () => text(web),
  () => text(Readable.fromWeb(new Blob(["from a blob"]).stream())),
  () => text(Readable.fromWeb(failing())),
  () => text(Readable.toWeb(new Readable({ read() { this.destroy(new Error("node broke")); } }))),
  () => pipeline(new Blob(["é"]).stream(), new TextDecoderStream(), new WritableStream({ write: (chunk) => void seen.push(chunk) })),
  () => ReadableStream.from(["c"]).pipeTo(Writable.toWeb(new Writable({ write: (chunk, _, done) => (seen.push(chunk), done()) }))),
  () => text(Duplex.fromWeb(new TransformStream()).end("both")),
  () => text(ReadableStream.from(["through"]).pipeThrough(Duplex.toWeb(new PassThrough()))),
  async () => { const source = new PassThrough(); await Readable.toWeb(source).cancel(); return source.destroyed; },
  async () => (await blob(Readable.from(["abc"]))).size,
  () => seen,
]) await attempt(body);
