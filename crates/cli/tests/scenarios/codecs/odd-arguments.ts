import crypto from "node:crypto";
import zlib from "node:zlib";
const { subtle } = globalThis.crypto;
const outcome = async (work: () => unknown) => { try { return await work(); } catch (error: any) { return error.name === "DataError" ? error.name : error.code; } };
const text = (bytes: Buffer) => bytes.toString("base64url");
const bytes = (text: string) => Buffer.from(text, "base64url");
// A scalar is a number, whatever zeros lead it.
for (const hex of ["0000" + "11".repeat(30), "00" + "11".repeat(32), "01"]) {
  const ecdh = crypto.createECDH("prime256v1");
  ecdh.setPrivateKey(hex, "hex");
  console.log(ecdh.getPrivateKey("hex"), ecdh.getPublicKey("hex", "compressed"));
}
// %%
// So is a coordinate. The x of this curve's generator starts with a zero byte.
const generator = crypto.createECDH("secp521r1");
generator.setPrivateKey("01", "hex");
const [x, y] = [1, 67].map((at) => generator.getPublicKey().subarray(at, at + 66));
for (const given of [x, x.subarray(1), Buffer.concat([Buffer.of(0), x]), Buffer.concat([Buffer.of(1), x]), y]) {
  const key = { kty: "EC", crv: "P-521", x: text(given), y: text(y), d: "AQ" };
  for (const create of [crypto.createPublicKey, crypto.createPrivateKey]) {
    console.log(await outcome(() => bytes(create({ key, format: "jwk" }).export({ format: "jwk" }).x!).equals(x)));
  }
}
// %%
for (const [name, usage] of [["ECDSA", "sign"], ["Ed25519", "sign"], ["X25519", "deriveBits"]] as any) {
  const algorithm = { name, namedCurve: "P-256" };
  const make = async () => subtle.exportKey("jwk", ((await subtle.generateKey(algorithm, true, [usage])) as any).privateKey);
  const [own, other] = [await make(), await make()];
  const kty = own.kty === "EC" ? "OKP" : "EC";
  for (const change of [{}, { x: other.x }, { x: "" }, { x: undefined }, { kty, y: own.x }]) {
    const key: any = { ...own, ...change };
    const node = await outcome(() => crypto.createPrivateKey({ key, format: "jwk" }).export({ format: "jwk" }).x === own.x);
    console.log(name, node, await outcome(async () => (await subtle.importKey("jwk", key, algorithm, true, [usage])).type));
  }
  console.log(await outcome(() => subtle.importKey("jwk", { ...other, d: own.d }, algorithm, true, [usage])));
}
// %%
for (const length of [64, 128]) {
  console.log(await outcome(async () => (await subtle.importKey("raw", new Uint8Array(16), { name: "HMAC", hash: "SHA-256", length }, true, ["sign"])).type));
}
for (const outputLength of [8, 16]) {
  console.log(await outcome(() => crypto.createHash("md5", { outputLength }).digest("hex")), await outcome(() => crypto.createHash("md5").copy({ outputLength }).digest("hex")));
}
console.log(crypto.createCipheriv("aes128", Buffer.alloc(16), Buffer.alloc(16), { authTagLength: 5 } as any).final("hex"));
console.log(crypto.scryptSync("a", "b", 8, null as any), String(zlib.gunzipSync(zlib.gzipSync("any level", { level: NaN }))));
