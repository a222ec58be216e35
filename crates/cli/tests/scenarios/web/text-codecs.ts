const samples: Record<string, number[]> = {
  "utf-8": [0xef, 0xbb, 0xbf, 0x61, 0xf0, 0x9f, 0x98, 0x80, 0xe2, 0xe2, 0x82, 0xac, 0xef, 0xbb, 0xbf, 0xf0, 0x9f],
  "utf-16le": [0xff, 0xfe, 0x3d, 0xd8, 0x00, 0xde, 0x61, 0x00],
  "utf-16be": [0xd8, 0x3d, 0xde, 0x00, 0x00, 0x61],
  shift_jis: [0x93, 0xfa, 0x96, 0x7b, 0x8c, 0xea],
  gb18030: [0x61, 0x94, 0x39, 0xfc, 0x36, 0xd6, 0xd0],
  "iso-2022-jp": [0x61, 0x1b, 0x24, 0x42, 0x46, 0x7c, 0x4b, 0x5c, 0x1b, 0x28, 0x42, 0x62],
  "koi8-r": [0xc4, 0xc1],
};
// One decoder for each place at which the bytes can be cut, all of them saved half fed.
const halves = Object.entries(samples).flatMap(([label, bytes]) =>
  bytes.map((_, cut) => {
    const decoder = new TextDecoder(label);
    return { label, decoder, rest: bytes.slice(cut), text: decoder.decode(new Uint8Array(bytes.slice(0, cut)), { stream: true }) };
  }),
);
// %%
const results = halves.map(({ label, decoder, rest, text }) => {
  for (const byte of rest) text += decoder.decode(Uint8Array.of(byte), { stream: true });
  return `${label} ${encodeURI(text + decoder.decode())}`;
});
console.log(new Set(results));
// %%
const strict = new TextDecoder("UTF8", { fatal: true, ignoreBOM: true });
console.log(strict.encoding, strict.decode(Uint8Array.of(0xef, 0xbb, 0xbf, 0xc3), { stream: true }).length);
for (const action of [() => strict.decode(), () => new TextDecoder("nope"), () => strict.decode("text" as any)]) {
  try { action(); } catch (error: any) { console.log(error.name, error.code); }
}
for (const size of [0, 1, 4, 5, 9]) console.log(new TextEncoder().encodeInto("a😀é", new Uint8Array(size)));
console.log(new TextEncoder().encode("\ud800"));
const pieces = ReadableStream.from(["a\ud83d", "\ude00"]).pipeThrough(new TextEncoderStream());
console.log(await Array.fromAsync(pieces.pipeThrough(new TextDecoderStream())));
