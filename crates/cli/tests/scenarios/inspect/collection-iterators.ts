const map = new Map<unknown, unknown>([["a", 1], ["b", { c: 2 }], ["d", 3]]);
const set = new Set([1, 2, 3]);
const [keys, entries] = [map.keys(), map.entries()];
console.log(keys, map.values(), entries, set.values(), set.entries(), new Map().keys());
console.log(keys.next().value, entries.next().value);
// %%
// The entry that both stand on goes, and another comes.
map.delete("a");
map.set("e", 4);
console.log(keys, entries, { a: { b: { keys } } });
console.table(keys);
console.table(entries);
// %%
console.log([...keys], keys, entries.next().value, entries);
console.log([...entries], entries);
const many = new Set(Array.from({ length: 150 }, (_, i) => `item ${i}`)).values();
many.next();
console.log(many, many.next().value);
console.log(new Map([["k".repeat(40), "v".repeat(40)], ["k".repeat(30), "v".repeat(31)]]).entries());
