class List extends Array {}
class Table extends Map {}
class Day extends Date {}
class Count extends Number {}
class Tagged { get [Symbol.toStringTag]() { return "Tag"; } }
function Old(this: any) { this.a = 1; }
const bare = (value: object) => Object.setPrototypeOf(value, null);
const each = (...values: unknown[]) => values.forEach((value) => console.log(value));
// %%
each(List.from([1, 2]), new Table([[1, 2]]), new Day(0), new Count(1), new Tagged(), new (Old as any)(), Old.prototype, Tagged.prototype);
each(bare([1]), bare(new Set([1])), bare(() => {}), bare(/a/), bare(new Date(0)), bare(new Number(1)), bare(class A {}));
each(Object.create(Object.create(null)), Object.create({ inherited: 1 }), { constructor: Map }, { [Symbol.toStringTag]: "Own" });
each((function (..._: unknown[]) { return arguments; })(1, "a"), Math, JSON, Object.prototype, Array.prototype, new (class {})());
each(async function* a() {}, class B extends List { static s = 1 }, Old.bind(null), Symbol, Object.assign(/a/g, { p: 1 }));
each((function* () {})(), [1].values(), "a".matchAll(/a/g), [1].values().map((x) => x), (async function* () {})());
each(new DataView(new ArrayBuffer(2), 1), new SharedArrayBuffer(1), new WeakRef(Math), new WeakMap(), new Float64Array([-0, 0.5]));
each(Object.assign([1], { "-1": 2, 4294967295: 3 }), "a1".match(/(?<d>\d)/), Object(Symbol("s")), Object(1n), Object.assign(new String("a"), { p: 1 }));
each({ a: { b: { c: new Tagged(), d: [], e: bare({ x: 1 }), f: new Map([[1, 1]]), g: Object.assign(/a/, { p: 1 }), h: Object.assign(() => {}, { p: 1 }) } } });
each({ "": 1, ["__proto__"]: 2, $a: 3, é: 4, 1: 5, "a\nb": 6, [Symbol("a'\n")]: 7 }, ["\ud800", "\x7f\x80\v"], new Array(1e9));
each(Buffer.from("hello"), Buffer.alloc(0), Buffer.alloc(51), { b: Object.assign(Buffer.alloc(1), { p: "q" }) });
