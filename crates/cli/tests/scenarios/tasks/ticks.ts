import { stat } from "node:fs";
const order = (start: (work: () => void) => void) => new Promise((resolve) => start(() => {
  const seen: string[] = [], see = (name: string) => () => void seen.push(name);
  setImmediate(() => resolve(seen.join(" ")));
  Promise.resolve().then(() => { seen.push("promise"); process.nextTick(see("tick-in-promise")); queueMicrotask(see("microtask-in-promise")); });
  process.nextTick(() => { seen.push("tick"); queueMicrotask(see("microtask-in-tick")); process.nextTick(see("tick-in-tick")); });
  queueMicrotask(see("microtask"));
}));
// %%
for (const start of [setTimeout, setImmediate, queueMicrotask, process.nextTick, (work: any) => stat("/", work)]) console.log(await order(start));
