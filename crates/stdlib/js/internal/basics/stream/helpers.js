// The iterator helpers of `Readable`. Each takes the stream first.

const { abortError, checkInteger, checkSignal, checkType, codedError, outOfRange } = require("../../errors.js");
const { addAbortSignal, newAbortController } = require("./base.js");
const { compose, isIterable, readableFrom } = require("./from.js");
const { Readable } = require("./readable.js");

/**
 * @typedef {{ signal?: any, concurrency?: number, highWaterMark?: number }} Options
 * @typedef {(chunk: any, options: { signal: unknown }) => any} Visitor
 * @typedef {(stream: any, visit: Visitor, options?: Options) => any} Helper
 */

const SKIPPED = Symbol("skipped");

/**
 * The stream's chunks, until the signal aborts it.
 * @type {(stream: any, options?: Options) => AsyncIterable<any>}
 */
function chunksOf(stream, options) {
  checkSignal(options?.signal);
  return options?.signal ? addAbortSignal(options.signal, stream) : stream;
}

/**
 * What `visit` gives for each chunk, in order, with up to `concurrency` calls under way.
 * @type {(stream: any, visit: Visitor, options?: Options) => AsyncIterable<any>}
 */
function mapped(stream, visit, options) {
  checkType(visit, "fn", "function");
  checkSignal(options?.signal);
  const concurrency = Math.floor(options?.concurrency ?? 1);
  checkInteger(concurrency, "options.concurrency", 1);
  const mostAhead = concurrency + (options?.highWaterMark ?? concurrency - 1);

  return (async function* () {
    const controller = newAbortController();
    const context = {
      signal: options?.signal
        ? Reflect.get(globalThis, "AbortSignal").any([options.signal, controller.signal])
        : controller.signal,
    };
    const results = new Readable({ objectMode: true, highWaterMark: Number.MAX_SAFE_INTEGER, read() {} });
    let [running, ahead, wake] = [0, 0, () => {}];
    const settled = () => (running--, wake());

    async function feed() {
      for await (const chunk of chunksOf(stream, options)) {
        if (controller.signal.aborted) return;
        const result = (async () => visit(chunk, context))();
        running++;
        ahead++;
        result.then(settled, settled);
        results.push({ result });
        while ((running >= concurrency || ahead >= mostAhead) && !controller.signal.aborted) {
          await new Promise((resolve) => (wake = () => resolve(undefined)));
        }
      }
    }
    const feeding = feed();
    // A failure of the source comes after the results that were under way.
    feeding.then(
      () => results.push(null),
      () => (results.push({ result: feeding }), results.push(null)),
    );
    try {
      for await (const { result } of results) {
        const value = await result;
        if (options?.signal?.aborted) throw abortError(options.signal);
        if (value !== SKIPPED) yield value;
        ahead--;
        wake();
      }
    } finally {
      controller.abort();
      wake();
    }
  })();
}

/** @type {typeof mapped} */
function filtered(stream, test, options) {
  checkType(test, "fn", "function");
  return mapped(stream, async (chunk, context) => ((await test(chunk, context)) ? chunk : SKIPPED), options);
}

/** @type {(stream: any, test: Visitor, options?: Options) => Promise<[unknown] | []>} */
async function firstMatch(stream, test, options) {
  for await (const chunk of filtered(stream, test, options)) return [chunk];
  return [];
}

/** @param {unknown} value */
function toCount(value) {
  const count = Number(value) || 0;
  if (count < 0) throw outOfRange("number", ">= 0", count);
  return count;
}

/** @type {Record<string, Helper>} */
const visiting = {
  map: (stream, visit, options) => readableFrom(mapped(stream, visit, options)),
  filter: (stream, test, options) => readableFrom(filtered(stream, test, options)),
  flatMap(stream, visit, options) {
    const groups = mapped(stream, visit, options);
    async function* flattened() {
      for await (const group of groups) yield* isIterable(group) ? group : [group];
    }
    return readableFrom(flattened());
  },
  async forEach(stream, visit, options) {
    for await (const _ of mapped(stream, visit, options));
  },
  find: async (stream, test, options) => (await firstMatch(stream, test, options))[0],
  some: async (stream, test, options) => (await firstMatch(stream, test, options)).length > 0,
  async every(stream, test, options) {
    checkType(test, "fn", "function");
    return !(await visiting.some(stream, async (chunk, context) => !(await test(chunk, context)), options));
  },
};

/** @type {(stream: any, start: number, end: number, options?: Options) => AsyncIterable<unknown>} */
async function* between(stream, start, end, options) {
  let at = 0;
  for await (const chunk of chunksOf(stream, options)) {
    if (at >= start && at < end) yield chunk;
    if (++at >= end) return;
  }
}

/** @type {Record<string, (stream: any, ...args: any[]) => any>} */
module.exports = {
  ...visiting,
  drop: (stream, count, options) => readableFrom(between(stream, toCount(count), Infinity, options)),
  take: (stream, count, options) => readableFrom(between(stream, 0, toCount(count), options)),
  compose: (stream, next, options) => chunksOf(compose(stream, next), options),
  toArray: async (stream, options) => Array.fromAsync(chunksOf(stream, options)),

  asIndexedPairs(stream, options) {
    let at = 0;
    return visiting.map(stream, (chunk) => [at++, chunk], { signal: options?.signal });
  },

  async reduce(stream, reducer, ...rest) {
    checkType(reducer, "reducer", "function");
    const total = rest.slice(0, 1);
    const context = { signal: rest[1]?.signal ?? newAbortController().signal };
    for await (const chunk of chunksOf(stream, rest[1])) {
      total[0] = total.length > 0 ? await reducer(total[0], chunk, context) : chunk;
    }
    if (total.length > 0) return total[0];
    throw codedError(TypeError, "ERR_MISSING_ARGS", "Reduce of an empty stream requires an initial value");
  },
};
