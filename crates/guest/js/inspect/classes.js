// Finds out what an object is, without running any of its code.

const { proxyTarget } = require("cellkeep:native");

const { getOwnPropertyDescriptor, getOwnPropertyNames, getPrototypeOf } = Object;

/** The language's own classes, by name. */
const BUILT_IN_CLASSES = new Set(getOwnPropertyNames(globalThis).filter((name) => /^[A-Z]/.test(name)));
const iteratorPrototype = Iterator.prototype;

/**
 * A method or getter as it was at boot, as a function of its receiver.
 * @type {(prototype: object, name: string) => (value: any) => any}
 */
function builtIn(prototype, name) {
  const { get, value } = /** @type {PropertyDescriptor} */ (getOwnPropertyDescriptor(prototype, name));
  return Function.prototype.call.bind(get ?? value);
}

/**
 * The object and its prototypes, up to any proxy.
 * @param {any} object
 * @returns {any[]}
 */
function chainOf(object) {
  const chain = [];
  for (let holder = object; holder && !proxyTarget(holder); holder = getPrototypeOf(holder)) chain.push(holder);
  return chain;
}

/** @type {(object: any, key: PropertyKey) => PropertyDescriptor | undefined} */
function findProperty(object, key) {
  for (let holder = object; holder && !proxyTarget(holder); holder = getPrototypeOf(holder)) {
    const descriptor = getOwnPropertyDescriptor(holder, key);
    if (descriptor) return descriptor;
  }
}

/**
 * A property's value, own or inherited, unless reading it would run code.
 * @type {(object: any, key: PropertyKey) => any}
 */
const dataProperty = (object, key) => findProperty(object, key)?.value;

/** @param {unknown} callable */
function nameOf(callable) {
  const name = dataProperty(callable, "name");
  return typeof name === "string" ? name : "";
}

/**
 * The name of the nearest class that the object is an instance of, or `null`.
 * @param {object} object
 */
function constructorName(object) {
  const chain = chainOf(object);
  for (const holder of chain) {
    const constructor = getOwnPropertyDescriptor(holder, "constructor")?.value;
    // In Node, the built-in iterators are plain objects.
    if (typeof constructor !== "function" || holder === iteratorPrototype) continue;
    const name = nameOf(constructor);
    if (name && chain.includes(dataProperty(constructor, "prototype"), 1)) return name;
  }
  return null;
}

/** @param {object} holder */
const isBuiltInPrototype = (holder) =>
  BUILT_IN_CLASSES.has(nameOf(getOwnPropertyDescriptor(holder, "constructor")?.value));

module.exports = { builtIn, chainOf, constructorName, dataProperty, findProperty, isBuiltInPrototype, nameOf };
