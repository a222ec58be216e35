// Redaction can give two keys of one object, `Map` or `Set` the same text. Each must keep its own entry.

/** @type {(key: any, number: number) => string | symbol} */
const numbered = (key, number) =>
  typeof key === "symbol" ? Symbol.for(`${key.description} (${number})`) : `${key} (${number})`;

/**
 * The keys, with a number after each repeat: `***`, `*** (2)`, `*** (3)`.
 * @param {any[]} keys
 */
function distinct(keys) {
  const taken = new Set(keys);
  if (taken.size === keys.length) return keys;
  /** @type {Map<unknown, number>} The last number that each key was given. */
  const numbers = new Map();
  return keys.map((key) => {
    let number = (numbers.get(key) ?? 0) + 1;
    while (number > 1 && taken.has(numbered(key, number))) number++;
    numbers.set(key, number);
    return number > 1 ? numbered(key, number) : key;
  });
}

module.exports = { distinct };
