const attempt = (action: () => unknown) => { try { return action(); } catch (error: any) { return error.name; } };
const headers = new Headers({ b: "2", a: "1" });
for (const cookie of ["x=1", "y=2"]) headers.append("set-cookie", cookie);
headers.append("A", "3");
const request = new Request("http://example.com/a#b", { method: "put", body: "é", redirect: "manual" });
const response = Response.json({ a: 1 }, { status: 201, headers: { "x-y": "z" } });
// %%
console.log([...headers], headers.getSetCookie(), headers.get("a"), headers.get("nothing"), new Headers({ a: "1" }));
console.log(request, response, new Response());
const [copy, twin] = [request.clone(), response.clone()];
const moved = new Request(request, { method: "POST" });
// %%
console.log(request.bodyUsed, await copy.text(), await moved.text(), moved.redirect, await twin.json(), await response.blob());
console.log(response.body!.locked, response.bodyUsed, await response.text().catch((error) => error.message));
console.log(Response.error().type, Response.redirect("http://example.com", 301).headers.get("location"));
console.log(await new Response("\ufeff[1]").json(), await new Response(new URLSearchParams("a=1&a=2&b=3")).formData());
console.log([
  () => new Headers({ "a b": "1" }),
  () => new Headers({ a: "1\r\nb: 2" }),
  () => new Headers({ a: "☕" }),
  () => new Headers([["a"]] as any),
  () => new Request("/relative"),
  () => new Request("http://a:b@example.com"),
  () => new Request("http://example.com", Object({ body: "x" })),
  () => new Request("http://example.com", { method: "a b" }),
  () => new Response("", { status: 204 }),
  () => new Response("", { status: 99 }),
  () => Response.error().headers.set("a", "1"),
  () => response.clone(),
].map(attempt).join());
// %%
const file = new File([new Blob(["ab"]), new Uint16Array([0x6463]), "é"], "f.txt", { type: "A/B", lastModified: 5 });
// %%
console.log(file, file.slice(1, -2, "x/y"), await file.slice(1, -2).text(), await file.bytes(), String(file));
console.log(await structuredClone(new Blob(["x"])).text(), await Array.fromAsync(file.stream(), (chunk) => chunk.length) .then((sizes) => sizes.reduce((a, b) => a + b)));
