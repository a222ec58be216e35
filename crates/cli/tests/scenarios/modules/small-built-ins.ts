import { AsyncResource } from "node:async_hooks";
import constants from "node:constants";
import channels from "node:diagnostics_channel";
import { builtinModules, isBuiltin } from "node:module";
import vm from "node:vm";
console.log(["fs", "node:fs/promises", "net", "test", "node:test", "lodash"].map(isBuiltin), builtinModules.includes("path"));
console.log(constants.O_RDWR, constants.ENOENT, constants.SIGKILL);
console.log(new AsyncResource("task").runInAsyncScope(function (this: any, n) { return this.base + n; }, { base: 1 }, 2));
console.log(vm.runInThisContext("var fromScript = 2; fromScript * 3"), vm.compileFunction("return a + fromScript", ["a"])(1));
try { new vm.Script("let let"); } catch (error: any) { console.log(error.name); }
const listener = (message: unknown, name: unknown) => console.log(name, message);
channels.subscribe("news", listener);
const tracing = channels.tracingChannel("job");
tracing.subscribe({ start: listener, end: listener, asyncStart: listener, asyncEnd: listener, error: listener });
// %%
channels.channel("news").publish({ n: 1 });
console.log(channels.unsubscribe("news", listener), channels.hasSubscribers("news"));
console.log(tracing.traceSync(() => 1, {}), await tracing.tracePromise(async () => 2, {}));
await tracing.tracePromise(() => Promise.reject("bad"), {}).catch(console.log);
tracing.traceCallback((done: Function) => done(null, 3), 0, {}, undefined, console.log);
// %%
import zlib from "node:zlib";
const gzip: any = zlib.createGzip();
console.log(typeof gzip._handle.close, String(zlib.gunzipSync(gzip._processChunk(Buffer.from("as tar does"), zlib.constants.Z_FINISH))));
// %%
for (const code of ["return 1", "new.target", "});(function () {", '"use strict"; with (a);', "#!node\nvar unseen; let code; function hidden() {}"]) {
  try { console.log(typeof new vm.Script(code), "unseen" in globalThis, "hidden" in globalThis); } catch (error: any) { console.log(error.name); }
}
