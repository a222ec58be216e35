import { getEventListeners } from "node:events";
class Bell extends EventTarget { rings = 0; }
const [bell, heard] = [new Bell(), [] as unknown[]];
const late = () => heard.push("removed before its turn");
bell.addEventListener("ring", function (this: Bell, event) {
  heard.push([this === bell, event.currentTarget === bell, event.eventPhase]);
  bell.removeEventListener("ring", late);
  event.preventDefault();
}, { once: true });
bell.addEventListener("ring", late);
const object = { handleEvent: (event: Event) => (heard.push("object"), event.stopImmediatePropagation()) };
for (const listener of [object, object, () => heard.push("stopped")]) bell.addEventListener("ring", listener);
const controller = new AbortController();
controller.signal.onabort = (event) => heard.push([event.type, event.isTrusted]);
// %%
console.log([1, 2].map(() => bell.dispatchEvent(new Event("ring", { cancelable: true }))), getEventListeners(bell, "ring").length);
controller.abort();
controller.abort("again");
console.log(heard, controller, controller.signal.reason.name, AbortSignal.any([AbortSignal.abort(7)]).reason, new EventTarget());
// %%
const buffer = new ArrayBuffer(8);
const copy = structuredClone({ views: [new Uint16Array(buffer, 2, 1), new DataView(buffer)], sparse: [1, , 3], boxed: Object(1n), get got() { return 1; }, ...JSON.parse('{"__proto__": 1}') });
console.log(copy.views[0].buffer === copy.views[1].buffer, copy.views[0].byteOffset, copy.sparse, copy.boxed, Object.keys(copy));
for (const value of [Symbol(), new WeakMap(), Promise.resolve(), new Proxy({}, {}), new URL("a:b")]) {
  try { structuredClone([value]); } catch (error: any) { console.log(error.name, error.code); }
}
console.log(structuredClone(process.env).TZ);
