import { AsyncLocalStorage, AsyncResource } from "node:async_hooks";
import { execFile } from "node:child_process";
import { EventEmitter } from "node:events";
import { readFile, stat } from "node:fs";
const storage = new AsyncLocalStorage(), other = new AsyncLocalStorage();
const shared = new Promise((resolve) => setTimeout(resolve, 2));
class Wrapping extends Promise<unknown> { constructor(start: any) { super((yes, no) => start((value: unknown) => yes(value), no)); } }
const wrapping = Wrapping.resolve(shared);
const ways: Record<string, (see: () => void) => unknown> = {
  async await(see) { await shared; see(); },
  async rejection(see) { try { await Promise.reject(); } catch { see(); } },
  then: (see) => shared.then(see),
  subclass: (see) => wrapping.then(see),
  async thenable(see) { await { then: see }; },
  async generator(see) { for await (const _ of (async function* () { await shared; yield; await shared; see(); })()); },
  untransformed: (see) => new Function("shared", "see", "(async () => { await shared; see() })()")(shared, see),
  timer: (see) => setTimeout(see),
  immediate: (see) => setImmediate(see),
  tick: (see) => process.nextTick(see),
  microtask: (see) => queueMicrotask(see),
  file: (see) => readFile("/dev/null", () => stat("/", see)),
  child: (see) => execFile("true", see),
};
const seeBoth = (way: any) => Promise.all(["a", "b"].map((store) => new Promise((resolve) => storage.run(store, way, () => resolve(storage.getStore())))));
console.log(Object.fromEntries(await Promise.all(Object.entries(ways).map(async ([name, way]) => [name, await seeBoth(way)]))), storage.getStore());
// %%
const both = () => [storage.getStore(), other.getStore()];
console.log(storage.run(1, () => other.run(2, () => [both(), storage.run(3, both), storage.exit(both), both()])));
try { storage.run(1, () => { throw 0; }); } catch { console.log(both()); }
const [snapshot, bound, resource] = storage.run("then", () => [AsyncLocalStorage.snapshot(), AsyncLocalStorage.bind(both), new AsyncResource("work")] as const);
const emitter = storage.run("listener", () => new EventEmitter().on("ring", () => console.log(both())));
// %%
storage.run("now", () => { console.log(snapshot(both), bound(), resource.runInAsyncScope(both), both()); emitter.emit("ring"); });
await new Promise<void>((resolve) => { const timer = storage.run("made", setTimeout, () => resolve(console.log(both())), 1); storage.run("refreshed", () => timer.refresh()); });
await storage.run("gone", async () => { storage.disable(); await 0; console.log(both(), storage.run("again", both)); });
