let closed = 0;
const counting = (key: symbol, n = 0): any => ({
  [key]: () => ({ next: () => ({ done: n === 2, value: n++ }), return: () => (closed++, {}) }),
});
for (const key of [Symbol.asyncIterator, Symbol.iterator]) {
  console.log(await Array.fromAsync(counting(key)), closed);
  console.log(await Array.fromAsync(counting(key), () => Promise.reject("stop")).catch(String), closed);
}
// %%
console.log(await Array.fromAsync({ length: 2, 0: Promise.resolve("a") }, async (item, index) => [item, index]));
class Row extends Array {}
console.log(await Row.fromAsync("ab"), await Array.fromAsync.call(undefined, [Promise.resolve(1)]));
console.log(await Array.fromAsync(null as any).catch((error) => error.name), Array.fromAsync.length);
