import crypto from "node:crypto";
import { promisify } from "node:util";
import { Readable, Transform } from "node:stream";
import { pipeline } from "node:stream/promises";
const attempt = (work: () => unknown) => { try { return work(); } catch (error: any) { return `${error.name} ${error.code}`; } };
const names = ["md5", "sha1", "sha224", "SHA-256", "RSA-SHA384", "sha512", "sha512-224", "sha512-256", "sha3-224", "sha3-256", "sha3-384", "sha3-512"];
const long = Buffer.alloc(200_001, "cellkeep");
const halves = names.map((name) => [crypto.createHash(name), crypto.createHmac(name, "key"), crypto.createHmac(name, long)].map((hash) => hash.update("half é")));
// %%
for (const hashes of halves) console.log(hashes.map((hash) => hash.update(long).update("ff00", "hex").digest("base64url").slice(0, 20)).join(" "));
console.log(crypto.hash("sha1", "abc"), crypto.hash("md5", new DataView(long.buffer, 3, 9), "buffer"), crypto.createHmac("sha256", "").digest("hex"));
console.log(attempt(() => crypto.createHash("md5").update(1 as any)), attempt(() => crypto.createHmac("nope", "k")));
const piped = crypto.createHash("sha256");
await pipeline(Readable.from(["a", "b"]), piped);
const written = crypto.createHash("md5").setEncoding("hex");
written.end("abc");
console.log(piped.digest("hex"), written.read(), piped instanceof Transform, crypto.createHash("md5") instanceof crypto.Hash);
// %%
console.log(crypto.pbkdf2Sync("pw", "salt", 100, 40, "sha512").toString("hex"), await promisify(crypto.pbkdf2)("pw", "salt", 2, 8, "sha1"));
console.log(crypto.scryptSync("pw", "salt", 16, { N: 64, r: 2, p: 2 }), await promisify(crypto.scrypt as any)("pw", "", 4, { cost: 16 }));
console.log(crypto.hkdfSync("sha256", "key", "salt", "info", 10), await promisify(crypto.hkdf)("sha3-256", "key", "", "", 4));
console.log(attempt(() => crypto.scryptSync("p", "s", 8, { N: 3 })), attempt(() => crypto.scryptSync("p", "s", 8, { N: 2 ** 20 })));
console.log(attempt(() => crypto.hkdfSync("sha1", "k", "", "", 6000)), attempt(() => crypto.pbkdf2Sync("p", "s", 0, 8, "md5")));
const key = crypto.createSecretKey("0102", "hex");
// %%
console.log(key.type, key.symmetricKeySize, key.export(), key.export({ format: "jwk" }), key.equals(crypto.createSecretKey(Buffer.of(1, 2))));
console.log(crypto.createHmac("md5", key).digest("hex"), crypto.generateKeySync("aes", { length: 192 }).symmetricKeySize);
console.log(crypto.timingSafeEqual(long, long), crypto.timingSafeEqual(Buffer.of(1), Buffer.of(2)), attempt(() => crypto.timingSafeEqual(long, Buffer.of(1))));
console.log(new Set(Array.from({ length: 500 }, () => crypto.randomInt(-2, 2))).size, attempt(() => crypto.randomInt(0)), attempt(() => crypto.randomBytes(-1)));
console.log(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID()), crypto.randomBytes(70_000).subarray(-64).some(Boolean));
console.log([...crypto.randomFillSync(new BigUint64Array(4), 1, 2)].map(Boolean), attempt(() => crypto.getRandomValues(new Float32Array(1) as any)));
