import assert from "node:assert";
import { diff, isDeepStrictEqual } from "node:util";
const passes = (check: Function, ...args: unknown[]) => { try { return (check(...args), true); } catch { return false; } };
const cycle = (n: number) => { const o: any = { n }; o.self = o; return o; };
const key = Symbol();
// %%
for (const [left, right] of [
  [NaN, NaN], [0, -0], ["1", 1], [null, undefined], [[1, , 3], [1, undefined, 3]], [{ a: 1 }, Object.assign(Object.create(null), { a: 1 })],
  [[], {}], [new Date(0), new Date(1)], [/a/g, /a/i], [new Error("a"), new Error("b")], [new Error("a", { cause: 1 }), new Error("a")],
  [new Set([{ a: 1 }, { a: 1 }]), new Set([{ a: 1 }, { a: 2 }])], [new Set([1, [2]]), new Set([[2], 1])], [new Set([1]), new Set(["1"])],
  [new Map([[{}, 1], [{}, 2]]), new Map([[{}, 2], [{}, 1]])], [new Map([[1, 1], [2, 2]]), new Map([[1, 1]])], [cycle(1), cycle(1)], [cycle(1), cycle(2)],
  [Buffer.from("a"), new Uint8Array([97])], [new Float32Array([0]), new Float32Array([-0])], [new ArrayBuffer(1), new ArrayBuffer(2)],
  [new Number(1), new Number(2)], [{ [key]: 1 }, { [key]: 2 }], [new WeakSet(), new WeakSet()], [new URL("a:b"), new URL("a:c")],
  [{ a: [1, 2, 3], b: 1 }, { a: [1, 3] }], [[1, 2], [2, 1]], [new Proxy([1], {}), [1]], [new Proxy({ a: 1 }, {}), { a: 1 }], [() => {}, () => {}],
]) console.log(isDeepStrictEqual(left, right), passes(assert.deepEqual, left, right), passes(assert.partialDeepStrictEqual, left, right));
// %%
const long = Array.from({ length: 30 }, (_, i) => i);
const thrower = () => { throw Object.assign(new TypeError("wrong"), { code: 1 }); };
for (const body of [
  () => assert.strictEqual(1, 2), () => assert.strictEqual("a long first string", "a long second string"), () => assert.strictEqual(123456789, 123456780),
  () => assert.strictEqual({ a: 1 }, { a: 1 }), () => assert.strictEqual([], [1]), () => assert.strictEqual("a\nb\nc", "a\nx\nc"), () => assert.strictEqual(0, -0),
  () => assert.strictEqual(1, 2, "mine"), () => assert.equal(1, 2), () => assert.notEqual(1, "1"), () => assert.notStrictEqual(1, 1),
  () => assert.deepStrictEqual({ a: 1, b: [1, 2] }, { a: 2, b: [1], c: 3 }), () => assert.deepStrictEqual(long, long.with(15, -1)), () => assert.deepStrictEqual([1], [1, 2]),
  () => assert.deepStrictEqual({}, []), () => assert.deepStrictEqual(new Error("a"), new Error("b")), () => assert.notDeepStrictEqual({ a: 1 }, { a: 1 }),
  () => assert.deepEqual({ a: 1 }, { a: 2 }), () => assert.notDeepEqual([1], [1]), () => assert.partialDeepStrictEqual({ a: 1, b: 2 }, { a: 2 }),
  () => assert.match("a", /b/), () => assert.doesNotMatch("a", /a/), () => assert.fail(), () => assert.ifError(new Error("x")), () => assert.ok(0, new RangeError("own")),
  () => assert.throws(() => {}, TypeError, "why"), () => assert.throws(thrower, RangeError), () => assert.throws(thrower, /right/), () => assert.throws(thrower, { code: 2, message: /wr/ }),
  () => assert.throws(thrower, () => false), () => assert.doesNotThrow(thrower), () => assert.doesNotThrow(thrower, RangeError), () => assert.rejects(async () => {}),
  () => assert.doesNotReject(Promise.reject(new Error("no"))), () => assert.throws(thrower, "wrong"),
]) try { await body(); console.log("passed"); } catch (error: any) { console.log(error.name, error.operator, error.generatedMessage, error.message); }
console.log(diff("kitten", "sitting").join(" "), diff(["a"], []));
