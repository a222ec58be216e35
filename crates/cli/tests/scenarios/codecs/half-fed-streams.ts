// Every stream here is half fed at the end of a cell.
import zlib from "node:zlib";
const api = zlib as any;
const { BROTLI_PARAM_QUALITY, BROTLI_PARAM_LGWIN, Z_FULL_FLUSH, Z_SYNC_FLUSH } = zlib.constants;
const data = Buffer.from(Array.from({ length: 70_000 }, (_, i) => `row ${(i * i) % 9973} of the ${i % 7 ? "day" : "night"}`).join("\n"));
const dictionary = Buffer.from("row 1 of the day\nrow 4 of the night");
const kinds: [string, string, object][] = [
  ["Gzip", "Gunzip", {}],
  ["Gzip", "Unzip", { level: 0 }],
  ["Deflate", "Inflate", { dictionary, level: 1 }],
  ["Deflate", "Inflate", { windowBits: 9 }],
  ["DeflateRaw", "InflateRaw", { dictionary }],
  ...[0, 1, 2, 5].map((quality) => ["BrotliCompress", "BrotliDecompress", { params: { [BROTLI_PARAM_QUALITY]: quality, [BROTLI_PARAM_LGWIN]: quality === 2 ? 10 : 22 } }] as any),
];
const sync = (name: string) => api[`${name[0].toLowerCase()}${name.slice(1)}Sync`];
function tap(name: string, options: object) {
  const stream = api[`create${name}`](options);
  const chunks: Buffer[] = [];
  stream.on("data", (chunk: Buffer) => chunks.push(chunk));
  return {
    stream,
    sofar: () => Buffer.concat(chunks),
    write: (bytes: Uint8Array | string) => new Promise((resolve) => stream.write(bytes, resolve)),
    flush: (...kind: number[]) => new Promise((resolve) => stream.flush(...kind, resolve)),
    end: (bytes?: Uint8Array) => new Promise<Buffer>((resolve, reject) => stream.on("error", reject).on("end", () => resolve(Buffer.concat(chunks))).end(bytes)),
  };
}
const runs = kinds.map(([pack, unpack, options]) => ({ unpack, options, packed: sync(pack)(data, options), packer: tap(pack, options), unpacker: tap(unpack, { ...options, params: undefined }) }));
const third = (bytes: Buffer, index: number) => bytes.subarray([0, 3, bytes.length >> 1][index], [3, bytes.length >> 1, -2][index]);
const feed = (index: number) => Promise.all(runs.flatMap(({ packer, unpacker, packed }) => [packer.write(third(data, index)), unpacker.write(third(packed, index))]));
await feed(0);
const web = new CompressionStream("gzip");
const webWriter = web.writable.getWriter();
const webReader = web.readable.pipeThrough(new DecompressionStream("gzip")).getReader();
const webChunks: Uint8Array[] = [];
const webDone = (async () => { for (let next; !(next = await webReader.read()).done; ) webChunks.push(next.value); })();
// %%
await feed(1);
await webWriter.write(data.subarray(0, 600_000));
// %%
await feed(2);
// %%
for (const { unpack, options, packed, packer, unpacker } of runs) {
  const streamed = await packer.end(data.subarray(-2));
  const unpacked = await unpacker.end(packed.subarray(-2));
  const { buffer, engine } = sync(unpack)(streamed, { ...options, params: undefined, info: true });
  console.log(unpack, buffer.equals(data), engine.bytesWritten === streamed.length, unpacked.equals(data), unpacker.stream.bytesWritten === packed.length);
}
await webWriter.write(data.subarray(600_000));
await webWriter.close();
await webDone;
console.log(Buffer.concat(webChunks).equals(data));
// Each flush makes all that was written readable, and what follows still refers to it.
const talkers = [tap("Gzip", {}), ...[1, 9, 11].map((quality) => tap("BrotliCompress", { params: { [BROTLI_PARAM_QUALITY]: quality } }))];
const line = "the quick brown fox jumps over the lazy dog, again and again\n";
const heard = () => talkers.map(({ sofar }, index) => (index ? zlib.brotliDecompressSync(sofar(), { finishFlush: 1 }) : zlib.gunzipSync(sofar(), { finishFlush: Z_SYNC_FLUSH })).length).join();
for (const talker of talkers) for (const text of ["", "a", "", line]) await talker.write(text).then(() => talker.flush());
console.log(heard());
// %%
for (const talker of talkers) {
  const before = talker.sofar().length;
  await talker.write(line);
  await talker.flush();
  if (talker === talkers[2]) console.log(talker.sofar().length - before < 30);
}
console.log(heard());
await talkers[0].flush(Z_FULL_FLUSH);
const restart = talkers[0].sofar().length;
const whole = await talkers[0].end(Buffer.from(line));
console.log(String(zlib.inflateRawSync(whole.subarray(restart))) === line, zlib.gunzipSync(whole).length);
for (const talker of talkers.slice(1)) console.log(String(zlib.brotliDecompressSync(await talker.end())) === `a${line}${line}`);
// %%
const outcome = (name: string, bytes: Buffer, options = {}) => tap(name, options).end(bytes).then(String, (error) => `${error.code} ${error.message}`);
const member = zlib.gzipSync("ab");
const named = Buffer.concat([Buffer.from([31, 139, 8, 8, 0, 0, 0, 0, 0, 3]), Buffer.from("name.txt\0"), member.subarray(10)]);
const flipped = (bytes: Buffer, at: number) => bytes.map((byte, index) => (index === bytes.length + at ? ~byte : byte)) as Buffer;
for (const bytes of [named, Buffer.concat([member, named, Buffer.alloc(5)]), flipped(member, -6), flipped(member, -1), member.subarray(0, 10), member.subarray(0, -1), Buffer.from("junk")]) console.log(await outcome("Gunzip", bytes));
const shared = zlib.deflateSync("row 1", { dictionary });
for (const given of [dictionary, data, undefined]) console.log(await outcome("Inflate", shared, { dictionary: given }));
console.log(await outcome("Inflate", flipped(zlib.deflateSync("ab"), -1)), (await outcome("InflateRaw", Buffer.alloc(9, 255))).split(" ")[0]);
