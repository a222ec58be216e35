// Node's oldest classes are plain functions, and packages rely on it: they write `Parent.call(this)`,
// leave out `new`, and copy methods with `for…in`.

/** @type {(target: object, source: object, skipped: PropertyKey[]) => void} */
function copyMembers(target, source, skipped) {
  for (const key of Reflect.ownKeys(source).filter((key) => !skipped.includes(key))) {
    const member = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(source, key));
    Object.defineProperty(target, key, { ...member, enumerable: "value" in member });
  }
}

/**
 * A function with the members of `Class`. It runs `initialize` in place of the class's constructor.
 * @param {Function} Class
 * @param {(instance: any, ...args: any[]) => void} initialize
 * @returns {any}
 */
function callable(Class, initialize) {
  /** @type {any} */
  const Callable = /** @this {unknown} */ function (/** @type {unknown[]} */ ...args) {
    const isInstance = this instanceof Callable;
    // Something that is no instance may still have copied the methods.
    if (!isInstance && (!this || Object.hasOwn(this, Class.name))) return new Callable(...args);
    initialize(this, ...args);
  };
  Object.defineProperty(Callable, "name", { value: Class.name });
  Object.setPrototypeOf(Callable, Object.getPrototypeOf(Class));
  Object.setPrototypeOf(Callable.prototype, Object.getPrototypeOf(Class.prototype));
  copyMembers(Callable, Class, ["length", "name", "prototype"]);
  copyMembers(Callable.prototype, Class.prototype, ["constructor"]);
  return Callable;
}

/**
 * Gives `target` the methods and accessors of `Class` that it does not have itself.
 * @type {(target: Function, Class: Function) => void}
 */
const mixIn = (target, Class) => copyMembers(target.prototype, Class.prototype, Reflect.ownKeys(target.prototype));

module.exports = { callable, mixIn };
