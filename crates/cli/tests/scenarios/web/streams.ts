const log: unknown[] = [];
const flush = () => console.log(log.splice(0).join(" | "));
const settle = () => new Promise((resolve) => setImmediate(resolve));
const outcome = (promise: Promise<unknown>) => promise.then((value) => `ok ${JSON.stringify(value)}`, (error) => `failed ${error?.code ?? error}`);
const counter = (name: string, last = Infinity, n = 0) =>
  new ReadableStream({
    pull: (controller) => (n < last ? controller.enqueue(++n) : controller.close()),
    cancel: (reason) => void log.push(`${name} cancelled: ${reason?.code ?? reason}`),
  });
const recorder = (name: string, failAt?: unknown) =>
  new WritableStream({
    async write(chunk) {
      await settle();
      if (chunk === failAt) throw "bad chunk";
      log.push(`${name} ${chunk}`);
    },
    close: () => void log.push(`${name} closed`),
    abort: (reason) => void log.push(`${name} aborted: ${reason}`),
  });
const doubler = new TransformStream({ transform: (n, out) => out.enqueue(n * 2), flush: (out) => out.enqueue("end") });
const doubled = counter("source", 3).pipeThrough(doubler);
const reader = doubled.getReader();
console.log(await reader.read(), doubled, new WritableStream(), new TransformStream(), new CountQueuingStrategy({ highWaterMark: 2 }));
// %%
reader.releaseLock();
log.push(await outcome(reader.read()), await outcome(reader.closed));
await doubled.pipeTo(recorder("sink"));
flush();
log.push(await outcome(counter("a").pipeTo(recorder("b", 3))));
flush();
let given = 0;
const failing = new ReadableStream({ pull: (out) => (given++ ? out.error("dry") : out.enqueue("drop")) }, { highWaterMark: 0 });
log.push(await outcome(failing.pipeTo(recorder("c"))));
log.push(await outcome(counter("d").pipeTo(recorder("e"), { signal: AbortSignal.abort("stop") })));
const shared = recorder("f");
await counter("g", 1).pipeTo(shared, { preventClose: true });
await counter("h", 0).pipeTo(shared);
log.push(await outcome(counter("i").pipeTo(shared)));
flush();
// %%
const [left, right] = counter("teed").tee();
for (const branch of [left, right]) for await (const n of branch.values({ preventCancel: true })) if (log.push(n) % 2 === 0) break;
await Promise.all([left.cancel("l"), right.cancel("r")]);
for await (const n of counter("looped")) if (n === 2) break;
log.push(await Promise.all(counter("short", 2).tee().map((branch) => Array.fromAsync(branch))));
flush();
const writer = recorder("w").getWriter();
const writes = [1, 2].map((n) => outcome(writer.write(n)));
log.push(writer.desiredSize);
await writer.ready;
log.push(writer.desiredSize, ...(await Promise.all([...writes, outcome(writer.write(3)), outcome(writer.write(4)), outcome(writer.abort("halt"))])));
log.push(await outcome(writer.closed), await outcome(writer.write(5)), writer.desiredSize);
flush();
const first = new TransformStream({ transform: (n, out) => (n > 2 ? out.terminate() : out.enqueue(n)) });
log.push(await Array.fromAsync(counter("endless").pipeThrough(first)));
const thrower = new TransformStream({ transform() { throw "cannot"; } });
log.push(await outcome(Array.fromAsync(counter("fed").pipeThrough(thrower))));
await settle();
console.log(log.splice(0).map((entry) => String(entry).split(":")[0]).sort());
// %%
let next = 0;
const bytes = () =>
  new ReadableStream({
    type: "bytes",
    autoAllocateChunkSize: 4,
    pull(controller) {
      const request = controller.byobRequest!;
      if (next >= 12) return (controller.close(), request.respond(0));
      (request.view as Uint8Array)[0] = ++next;
      request.respond(1);
    },
  });
const byob = bytes().getReader({ mode: "byob" });
console.log(await byob.read(new Uint16Array(4)), await byob.read(new Uint8Array(4), { min: 3 }));
// %%
console.log(await byob.read(new Uint8Array(9), { min: 9 }), await byob.read(new Uint8Array(1)));
next = 10;
console.log(await Array.fromAsync(bytes()));
const sliced = new Blob(["hello"]).stream().getReader({ mode: "byob" });
for (const size of [2, 8]) console.log(await sliced.read(new Uint8Array(size)));
