const get = (path: string, init?: RequestInit) => fetch(process.env.TEST_HTTP + path, init).then((r) => r.json());
try {
  await get("/hold", { signal: AbortSignal.timeout(40) });
} catch (error) {
  console.log((error as Error).name, error instanceof DOMException);
}
// %%
const controller = new AbortController();
setTimeout(() => controller.abort(), 20);
console.log(await get("/hold", { signal: controller.signal }).catch((error) => error.name));
// %%
console.log(controller.signal.aborted, await get("/json", { signal: controller.signal }).catch((error) => error.name));
const held = get("/hold?gate=order");
console.log(await Promise.race([held, get("/slow?ms=1")]));
await get("/release?gate=order");
console.log(await held);
// %%
console.log(await get("/slow?ms=5", { signal: new AbortController().signal }));
const midway = new AbortController();
const reader = (await fetch(`${process.env.TEST_HTTP}/hold?begun`, { signal: midway.signal })).body!.getReader();
console.log(new TextDecoder().decode((await reader.read()).value));
midway.abort(new Error("enough"));
console.log(await reader.read().catch((error) => error.message));
