import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { Readable } from "node:stream";
import { buffer, json, text } from "node:stream/consumers";
const base = process.env.TEST_HTTP!;
const responseTo = async (request: http.ClientRequest) => (await once(request, "response"))[0];
const events: string[] = [];
await new Promise((resolve) => {
  http
    .get(`${base}/json`, (response) => {
      events.push(`${response.statusCode} ${response.statusMessage} ${response.headers["content-type"]}`);
      let body = "";
      response.setEncoding("utf8").on("data", (chunk) => (body += chunk));
      response.on("end", () => resolve(events.push(`${JSON.parse(body).tags} ${response.complete}`)));
    })
    .on("socket", () => events.push("socket"))
    .on("finish", () => events.push("finish"));
});
console.log(events);
// %%
const { hostname, port } = new URL(base);
const post = http.request({ hostname, port, path: "/echo?a=1", method: "post", auth: "me:secret" });
post.setHeader("Content-Type", "text/plain").setHeader("X-Tag", "a");
console.log(post.method, post.path, post.getHeader("content-type"), post.hasHeader("x-tag"));
Readable.from(["caf", "é"]).pipe(post);
const echo: any = await json(await responseTo(post));
console.log(echo.method, echo.query.a, echo.body, echo.headers.authorization, echo.headers["x-tag"]);
// %%
const moved = await responseTo(http.get(new URL("/redirect", base), { agent: new http.Agent({ keepAlive: true }) }));
console.log(moved.statusCode, moved.headers.location, http.STATUS_CODES[moved.statusCode]);
await text(moved);
console.log((await buffer(await responseTo(http.get(`${base}/bytes?n=3000000`)))).length);
console.log(await text(await responseTo(http.request(`${base}/json`, { method: "HEAD" }).end())));
// %%
const slow = http.get(`${base}/slow?ms=2000`, { timeout: 10 });
await once(slow, "timeout");
const [hangUp] = await once(slow.destroy(), "error");
console.log(hangUp.code, hangUp.message);
const [aborted] = await once(http.get(`${base}/slow?ms=2000`, { signal: AbortSignal.abort() }), "error");
console.log(aborted.name);
for (const bad of [
  () => https.get(base),
  () => http.get(base, { path: "/a b" }),
  () => http.get(base, { method: "G T" }),
  () => http.validateHeaderValue("a", "b\r\nc: d"),
  () => http.validateHeaderName("a b"),
]) {
  try {
    bad();
  } catch (error: any) {
    console.log(error.code);
  }
}
console.log(https.globalAgent instanceof http.Agent, https.globalAgent.defaultPort);
// %%
const packed = await responseTo(new http.ClientRequest(`${base}/gzip`).end());
console.log(packed.headers["content-encoding"], (await buffer(packed)).subarray(0, 2));
const patient = http.request({ hostname, defaultPort: port, path: "/echo", method: "PUT", headers: { Expect: "100-continue" } });
patient.on("continue", () => patient.end("late"));
console.log(((await json(await responseTo(patient))) as any).body);
