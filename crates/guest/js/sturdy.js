// Collections that go on working when a cell replaces the built-ins' methods. Starting and ending a
// cell uses only these, and no array iterator, so that the next cell can always run and mend things.

/**
 * A subclass with its own copy of each method.
 * @template {new (...args: any[]) => object} T
 * @param {T} Base
 * @returns {T}
 */
function sturdy(Base) {
  class Sturdy extends Base {
    // oxlint-disable-next-line no-useless-constructor -- The default one would iterate over its arguments.
    constructor(/** @type {any[]} */ ...args) {
      super(args[0]);
    }
  }
  Object.defineProperties(Sturdy.prototype, Object.getOwnPropertyDescriptors(Base.prototype));
  return Sturdy;
}

/** @type {<T>(list: readonly T[], visit: (item: T) => unknown) => void} */
const each = Function.prototype.call.bind(Array.prototype.forEach);

const { setPrototypeOf } = Object;

/** @type {<T extends object>(record: T) => T} Cuts a record off from whatever cells put on `Object.prototype`. */
const bare = (record) => setPrototypeOf(record, null);

module.exports = { SturdyMap: sturdy(Map), SturdySet: sturdy(Set), SturdyWeakRef: sturdy(WeakRef), bare, each };
