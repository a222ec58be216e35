import { format, formatWithOptions, inspect } from "node:util";
const show = (value: unknown, options?: object) => console.log(inspect(value, options));
class Point {
  x = 1;
  get length() { return 1; }
  move() {}
}
const loop: any = { name: "loop", list: [1, , 3] };
loop.self = loop;
const mixed = {
  n: -0, big: 12n, text: "a'b", no: null, none: undefined, yes: true, [Symbol("s")]: Symbol("t"), "a-b": new Date(0), re: /a/giy,
  f() {}, Point, boxed: new String("x"), map: new Map([[{ k: 1 }, new Set([1])]]), loop, deep: { a: { b: { c: 1 } } },
  promise: Promise.resolve(1), weak: new WeakSet(), bytes: new ArrayBuffer(2), get g() { return 1; }, set s(_: unknown) {},
};
// %%
show(mixed, { colors: true });
show(Array.from({ length: 30 }, (_, i) => i * 37), { colors: true });
show("line\n".repeat(20), { colors: true, maxStringLength: 90 });
for (const compact of [true, false, 0, 1, 2]) show(mixed, { compact, breakLength: 60 });
show({ a: { b: ["x".repeat(50), "y".repeat(50)] }, f: Object.assign(() => {}, { p: 1 }) }, { compact: true });
show(mixed, { sorted: true, depth: 0 });
show(new Set(["b", "a"]), { sorted: (a: string, b: string) => (a < b ? 1 : -1) });
show(mixed, { depth: -1 });
show(mixed, { breakLength: Infinity, depth: null });
// %%
show([1234567, -123456, 1234.56789, 123, 12345678901234567890n, -1000n, 1e21, NaN, -Infinity, 0.1234], { numericSeparator: true });
console.log(formatWithOptions({ numericSeparator: true, colors: true }, "%d %s %i", 1e6, 10000n, 12345.6, 5, "s"));
show([[1, 2], new Point(), new Uint16Array(2), new String("ab"), /a/, new Map([[1, 2]]), () => {}], { showHidden: true });
show(Object.defineProperty({}, "secret", { value: 1 }), { showHidden: true });
show({ get a() { return { b: 1 }; }, get c() { return "c"; }, set c(_) {}, get n() { return null; } }, { getters: true });
show(new Proxy({ a: 1 }, { get: () => 2 }), { showProxy: true });
show([1, 2, 3], { maxArrayLength: 0 });
show(new Set([1, 2, 3]), { maxArrayLength: 1 });
show(new ArrayBuffer(5), { maxArrayLength: 2 });
console.log(inspect({ a: { b: 1 } }, false, 0, true));
// %%
const custom = (result: (depth: number, options: any) => unknown) => ({ [inspect.custom]: result });
show({ a: custom(() => "two\nlines"), b: custom(() => ({ x: 1 })), c: custom(() => 5), d: custom((depth) => depth) }, { colors: true });
show(custom((_, options) => options.stylize("s", "special")), { colors: true });
inspect.defaultOptions.depth = 0;
console.log({ a: { b: 1 } });
inspect.defaultOptions = { depth: 2 };
console.log(format("%s|%s|%s|%s|%s", new Point(), { toString: () => "own" }, new Date(0), [1, [2]], Symbol("x")));
console.log(format("%o", [1, { a: 2 }]), format("%s %s", Object.create(null), Buffer.from("hi")), format("%d %i %f", "0x10", "", {}));
