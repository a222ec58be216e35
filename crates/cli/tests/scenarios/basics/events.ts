import EventEmitter, { errorMonitor, getEventListeners, on, once } from "node:events";
import { inherits } from "node:util";
const attempt = async (body: () => unknown) => {
  try { console.log(await body()); } catch (error: any) { console.log(error.name, error.code, error.message); }
};
function Old(this: any) { EventEmitter.call(this); }
inherits(Old, EventEmitter);
const emitter = new (Old as any)();
emitter.on("removeListener", (name: string) => console.log("removed", name)).on("newListener", (name: unknown) => console.log("new", name));
emitter.once("a", () => console.log("once")).prependListener("a", () => console.log("first")).on(errorMonitor, () => console.log("seen"));
const heard = on(emitter, "tick", { close: ["done"] });
emitter.emit("tick", 1, 2);
// %%
console.log(emitter.emit("a"), emitter.listenerCount("a"), emitter.eventNames(), getEventListeners(emitter, "a").length);
emitter.emit("tick", 3);
emitter.emit("done");
console.log(await Array.fromAsync(heard));
await attempt(() => emitter.emit("error", { a: 1 }));
await attempt(() => emitter.on("a", 1));
emitter.removeAllListeners();
const mixed = Object.assign({}, EventEmitter.prototype);
console.log(mixed.on("x", () => {}).emit("x"), emitter.eventNames());
// %%
const controller = new AbortController();
const [aborted, failed] = [once(emitter, "never", { signal: controller.signal }), once(emitter, "never")];
controller.abort();
emitter.emit("error", new Error("boom"));
await Promise.all([attempt(() => aborted), attempt(() => failed)]);
const capturing = new EventEmitter({ captureRejections: true }).on("go", async () => { throw new Error("late"); });
capturing.emit("go");
console.log((await once(capturing, "error"))[0].message, emitter.eventNames(), getEventListeners(controller.signal, "abort"));
