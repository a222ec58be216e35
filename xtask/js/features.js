// The parts from which programs are generated. Each has its setup, and a use that changes it and prints.
// In a program, `_$` becomes a suffix of the part's own, and `$n` a number that differs from use to use.
let total = 0;
const show = (...values) => console.log((total = (total * 31 + String(values[0]).length) % 1e9), ...values);

// Feature: closures that share a variable
const [bump_$, peek_$] = ((count) => [(by) => (count += by), () => count])($n);
// Use
show(bump_$($n), peek_$());

// Feature: classes with private and static state
class Account_$ {
  static #opened = 0;
  #balance = $n;
  number = ++Account_$.#opened;
  get balance() {
    return this.#balance;
  }
  pay(amount) {
    this.#balance += amount;
    return this;
  }
}
const account_$ = new (class extends Account_$ {})();
// Use
show(account_$.pay($n).balance, new Account_$().number, account_$ instanceof Account_$);

// Feature: a suspended generator, inside another
const steps_$ = (function* () {
  const inner = function* (sum) {
    while (sum < 1e9) sum += (yield sum) ?? 0;
  };
  yield* inner($n);
})();
// Use
show(steps_$.next($n).value);

// Feature: a suspended async generator
const feed_$ = (async function* () {
  for (let sum = $n; ;) sum += (await (yield sum)) ?? 0;
})();
// Use
show((await feed_$.next(Promise.resolve($n))).value);

// Feature: an async function that waits on a pending promise
let gate_$ = Promise.withResolvers();
const passed_$ = [];
(async () => {
  while (passed_$.push(await gate_$.promise)) gate_$ = Promise.withResolvers();
})();
// Use
gate_$.resolve($n);
await new Promise((resolve) => setTimeout(resolve));
show(passed_$.join());

// Feature: a map with a live iterator
const map_$ = new Map([[{}, $n]]);
const entries_$ = map_$.entries();
// Use
map_$.set(`key ${map_$.size}`, $n).set(Symbol("key"), new Set([$n]));
show(map_$.size, entries_$.next().value);

// Feature: weak collections and symbols
const key_$ = { [Symbol.for("shared")]: $n };
const weak_$ = new WeakMap([[key_$, []]]);
const reference_$ = new WeakRef(key_$);
// Use
show(weak_$.get(reference_$.deref()).push($n), key_$[Symbol.for("shared")]++);

// Feature: views of one large buffer
const words_$ = new Uint32Array(1 << 16);
const view_$ = new DataView(words_$.buffer);
// Use
for (let at = $n; at < words_$.length; at += 509) words_$[at] += at;
show(
  words_$.reduce((sum, word) => sum + word),
  view_$.getUint8($n * 4),
);

// Feature: a sticky pattern, a rope and a big integer
const pattern_$ = /(?<word>\p{L}+) ?/uy;
let text_$ = "été 𝒳 ";
let big_$ = 3n;
// Use
text_$ += "word".repeat(($n % 5) + 1) + " ";
big_$ = big_$ * 2n ** 70n + BigInt($n);
show(pattern_$.exec(text_$)?.groups.word, big_$ % 1000003n);

// Feature: a proxy and a bound function
const reads_$ = [];
const proxy_$ = new Proxy({}, { get: Reflect.get.bind(null, { length: $n }) });
const push_$ = reads_$.push.bind(reads_$);
// Use
show(push_$(proxy_$.length + $n), reads_$.at(-1));

// Feature: many rows, with cycles, that are replaced and collected
let rows_$ = Array.from({ length: 2000 }, (_, id) => ({ id, name: `row ${id}` }));
// Use
rows_$ = rows_$.map((row) => (row.id % 7 === $n % 7 ? { id: row.id + $n, name: `${row.name}!` } : row));
for (const row of rows_$) row.self = row;
show(rows_$.sort((a, b) => a.id - b.id).reduce((sum, row) => sum + row.self.id + row.name.length, 0));

// Feature: errors, dates and mapped arguments
const error_$ = new AggregateError([new RangeError("inner")], "outer", { cause: new Date($n * 1e9) });
const mapped_$ = new Function("a", "return [arguments, () => a]")($n);
// Use
error_$.cause.setUTCDate($n);
mapped_$[0][0] += $n;
show(error_$.cause.toISOString(), error_$.errors[0].name, mapped_$[1]());

// Feature: a hash in progress, and a decoder in the middle of a character
const hash_$ = require("node:crypto").createHash("sha256");
const decoder_$ = new TextDecoder();
// Use
show(hash_$.update(String($n)).copy().digest("hex"), decoder_$.decode(Uint8Array.of(0xa9, 0xc3), { stream: true }));

// Feature: an emitter, a URL and buffers
const emitter_$ = new (require("node:events"))();
const url_$ = new URL("file:///path");
emitter_$.on("value", (value) => url_$.searchParams.append("v", Buffer.from(String(value)).toString("base64")));
// Use
emitter_$.emit("value", $n);
show(url_$.href);

// Feature: a web stream with a waiting transform
const doubler_$ = new TransformStream({ transform: (value, stream) => stream.enqueue(value * 2) });
const [writer_$, reader_$] = [doubler_$.writable.getWriter(), doubler_$.readable.getReader()];
// Use
writer_$.write($n);
show((await reader_$.read()).value);

// Feature: formats and compression
const format_$ = new Intl.NumberFormat("de-DE");
let packed_$ = require("node:zlib").gzipSync("start");
// Use
packed_$ = require("node:zlib").gzipSync(`${require("node:zlib").gunzipSync(packed_$)} ${format_$.format($n * 1001)}`);
show(String(require("node:zlib").gunzipSync(packed_$)));
