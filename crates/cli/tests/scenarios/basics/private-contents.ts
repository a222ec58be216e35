import { createSecretKey } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
const makers: Record<string, (text: string) => unknown> = {
  Blob: (text) => new Blob([text]),
  CryptoKey: (text) => crypto.subtle.importKey("raw", Buffer.from(text), { name: "HMAC", hash: "SHA-256" }, true, ["sign"]),
  File: (text) => new File([text], "name", { lastModified: 1 }),
  FormData(text) { const form = new FormData(); form.set("key", text); return form; },
  KeyObject: (text) => createSecretKey(text, "utf8"),
  Request: (text) => new Request(`http://${text}.test`),
  Response: (text) => new Response(null, { status: 200 + text.length }),
  TextDecoder: (text) => new TextDecoder(text),
  URL: (text) => new URL(`http://${text}.test`),
};
for (const [name, make] of Object.entries(makers)) {
  console.log(name, isDeepStrictEqual(await make("utf8"), await make("utf8")), isDeepStrictEqual(await make("utf8"), await make("latin1")));
}
