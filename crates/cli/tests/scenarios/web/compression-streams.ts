import { CompressionStream } from "node:stream/web";
import { gunzipSync } from "node:zlib";
const text = "café ☕ ".repeat(50_000);
const through = (data: any, stream: any) => new Response(new Blob([data]).stream().pipeThrough(stream));
for (const format of ["gzip", "deflate", "deflate-raw"] as const) {
  const packed = await through(text, new CompressionStream(format)).bytes();
  console.log(format, packed.length < 5000, (await through(packed, new DecompressionStream(format)).text()) === text);
  for (const damaged of [packed.subarray(0, 20), Uint8Array.of(255, 255, 255, 255)]) {
    console.log(await through(damaged, new DecompressionStream(format)).text().catch(() => "refused"));
  }
}
const gzip = new CompressionStream("gzip");
const [writer, packed] = [gzip.writable.getWriter(), new Response(gzip.readable).bytes()];
await writer.write(new TextEncoder().encode("before "));
await writer.write(new TextEncoder().encode("and after"));
await writer.close();
console.log(gunzipSync(await packed).toString());
