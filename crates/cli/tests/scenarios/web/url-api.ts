import url from "node:url";
const link: any = new URL("https://user@example.com:8443/a?x=1#h");
const params = link.searchParams;
// %%
for (const [part, value] of Object.entries({ port: "443", hostname: "bücher.example", pathname: "a b/../c?", password: "p@", protocol: "nope", search: "?y=2 3", hash: "" })) {
  link[part] = value;
  console.log(link.href);
}
params.set("z", "~é");
console.log(link.search, params.size, params.has("y", "2"), params.get("y"));
link.href = "http://[::1]:80/?k";
console.log(link.host, params, new URLSearchParams(), URL.parse("nope"), Object.prototype.toString.call(link), { link: [{ a: [link] }] });
console.log(params.entries(), params.keys().toArray());
console.log(Object.assign(new URL("app:/a"), { pathname: "//b?" }).href);
params.delete("k");
console.log(link.href, String(new URLSearchParams([["a", "\ud800"], ["b", undefined as any]])), [...new URLSearchParams("??a=%zz+&&=")]);
console.log(new URLSearchParams({ first: "a".repeat(40), second: "b".repeat(40) }));
// %%
for (const path of ["/tmp/a b#c?d%e", "/a/../b/", "/a//b/..", "/é\\\n"]) {
  console.log(url.pathToFileURL(path).href, JSON.stringify(url.fileURLToPath(url.pathToFileURL(path))));
}
console.log(url.domainToASCII("español.com"), url.domainToUnicode("xn--espaol-zwa.com"), url.urlToHttpOptions(new URL("https://a:b@c.example:8/d?e#f")));
console.log(url.format(new URL("https://a:b@測試?abc#foo"), { fragment: false, unicode: true, auth: false }));
console.log(url.parse("HTTP://u:p%40@Example.com:81/a b?x=1&x=2#h", true));
for (const text of ["/p?q", "//h/p", "mailto:a@b.example", "file:///etc/x", "git+ssh://git@h/r.git", "http://[::1]:3", "a/b#c", "/it's?a|b", "/it's#", ""]) {
  console.log(JSON.stringify(url.parse(text)));
}
console.log(url.format({ protocol: "https", hostname: "h", port: 1, pathname: "a?b", query: { a: [1, 2] }, hash: "x" }));
console.log([["/one/two/three", "four"], ["http://h/a/b", "../c?d"], ["a/b", "c"], ["/a", "//h/b"]].map(([a, b]) => url.resolve(a, b)));
