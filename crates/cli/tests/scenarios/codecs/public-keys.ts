import crypto from "node:crypto";
import { promisify } from "node:util";
// Throwaway keys in PKCS #8, each with its signature of "hello", and other things that Node made with them.
const fixtures: Record<string, string[]> = {
  "rsa": [
    "MIIEvAIBADANBgkqhkiG9w0BAQEFAASCBKYwggSiAgEAAoIBAQDjg5BmThzo8VJaMvEZkmeq7ah7rhXAXOtbgFcCSFaJg6LNwvaxv1xOxlexORGvX9XHGTqNIPD6L94Tqcv5j9hD5PwXxrj+Q8Q4c6wgChvbsWPi3YD3o1aHK4+/s8NLMk9z24FmbItrnj19w4UxmQZwKrfeekgvCfdmiPEEMAavkUjsuJKHzVCzQORviL9zdnFe9pIlLTjbULJZsf8Az4dpkoGNrrHOIcBKtC5AEkCxNq+7AGlw4D/a1TuHcROadXvAFiWd3d6EVp8wFcUJbH+FBSVELZSyt29SR0joyHLYkjPWSu4WL9n3pGr7DTBAGtRBOTBIoeKYiiaOr3Qg1SurAgMBAAECggEARKASlklJfxoLdRmYj9YRXwWApI3GEdf1RgxYMmAPejsyiE4ei07lUP2Sxeoo43VMzllVx+v/w/dcTSISXJx+5zvSrnlKo6ddMInziVaDQKkpL+0QUaH7H5qMKY7XgX8TaCb1ySdEhpmcgqrPKj62Km84Nus7irS+4za7PEAgRCRE+YAjChHanK40hcQCbupiIDVO9kq8Dk3w3VxJ5K0sNnsIF2F2EJ6xcncQIM57GWDDZTDC5IiouytMcGOI2i/ufQArCZar+4+mLzjJ9h3CgLJrJqv1aJ1c6uVYdHtUsKizR6CtCNJA83f9cmDe1qi1IDL3MwE/WwT+Uwf4Lq1+AQKBgQDzyH6oYlOn3KAS5X5USQ/yV8cGh8voVXHAxUnWBZdVOpn5hLkl8+JYHOCUDa4PgD5POKVlRyHuM1v8BVGczoWdkArQ18F9XPUele22RRGmHASFI+8cCzHMmuKd3hDeaQaL1ctZEbuUtGmP1ux/4zeHANUBYI7COyJAP48QcTQCywKBgQDu6lmpXd/1G7hSDr9oiabRxbd7TXsvQNiifSIii6cJ1ceL1kcdLcruiRfXomclYeyBK5ZGgNOXvja9pcMjh8HBoiCRq0GAGhKjh9UOrXZmOZe7DF0wLXF3GL/l3S/YqFpk96QX2NjYTZPxEvObO/LLAylYX6AZDrc9v6j/n87+oQKBgCLatZEpjcBgQNqyyR8P2yHQ/vmmDLdJEBx5mJbq8boTyNPt7/LHLcNfTZSdaBd7RG1bMfqK8wT1ft9He2Wp+VyPrZwyXM2prroSwYvf0CgptVO70YH278XLFz9u8oZ6CZ+Qj6RKbsFSEg2osuON/vBkZA/wWDjY74q0C6ZUKRWFAoGAeTWZ8Yw30CGVHMRwpXeYk7psgPjpMysB/UXg6IfTYfD8gNxgTdRqrSQOXY7+J4ALvejAH9rB/q05FnQfkUoRqcw4G883tucDZ8XE+OJWPDyh1vrJ2GRluVdsHBFgcdnPqoPc02Bney24jcjgoHQElKxw8G3rSmsl2gT/l1ibaqECgYBnzMp3zm6GMWGzCfeT20YQcSOBRKmKriFvnio1HT8CCxkqBCB4nt2/abdxz5G85lflZ4R0vib7Cr4TriAYkYB08fQ6o0+jqBG2wGVkPTU1GNkspkwIqtBkKJXizwiB7AtcIV0Nrfw7aVJ2ilV8UQY5jlFbFsBxbK2RMmeUxbBgRQ==",
    "q0/XaC6W+w8rQaOHjTbysFQc6bEaoqxFgdSO3XREKqduJWzPhiIYni4x3i+3dA4pJ+dY4mMACR/ErxMTU73rN9qZ7oo321FrBnBljE1vPybEMr4EPe3pv/5aHniZouxSB9aGDWZM6Zg4ZHW/ZfF4M9bdo73VlLJUHm9c3zwFnnSXny+vGdlqnbi0MCbiMTDN8KrfQpQEgh5SCHAHM2ZyONj6L2H09A5nceQXDhJT4djj2DERpbsW87XChxHQ9K7vZrQLP+jt/Z7VICUiEf/PUDMo3D2pcFK4tnwo04Mb/2mg5+eTfQs8tY7jh332oNacYk0SXe6KDg/N6kkOQ+oMMA=="
  ],
  "p256": [
    "MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQgY1MJOwR7jlmwPcNHfSS+gZ4VF9rIyQWCNHrCwPdtXPihRANCAARjun/NTLlAvLm7tlp+62oI12dDidU2s9V1VWjFFJnn5vGixW/YPTMaySDs/JKhf+8uRcf8xBqKK0ed9sj8Hez8",
    "MEUCIE9JqMvdZcNyrUQoJQCa6GaXFiGIaMXQWKXUPgIEpeSlAiEA5AoqbXdsNhQnC71IqpjnPgJx6z0zjX0vchwzZHHtyhU="
  ],
  "p384": [
    "MIG2AgEAMBAGByqGSM49AgEGBSuBBAAiBIGeMIGbAgEBBDCfGtvUqjvQlN0pc2ZRyaMSRTP6jYhO2Z/LbJSgp4hKenLESaG56CHLZ29fJ3s3eh+hZANiAAQwhBmFRoBKtIdUaMakl+fDTv3nXD7yH+NzvvXgAWKQAl4+RvKL1Ls7G2+Jdi1VsAWyok8dQ/irGwNCBuw5bZ7Pm66VW79Z/zp2PXzhJhNQ+vfWvhe1fDe0992oG5fJzhQ=",
    "MGQCMHIQLAmY5Ih+C8kE3NJIvd+ETj8zUAEub5I8SLy38m6PjuwJzWi8uxHmxxT4ynAs6AIwHTY+Bu3hkZn3OxGqbjoPOvGDzbYCZ7AD4H343MqVHUKNQbVszFw9F5dMDa6C8XXz"
  ],
  "p521": [
    "MIHuAgEAMBAGByqGSM49AgEGBSuBBAAjBIHWMIHTAgEBBEIAl32jYB17vjryaQDa1SaKx4po8c9kPR+mqwAmZu8TNCl9qY3NspNnfKUewH05iUiLW3hYZL3YUSxoYJduIoUnV9ehgYkDgYYABADnJ8bGIub1nuJjkmUP4FmcSTbxFmbNYTqW2L7JLI5v2iuS/f/wLUKvRmZY5PER+QK0yphEr3/ER9K64cS0hzECvgCimav+7ydd6UEGrRuSEGsLRBbBvusVoeTv/SDswaukMJ8a5H2Kgcix25esptAqC4+EmOgigq0YEPsONOWQTJgMlg==",
    "MIGIAkIBUQzEUn2zNp198K21TjswHUBH/M2CEYupnp7+ZXHVYwLpQHmi8rZ8yAr+7vwQdUVqpEqYzh0vg1NT8OSO6liVCkoCQgFC1AfKyT2m3GfYlhVr3VRd8Nys6K9fBrEzoopNjCub3Oiq1LIYUD0rG895xo+rUHxP2xcCFaC8AsiBHmayfEGP3w=="
  ],
  "k256": [
    "MIGEAgEAMBAGByqGSM49AgEGBSuBBAAKBG0wawIBAQQgQ3bquYUbaMwjHGAqjwUDKK5ouYB7rK3vvj+UhYo2iB2hRANCAAQmw9suVzW2sI9yLIcwGIX2BbD7l3/YA10j9IwNUDJ+grGaAiyj1sxJpi8AhNwq+HtBWdDfMEvtCm3A3rW9wKAB",
    "MEQCIClGjnxWQZ7y/wyBdPL1oU2HQznbK9HqeMOcmuA6SHfzAiAm5JUTOcdMz67VgldTXsMVFWj7vWUxw52sHCRlUyz44A=="
  ],
  "ed": [
    "MC4CAQAwBQYDK2VwBCIEINDaQUFGxvECuR75wk/ddYYnrcyVKz6xrpa/IQvWpb9s",
    "NekEWIl8G9uN/i/juUP/lwiLwqdf3YUgp48lYXrPY1kclCJXZhmjy80tpceEAEekMSMkEFR8ecKZg3b/6y/WBQ=="
  ],
  "x": [
    "MC4CAQAwBQYDK2VuBCIEIEBmPI4VgXcuFcDFIaIUhNefmmPt/y1Ex0fsa937MjZs",
    ""
  ]
};
const made = {
  "pss": "ern90ATRAOhQxzVuWCFcrr/TW0h1aEDi5KvWnCFGtnalZjMiIrq1RPWhBlKhQRYbywv8lKRee3TbPrjbMETDUqIPfCdjhT2mj8ntOY2EnO7JmCi131yslw9e5ymvymmop29SNEC4fLMajtNtHERC+CO8ov8L0TqvMCpEvF6Z+jZvNQjrr1yNCXjoFqjvy2bBe5Z4euWclngqCIv0mPvEthK+JCP4uoyFDJvGdYhOiICgeZeGOQj8WHMqkjxockjRfbqXzGMqy7rhIbPilvA5HeisHA4BLKQn7gbeP6KSE5vr+A49GpgxvKm3BhZme8If3abqQl5z1KgIBeFCu1WguA==",
  "sha1": "VmSyZpr6ld5h7Mf7/LA2DzUqnb7EO42fc7Og3pR8siy2p5xIEFPvHiBTRPXLQ4qjZ99+Q6rt5OcfTvw9KxIBF9fGuBqZ90Q9sYcm1W4OHcxSIinOM2XybG2A9s358UY7WSZriNHv7ehx8zdZpnhKJJoatpRahUDNU6IzO537M8kn/aK5daUskdR1seHq5qGExdaSa1xo8nNXk3j7YgPbzNX27kVB0G6+ePXvKCjP5GfALX2VP1tuYxS46+Ub/gSdmJNgebotYMFkPcUz5yyJZoALK9P4DK4qApninDXqAGTQRL/8xeDCno3/Xqq0VeFLGrSpHm+0DBjsJFvyPc9htw==",
  "sealed": "ruGtIfQAC/J0NMe+Xv1PKP0TpGTRWtihV9iriBkFL2oZ9oTO65yQuLyupdjIw3EmGkFPD9KZDsZyRJQeQvFRjB8gaI9eg36t/IJ2xcmbpYBRw+nEVB50uCRCqD4GQhmf3mouaN/GZfdpXS8vPsKRj34QzmJ+BKMFmAEJSfwxqejx1GYX9ILjGfBj0HaRSCOETXr/6rie2rjSDkjRblzYZ3R6L2giQMPkw7WF2hw+H1umhnK+QLesM9V2U/sUME2GNl+PPcpxTZUcSf8NCOyN3y1EJqGPzweEzoNjb9+/QiD1vfp2FdjW7P2ocI9qWT7S7uPGACUdhNSAryIGHbypEQ==",
  "locked": "MIGjMF8GCSqGSIb3DQEFDTBSMDEGCSqGSIb3DQEFDDAkBBBTrl61jC2Q4twne9P5goJ+AgIIADAMBggqhkiG9w0CCQUAMB0GCWCGSAFlAwQBKgQQh7VQaysUkjN6dSaWBdfrhgRA/Ayl2rxD/3nQfQUTOt1w/d/wlCK7g5QdyqHd7o7BIkYmJFNFBg45cTKxKH9xOeeRf5DMsu0x2zQVbKkDW4qMVg==",
  "certificate": "-----BEGIN CERTIFICATE-----\nMIIBgjCCASmgAwIBAgIUWXf6sZ1aYE9r/PQ9NMfY4LiYg6gwCgYIKoZIzj0EAwIw\nFzEVMBMGA1UEAwwMZXhhbXBsZS50ZXN0MB4XDTI3MDEwMjExMDUzMFoXDTI3MDIw\nMTExMDUzMFowFzEVMBMGA1UEAwwMZXhhbXBsZS50ZXN0MFkwEwYHKoZIzj0CAQYI\nKoZIzj0DAQcDQgAEY7p/zUy5QLy5u7ZafutqCNdnQ4nVNrPVdVVoxRSZ5+bxosVv\n2D0zGskg7PySoX/vLkXH/MQaiitHnfbI/B3s/KNTMFEwHQYDVR0OBBYEFD1R9ytY\nyl/Xi8kRmakLlpC4Qr2yMB8GA1UdIwQYMBaAFD1R9ytYyl/Xi8kRmakLlpC4Qr2y\nMA8GA1UdEwEB/wQFMAMBAf8wCgYIKoZIzj0EAwIDRwAwRAIgTjinPxUzuGem5Ek2\ng6FnqUNKEVL8OqSUpCBnR3R80GECIBcLCghELuWBHPp+Sb6HpZSIC7Fmoe+8U9FA\n52h/m6BG\n-----END CERTIFICATE-----\n"
};
const bytes = (text: string) => Buffer.from(text, "base64");
const hello = Buffer.from("hello");
const sum = (value: any) => crypto.hash("md5", Buffer.isBuffer(value) ? value : JSON.stringify(value)).slice(0, 8);
const attempt = (work: () => unknown) => { try { return String(work()); } catch (error: any) { return error.code; } };
const keys = Object.fromEntries(Object.entries(fixtures).map(([name, [der]]) => [name, crypto.createPrivateKey({ key: bytes(der), format: "der", type: "pkcs8" })]));
const signer = crypto.createSign("RSA-SHA256").update("hel");
const alice = crypto.createECDH("prime256v1");
alice.generateKeys();
// %%
for (const [name, privateKey] of Object.entries(keys)) {
  const publicKey = crypto.createPublicKey(privateKey);
  console.log(name, privateKey.type, publicKey.type, publicKey.asymmetricKeyType, publicKey.asymmetricKeyDetails, publicKey.equals(privateKey));
  for (const [key, read] of [[privateKey, crypto.createPrivateKey], [publicKey, crypto.createPublicKey]] as any) {
    const forms = ["spki", "pkcs1", "pkcs8", "sec1"].flatMap((type) => [{ type, format: "pem" }, { type, format: "der" }]);
    console.log([...forms, { format: "jwk" }].map((form) => attempt(() => [sum(key.export(form)), read({ key: key.export(form), ...form }).equals(key)]).replace(/^ERR_.*_/, "")).join(" "));
  }
  if (name === "x") continue;
  const hash = name === "ed" ? null : "sha384";
  console.log([hello, Buffer.from("other")].map((data) => crypto.verify(hash, data, publicKey, bytes(fixtures[name][1]))), crypto.verify(hash, hello, publicKey, hello));
  for (const dsaEncoding of ["der", "ieee-p1363"] as const) {
    const signature = crypto.sign(hash, hello, { key: privateKey, dsaEncoding });
    console.log(crypto.verify(hash, hello, { key: publicKey, dsaEncoding }, signature), name === "rsa" || name === "ed" ? sum(signature) : dsaEncoding === "der" ? signature[0] : signature.length);
  }
}
// %%
const { rsa, p256, ed, x } = keys;
const { RSA_PKCS1_PSS_PADDING: padding, RSA_PSS_SALTLEN_DIGEST } = crypto.constants;
const pem = crypto.createPublicKey(rsa).export({ type: "spki", format: "pem" }) as string;
const signature = signer.update("6c6f", "hex").sign(rsa, "base64");
const verifier = crypto.createVerify("sha256");
verifier.end(hello);
console.log(sum(signature), verifier.verify(`\uFEFF${pem.replaceAll("\n", "\r\n")}`, signature, "base64"), attempt(() => signer.sign(rsa)));
console.log([undefined, 7, 8, RSA_PSS_SALTLEN_DIGEST].map((saltLength) => crypto.verify("sha256", hello, { key: pem, padding, saltLength }, bytes(made.pss))));
console.log([undefined, 0, RSA_PSS_SALTLEN_DIGEST].map((saltLength) => crypto.verify("sha256", hello, { key: pem, padding, saltLength: 222 }, crypto.sign("sha256", hello, { key: rsa, padding, saltLength }))));
console.log(crypto.verify("sha1", hello, pem, bytes(made.sha1)), await promisify(crypto.verify)(null, hello, ed, await promisify(crypto.sign)(null, hello, ed)));
console.log(String(crypto.privateDecrypt({ key: rsa, oaepHash: "sha256", oaepLabel: Buffer.from("l") }, bytes(made.sealed))), attempt(() => crypto.privateDecrypt(rsa, bytes(made.sealed))));
console.log(String(crypto.privateDecrypt(rsa, crypto.publicEncrypt(pem, hello))), attempt(() => crypto.publicEncrypt(pem, Buffer.alloc(300))));
console.log(crypto.createPublicKey(made.certificate).equals(crypto.createPublicKey(p256)));
for (const passphrase of ["pw", undefined]) console.log(attempt(() => crypto.createPrivateKey({ key: bytes(made.locked), format: "der", type: "pkcs8", passphrase }).equals(ed)));
for (const work of [
  () => crypto.createPrivateKey("secret"),
  () => crypto.createPrivateKey(pem),
  () => crypto.sign("sha256", hello, crypto.createPublicKey(rsa)),
  () => crypto.createHmac("sha256", crypto.createPublicKey(rsa)),
  () => crypto.createSign("sha256").sign(ed),
  () => crypto.sign(null, hello, x),
  () => crypto.generateKeyPairSync("ec", { namedCurve: "round" }),
  () => alice.computeSecret(Buffer.alloc(65, 4)),
]) console.log(attempt(work));
// %%
for (const key of [p256, keys.p521, x]) console.log(sum(crypto.diffieHellman({ privateKey: key, publicKey: crypto.createPublicKey(key) })));
const bob = crypto.createECDH("prime256v1");
bob.setPrivateKey(p256.export({ format: "jwk" }).d!, "base64url");
console.log(bob.getPublicKey("hex", "compressed"), alice.computeSecret(bob.getPublicKey(null, "compressed")).equals(bob.computeSecret(alice.getPublicKey("hex"), "hex")));
for (const [type, options] of [["rsa", { modulusLength: 2048 }], ["ec", { namedCurve: "secp384r1" }], ["ed25519", {}]] as any) {
  const { publicKey, privateKey }: any = await promisify(crypto.generateKeyPair)(type, {
    ...options,
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem", cipher: "aes-256-cbc", passphrase: "pw" },
  });
  console.log(privateKey.split("\n")[0], publicKey.length, crypto.verify(null, hello, publicKey, crypto.sign(null, hello, { key: privateKey, passphrase: "pw" })));
}
console.log(await new Promise((resolve) => crypto.generateKeyPair("x25519", undefined, (error, ours, secret) => resolve([error, ours.type, secret.type]))));
// %%
const { subtle } = crypto.webcrypto;
const failure = (promise: Promise<unknown>) => promise.then(() => "ok", (error) => error.name.replace("Exception", "Error"));
const load = async (name: string, algorithm: any, usages: any[], publicUsages: any[]) => [
  await subtle.importKey("pkcs8", bytes(fixtures[name][0]), algorithm, true, usages),
  await subtle.importKey("jwk", crypto.createPublicKey(keys[name]).export({ format: "jwk" }), algorithm, true, publicUsages),
];
for (const [name, algorithm] of [
  ["rsa", { name: "RSASSA-PKCS1-v1_5", hash: "SHA-384" }],
  ["rsa", { name: "RSA-PSS", hash: "SHA-256", saltLength: 32 }],
  ["p256", { name: "ECDSA", namedCurve: "P-256", hash: "SHA-512" }],
  ["ed", { name: "Ed25519" }],
] as any) {
  const [secret, open] = await load(name, algorithm, ["sign"], ["verify"]);
  const signed = await subtle.sign(algorithm, secret, hello);
  console.log(JSON.stringify(open.algorithm), signed.byteLength, await subtle.verify(algorithm, open, signed, hello), await subtle.verify(algorithm, open, signed, signed));
  console.log(sum(Object.entries(await subtle.exportKey("jwk", secret)).sort()), sum(Buffer.from(await subtle.exportKey("spki", open))), crypto.KeyObject.from(secret).equals(keys[name]));
  console.log(await failure(subtle.sign(algorithm, open, hello)), await failure(subtle.exportKey("spki", secret)), await failure(load("x", algorithm, ["sign"], [])), await failure(load(name, algorithm, ["verify"], [])));
}
const [opener, sealer] = await load("rsa", { name: "RSA-OAEP", hash: "SHA-256" }, ["decrypt", "unwrapKey"], ["wrapKey"]);
console.log(String(Buffer.from(await subtle.decrypt({ name: "RSA-OAEP", label: Buffer.from("l") }, opener, bytes(made.sealed)))), await failure(subtle.decrypt("RSA-OAEP", opener, hello)));
for (const [name, algorithm] of [["p384", { name: "ECDH", namedCurve: "P-384" }], ["x", { name: "X25519" }]] as any) {
  const [secret, open] = await load(name, algorithm, ["deriveBits", "deriveKey"], []);
  const derived = await subtle.deriveKey({ ...algorithm, public: open }, secret, { name: "AES-GCM", length: 128 }, true, ["encrypt"]);
  const unwrapped = await subtle.unwrapKey("jwk", await subtle.wrapKey("jwk", derived, sealer, "RSA-OAEP"), opener, "RSA-OAEP", "AES-GCM", true, ["encrypt"]);
  const fresh: any = await subtle.generateKey(algorithm, false, ["deriveBits"]);
  const raw = await subtle.importKey("raw", await subtle.exportKey("raw", fresh.publicKey), algorithm, true, []);
  const secrets = [await subtle.deriveBits({ ...algorithm, public: raw }, secret, null as any), await subtle.deriveBits({ ...algorithm, public: open }, fresh.privateKey, null as any)];
  console.log(sum(Buffer.from(await subtle.exportKey("raw", unwrapped))), Buffer.from(secrets[0]).equals(Buffer.from(secrets[1])), await failure(subtle.exportKey("pkcs8", fresh.privateKey)));
}
for (const limit of [{ alg: "PS256", use: "sig", key_ops: ["sign"] }, { alg: "RS256" }, { use: "enc" }, { key_ops: ["verify"] }, { ext: false }]) {
  console.log(await failure(subtle.importKey("jwk", { ...rsa.export({ format: "jwk" }), ...limit }, { name: "RSA-PSS", hash: "SHA-256" }, true, ["sign"])));
}
const pair = await subtle.generateKey({ name: "RSA-PSS", modulusLength: 2048, publicExponent: new Uint8Array([1, 0, 1]), hash: "SHA-256" }, false, ["sign", "verify"]);
console.log(pair.publicKey.usages, pair.privateKey.usages, pair.publicKey.extractable, pair.privateKey.extractable);
const cloned = structuredClone({ rsa, web: pair.privateKey });
console.log(cloned.rsa.equals(rsa), (await subtle.sign({ name: "RSA-PSS", saltLength: 0 }, cloned.web, new Uint8Array(1))).byteLength);
