// `Array.fromAsync`. QuickJS's own calls `return` on an iterator that has ended, which streams and
// cursors take for an early exit.

/** @param {any} value */
function isConstructor(value) {
  try {
    Reflect.construct(Object, [], value);
    return true;
  } catch {
    return false;
  }
}

/**
 * @param {any} Class
 * @param {any} items
 * @param {Function} [map]
 * @param {unknown} [thisArg]
 */
async function fromAsync(Class, items, map, thisArg) {
  if (map !== undefined && typeof map !== "function") throw new TypeError("the mapper is not a function");
  const isIterable = (items[Symbol.asyncIterator] ?? items[Symbol.iterator] ?? null) !== null;
  const size = isIterable ? [] : [Math.max(Math.trunc(items.length) || 0, 0)];
  /** @type {unknown[]} */
  const result = Reflect.construct(isConstructor(Class) ? Class : Array, size);
  let length = 0;
  for await (const item of isIterable ? items : Array.prototype.values.call(items)) {
    const value = map ? await Reflect.apply(map, thisArg, [item, length]) : item;
    Object.defineProperty(result, length++, { value, writable: true, enumerable: true, configurable: true });
  }
  result.length = length;
  return result;
}

module.exports = { fromAsync };
