import crypto from "node:crypto";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
const attempt = (work: () => unknown) => { try { return work(); } catch (error: any) { return error.code ?? error.message; } };
const message = Buffer.from("né à Zürich 😀 ".repeat(5));
const modes: [string, number][] = [["cbc", 16], ["ecb", 0], ["ctr", 16], ["gcm", 12], ["gcm", 16], ["gcm", 33]];
const runs = [128, 192, 256].flatMap((bits) => modes.map(([mode, ivLength]) => {
  const args = [`aes-${bits}-${mode}`, Buffer.alloc(bits / 8, "key"), Buffer.alloc(ivLength, 255)] as const;
  const cipher: any = crypto.createCipheriv(...args);
  if (mode === "gcm") cipher.setAAD(Buffer.from("a header in ")).setAAD(Buffer.from("two pieces"));
  return { args, mode, cipher, sealed: cipher.update(message.subarray(0, 21), undefined, "base64") };
}));
// %%
for (const { args, mode, cipher, sealed } of runs) {
  const whole = Buffer.from(sealed + cipher.update(message.subarray(21), undefined, "base64") + cipher.final("base64"), "base64");
  const decipher: any = crypto.createDecipheriv(...args);
  if (mode === "gcm") decipher.setAAD(Buffer.from("a header in two pieces")).setAuthTag(cipher.getAuthTag());
  const opened = [...whole].map((byte) => decipher.update(Buffer.of(byte), undefined, "utf8")).join("") + decipher.final("utf8");
  console.log(args[0], crypto.hash("md5", whole), opened === message.toString(), mode === "gcm" && cipher.getAuthTag().toString("hex"));
}
// %%
const [key, iv] = [Buffer.alloc(16, 1), Buffer.alloc(16, 2)];
const finish = (cipher: any, data: Buffer) => attempt(() => Buffer.concat([cipher.update(data), cipher.final()]));
console.log(finish(crypto.createDecipheriv("aes-128-gcm", key, iv).setAuthTag(iv), iv), finish(crypto.createDecipheriv("aes-128-gcm", key, iv), iv));
console.log(finish(crypto.createDecipheriv("aes128", key, iv), iv), finish(crypto.createDecipheriv("aes128", key, iv), message.subarray(0, 5)));
console.log(finish(crypto.createCipheriv("aes-128-ecb", key, null).setAutoPadding(false), iv), finish(crypto.createCipheriv("aes128", key, iv), Buffer.of()));
for (const args of [["aes-256-cbc", key, iv], ["aes-128-cbc", key, message], ["rot13", key, iv]] as const) console.log(attempt(() => crypto.createCipheriv(args[0], args[1], args[2])));
console.log(await text(Readable.from(["a ", "stream"]).pipe(crypto.createCipheriv("aes128", key, iv)).pipe(crypto.createDecipheriv("aes128", key, iv))));
const { subtle } = globalThis.crypto;
const password = await subtle.importKey("raw", message, "PBKDF2", false, ["deriveKey"]);
// %%
for (const name of ["AES-GCM", "AES-CBC"]) {
  const derived = await subtle.deriveKey({ name: "PBKDF2", hash: "SHA-256", salt: iv, iterations: 9 }, password, { name, length: 256 }, true, ["encrypt", "decrypt"]);
  const sealed = await subtle.encrypt({ name, iv, additionalData: key }, derived, key);
  console.log(Buffer.from(sealed).toString("hex"), Buffer.from(await subtle.decrypt({ name, iv, additionalData: key }, derived, sealed)).equals(key));
  const { k, alg } = await subtle.exportKey("jwk", derived);
  console.log(k, alg, derived.algorithm, await subtle.decrypt({ name, iv }, derived, iv).catch((error) => error.name));
}
console.log(await subtle.exportKey("raw", password).catch(() => "refused"), await subtle.sign("HMAC", password, iv).catch((error) => error.name));
