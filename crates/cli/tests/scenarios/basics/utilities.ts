import util, { MIMEType, parseArgs, promisify, styleText, types } from "node:util";
import querystring from "node:querystring";
import { setInterval, setTimeout as sleep } from "node:timers/promises";
import { PerformanceObserver, performance } from "node:perf_hooks";
const attempt = async (body: () => unknown) => {
  try { console.log(await body()); } catch (error: any) { console.log(error.name, error.code, error.message); }
};
performance.mark("start", { startTime: 5, detail: { a: 1 } });
// %%
const options = { all: { type: "boolean", short: "a" }, file: { type: "string", short: "f", multiple: true }, mode: { type: "string", default: "fast" } } as const;
await attempt(() => parseArgs({ args: ["-afx", "--file=y", "-f", "z", "p", "--no-all", "--", "-q"], options, allowPositionals: true, allowNegative: true, tokens: true }));
await attempt(() => parseArgs({ args: ["--what=1", "-xy", "-", "--mode"], options, strict: false }));
for (const args of [["--what"], ["p"], ["--file"], ["--all=1"], ["-f", "-a"]]) await attempt(() => parseArgs({ args, options }));
// %%
console.log([styleText(["bold", "red"], "x", { validateStream: false }), styleText("red", "plain")], util.stripVTControlCharacters("\x1b[1;31mred\x1b[0m \x1b]8;;http://a\x07link\x1b]8;;\x07"));
console.log(util.parseEnv("# note\r\nB=1 # one\nexport A='x # y'\nC=\"two\\nlines\"\nD=\nE = spaced out \n"), util.getSystemErrorName(-2), util.getSystemErrorMessage(-13));
const mime = new MIMEType('Text/HTML; Charset="utf\\"8"; a=1;a=2; bad');
mime.params.set("b", "c d");
console.log(mime.essence, [...mime.params], String(mime));
for (const value of [new Map().keys(), async function* () {}, Object(1n), new Proxy({}, {}), Object.create(Date.prototype), new Error(), Buffer.alloc(0), new DataView(new ArrayBuffer(0))]) {
  console.log(Object.keys(types).filter((name) => types[name](value)).sort().join());
}
await attempt(() => promisify((a: number, done: Function) => done(null, a + 1))(1));
await attempt(() => promisify(setTimeout)(1, "slept"));
await attempt(() => promisify(util.callbackify(() => Promise.reject(null)))());
await attempt(() => sleep(1e6, 0, { signal: AbortSignal.timeout(1) }));
let ticks = 0;
for await (const step of setInterval(1, 2)) if ((ticks += step) === 6) break;
console.log(ticks, util.deprecate((n: number) => n, "old")(1));
console.log(querystring.parse("a=1&a=2+3&b&=c&d=%zz%E2%82%AC%ff&&e==&__proto__=1"), querystring.parse("a:1;b:2", ";", ":", { maxKeys: 1 }));
console.log(querystring.stringify({ a: [1, "é "], b: null, c: NaN, d: {}, e: [], f: 2n }));
// %%
const observed = new Promise<any>((resolve) => new PerformanceObserver(resolve).observe({ entryTypes: ["measure"] }));
performance.mark("end", { startTime: 12 });
performance.measure("span", "start", "end");
performance.measure("back", { end: "end", duration: 2 });
console.log((await observed).getEntries().map((entry: any) => [entry.name, entry.startTime, entry.duration]), performance.getEntriesByName("start")[0]);
performance.clearMarks("start");
await attempt(() => performance.measure("gone", "start"));
