import { isAscii, isUtf8, transcode } from "node:buffer";
import { StringDecoder } from "node:string_decoder";
const attempt = async (body: () => unknown) => {
  try { console.log(await body()); } catch (error: any) { console.log(error.name, error.code, error.message); }
};
const encodings = ["utf8", "UTF-16LE", "latin1", "ascii", "base64", "base64url", "hex"] as const;
for (const text of ["", "aé€😀", "x\ud800", "aGk=aGk=", "a-_+/ \nb*c", "QR", "Q", "0aFfz1", "abc"]) {
  console.log(encodings.map((name) => `${Buffer.from(text, name).toString("hex")}/${Buffer.byteLength(text, name)}`).join(" "));
}
const odd = Buffer.from([0xef, 0xbb, 0xbf, 0, 0xff, 0xe2, 0x82, 0x00, 0xd8, 0xf0, 0x9f]);
console.log(encodings.map((name) => odd.toString(name)), odd.toString("hex", -1, 2), odd.toString("hex", 9, 99));
// %%
const bytes = Buffer.alloc(8);
for (const [name, value, size] of [["Int8", -2], ["UInt16LE", 513], ["Int32BE", -7.9], ["IntLE", -(2 ** 40) - 5, 6], ["UintBE", 70000, 3], ["FloatBE", 1.1], ["DoubleLE", -0], ["BigInt64BE", -5n], ["BigUint64LE", 2n ** 63n]] as any) {
  console.log(bytes[`write${name}`](value, 0, size), bytes, bytes[`read${name}`](0, size));
}
for (const body of [
  () => bytes.writeUInt8(256), () => bytes.writeInt16LE(1, 7), () => bytes.readUInt32BE(1.5), () => Buffer.alloc(1).readInt16BE(),
  () => bytes.writeBigUInt64BE(-1n), () => bytes.writeIntBE(2 ** 47, 0, 6), () => bytes.readIntLE(0, 7), () => Buffer.from(1 as any),
  () => bytes.toString("nope" as any), () => Buffer.concat(["a" as any]), () => bytes.fill("zz", "hex"), () => Buffer.alloc(3).swap16(),
  () => Buffer.from(new ArrayBuffer(2), 3), () => bytes.equals("a" as any), () => Buffer.alloc("1" as any),
]) await attempt(body);
// %%
const page = Buffer.alloc(5);
console.log(page.write("a€€"), page, page.write("abc", 2, "utf16le"), page.fill("xy", 1, 4), Buffer.alloc(5, "aGk=", "base64"), Buffer.alloc(2, 257));
console.log(Buffer.concat([page, new Uint8Array([1])], 8), page.copy(page, 1, 0, 3), page.slice(-2), page.subarray(1, -1).byteLength, page.map((x) => x + 1));
console.log(Buffer.from({ type: "Buffer", data: [1] }), Buffer.from(new Uint16Array([258])), Buffer.from(new String("s")), Buffer.copyBytesFrom(new Uint16Array([1, 2]), 1));
console.log(JSON.stringify(page), Buffer.from("abcdefgh").swap32().toString(), page.compare(page, 1), Buffer.isBuffer(new Uint8Array()), page instanceof Uint8Array);
console.log(isUtf8(odd), isAscii(Buffer.from("a")), transcode(Buffer.from("é€"), "utf8", "latin1"));
// Matches on each side of every edge of the windows in which a search is made.
const missed = [];
for (let at = 0; at < 1600; at++) {
  const hay = Buffer.alloc(1603, ".");
  hay.write("abc", at);
  if (hay.indexOf("abc") !== at || hay.lastIndexOf("abc") !== at || hay.compare(Buffer.alloc(1603, ".")) !== 1) missed.push(at);
}
const text = Buffer.from("one two one");
console.log(missed, [undefined, 1, -3, -99, 99].map((from) => [text.indexOf("one", from), text.lastIndexOf("one", from), text.indexOf(111 + 256, from), text.lastIndexOf("", from)].join()));
// %%
const whole = Buffer.from("aé€😀z");
const decoders = encodings.map((name) => new StringDecoder(name));
console.log(decoders.map((decoder) => decoder.write(whole.subarray(0, 8))));
// %%
console.log(decoders.map((decoder) => decoder.end(whole.subarray(8, 9))));
const wide = new StringDecoder("utf16le");
console.log(["61", "003dd8", "00de"].map((hex) => wide.write(Buffer.from(hex, "hex"))));
