const base = process.env.TEST_HTTP!;
const echo = async (init: any, path = "/echo") => (await fetch(base + path, init)).json();
console.log(await echo({ method: "post", body: new URLSearchParams({ q: "a b", é: "&" }) }));
console.log(await echo({ method: "PUT", body: new Blob(["☕"], { type: "Text/X" }), headers: [["x-tag", " a "], ["X-Tag", "é"]] }));
console.log(await echo({ method: "PATCH", body: new DataView(new Uint8Array([0, 104, 105, 0]).buffer, 1, 2) }));
console.log(await echo({ method: "POST" }));
// %%
async function* parts() {
  for (const part of ["one ", "two"]) yield new TextEncoder().encode(part);
}
console.log(await echo({ method: "POST", body: parts(), duplex: "half" }));
const large = (await fetch(`${base}/bytes?n=3000000`)).body;
console.log((await echo({ method: "POST", body: large, duplex: "half" })).length);
const broken = new ReadableStream({ pull: (controller) => controller.error(new Error("no more")) });
console.log(await echo({ method: "POST", body: broken, duplex: "half" }).catch((e) => [e.message, e.cause.message]));
// %%
const form = new FormData();
form.append('na"me', "line\nbreak é");
form.append("file", new File(["a,b\r\n--"], "täble.csv", { type: "text/csv" }));
const sent = await echo({ method: "POST", body: form });
console.log(sent.body.replaceAll(sent.headers["content-type"].split("=")[1], "B"));
const parsed = await new Response(sent.body, { headers: sent.headers }).formData();
console.log([...parsed.keys()], parsed.get('na"me'), (parsed.get("file") as File).name, await (parsed.get("file") as File).text());
// %%
const secret = { authorization: "Bearer 1", "x-tag": "kept" };
const elsewhere = `${base.replace("127.0.0.1", "localhost")}/echo`;
for (const [code, to] of [[302, "/echo"], [303, "/echo"], [308, "/echo"], [307, elsewhere]]) {
  console.log(code, JSON.stringify(await echo({ method: "POST", body: "x", headers: secret }, `/redirect?code=${code}&to=${to}`)));
}
for (const path of ["/redirect?n=20", "/redirect?n=21"]) console.log(await echo({}, path).then(() => "ok", (e) => e.cause.message));
// %%
console.log((await echo({}, "/gzip")).length);
const archive = (await fetch(`${base}/archive.gz`)).body!.pipeThrough(new DecompressionStream("gzip"));
console.log((await new Response(archive).text()).split("\n", 3));
const original = await fetch(`${base}/bytes?n=5000000`);
const [a, b] = await Promise.all([original.clone().bytes(), original.arrayBuffer()]);
console.log(a.length, b.byteLength, a.at(-1), new Uint8Array(b).at(-1));
const cut = await fetch(`${base}/cut`);
console.log(cut.statusText, await cut.text().catch((error) => [error.name, error.message, error.cause.code]));
// %%
for (const url of ["data:,a%20%C3%A9", "data:application/json;base64,e30=#x"]) {
  const response = await fetch(url);
  console.log(response.headers.get("content-type"), await response.text());
}
const unread = await fetch(`${base}/json`);
// %%
console.log(await unread.json());
const named = URL.createObjectURL(new Blob(["named"]));
console.log(await (await fetch(named)).text());
URL.revokeObjectURL(named);
console.log(await fetch(named).catch((error) => error.message));
