import zlib from "node:zlib";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
const attempt = (work: () => unknown) => { try { return String(work()); } catch (error: any) { return `${error.code} ${error.errno} ${error.message}`; } };
const data = Buffer.from(Array.from({ length: 60_000 }, (_, i) => ((i * 2654435761) % 4294967296).toString(36)).join(" "));
const pieces = (bytes: Buffer, size: number) => Readable.from(Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) => bytes.subarray(i * size, (i + 1) * size)));
const options = { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 4 } };
const idle = zlib.createGzip();
// %%
for (const [pack, unpack] of [["Gzip", "Gunzip"], ["Gzip", "Unzip"], ["Deflate", "Unzip"], ["Deflate", "Inflate"], ["DeflateRaw", "InflateRaw"], ["BrotliCompress", "BrotliDecompress"]]) {
  const api = zlib as any;
  const verb = (name: string) => name[0].toLowerCase() + name.slice(1);
  const streamed = await buffer(pieces(data, 70_001).pipe(api[`create${pack}`](options)));
  const small = api[`${verb(pack)}Sync`]("é".repeat(300));
  const checks = [
    api[`${verb(unpack)}Sync`](streamed).equals(data),
    (await promisify(api[verb(unpack)])(await promisify(api[verb(pack)])(data, options))).equals(data),
    (await buffer(Readable.from([streamed]).pipe(api[`create${unpack}`]({ chunkSize: 1024 })))).equals(data),
    (await buffer(pieces(small, 1).pipe(api[`create${unpack}`]()))).length,
    api[`${verb(unpack)}Sync`](api[`${verb(pack)}Sync`]("")).length,
  ];
  console.log(pack, checks.join(), attempt(() => api[`${verb(unpack)}Sync`](small.subarray(0, -2))), attempt(() => api[`${verb(unpack)}Sync`]("")));
  console.log(attempt(() => api[`${verb(unpack)}Sync`](Buffer.alloc(30, 255))));
}
// %%
const member = zlib.gzipSync("ab");
for (const tail of [member, Buffer.alloc(9), Buffer.from("junk")]) console.log(attempt(() => zlib.gunzipSync(Buffer.concat([member, tail]))));
console.log(attempt(() => zlib.gunzipSync(Buffer.from(member).fill(0, member.length - 8, member.length - 6))));
console.log(attempt(() => zlib.gunzipSync(member.subarray(0, -8), { finishFlush: zlib.constants.Z_SYNC_FLUSH })));
console.log(attempt(() => zlib.gunzipSync(member, { maxOutputLength: 1 })), attempt(() => zlib.gzipSync("", { level: 10 })).split(" ")[0]);
const dictionary = Buffer.from("a shared dictionary");
const packed = zlib.deflateSync(dictionary, { dictionary });
for (const given of [dictionary, data, undefined]) console.log(attempt(() => zlib.inflateSync(packed, { dictionary: given })));
console.log(attempt(() => zlib.inflateRawSync(zlib.deflateRawSync(dictionary, { dictionary }), { dictionary })), zlib.crc32(data, zlib.crc32("a")));
console.log(await buffer(Readable.from([member.subarray(0, 12)]).pipe(zlib.createGunzip())).catch((error) => error.code));
idle.write("flushed");
await new Promise<void>((resolve) => idle.flush(resolve));
console.log(String(zlib.gunzipSync(idle.read(), { finishFlush: zlib.constants.Z_SYNC_FLUSH })), idle.bytesWritten, idle instanceof zlib.Gzip);
idle.close();
const trailed = zlib.createInflate();
trailed.write(Buffer.concat([zlib.deflateSync("ends by itself"), data]));
console.log(String(await buffer(trailed)), trailed.bytesWritten < 30);
