// Hashes and ciphers are streams too, but few are used as one. So `node:stream` loads only when one is.

/**
 * A base class whose instances become `Transform`s when anything that they lack is first asked of them.
 * @type {any}
 */
const LazyTransform = function () {};

const loadTransform = () => /** @type {any} */ (require("../../node/stream.js")).Transform;

/** What `await`, `JSON.stringify` and `inspect` look for in any object. */
const PROBES = new Set(["then", "toJSON", "href", Symbol.toStringTag, Symbol.toPrimitive, Symbol.iterator]);
const INSPECT = Symbol.for("nodejs.util.inspect.custom");

/** @type {WeakSet<object>} */
const streams = new WeakSet();

LazyTransform.prototype = new Proxy(Object.create(null), {
  get(_, name, receiver) {
    if (name === INSPECT || PROBES.has(/** @type {any} */ (name)) || name in Object.prototype) {
      return Reflect.get(Object.prototype, name, receiver);
    }
    const Transform = loadTransform();
    if (streams.has(receiver) || Object.hasOwn(receiver, "constructor")) {
      return Reflect.get(Transform.prototype, name, receiver);
    }
    streams.add(receiver);
    Transform.call(receiver);
    return receiver[name];
  },
  set: (_, name, value, receiver) => Reflect.set(loadTransform().prototype, name, value, receiver),
  getPrototypeOf: () => loadTransform().prototype,
});

module.exports = { LazyTransform: /** @type {new () => Record<string, any>} */ (LazyTransform) };
