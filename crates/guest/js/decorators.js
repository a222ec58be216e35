// What oxc's lowering of TypeScript's `experimentalDecorators` calls.

const STANDARD =
  "decorators here are TypeScript's `experimentalDecorators`, which take (target, key, descriptor); " +
  "the standard form, (value, context), is not supported";

/** What a standard decorator reads of its context. It is given a key instead. */
const CONTEXT_FIELDS = ["kind", "name", "static", "private", "access", "metadata", "addInitializer"];

/** @returns {never} */
function refuse() {
  throw new TypeError(STANDARD);
}

/**
 * Both forms are written `@name`, so a standard one is known only by what it does: it reads its
 * context, or returns a function. Unrefused, it would silently do nothing.
 * @param {Function} decorator
 * @param {object} target
 * @param {PropertyKey} key
 * @param {PropertyDescriptor | undefined} descriptor
 */
function decorateMember(decorator, target, key, descriptor) {
  const traps = decorator.length < 3 ? CONTEXT_FIELDS.filter((field) => !(field in String.prototype)) : [];
  for (const field of traps) Reflect.defineProperty(String.prototype, field, { get: refuse, configurable: true });
  try {
    const replacement = decorator(target, key, descriptor);
    return typeof replacement === "function" ? refuse() : replacement;
  } finally {
    for (const field of traps) Reflect.deleteProperty(String.prototype, field);
  }
}

/**
 * A standard one works too, unless it reads the context that it lacks.
 * @param {Function} decorator
 * @param {Function} target
 */
function decorateClass(decorator, target) {
  try {
    return decorator(target);
  } catch (cause) {
    throw decorator.length === 2 && cause instanceof TypeError ? new TypeError(STANDARD, { cause }) : cause;
  }
}

/**
 * Applies decorators, last first, to a class or to one of its members.
 * @param {Function[]} decorators
 * @param {any} target
 * @param {PropertyKey} [key]
 * @param {PropertyDescriptor | null} [descriptor] `null` asks for the member's own, and a field has none.
 */
function decorate(decorators, target, key, descriptor) {
  if (key === undefined)
    return decorators.reduceRight((decorated, decorator) => decorateClass(decorator, decorated) ?? decorated, target);
  let current = descriptor === null ? Object.getOwnPropertyDescriptor(target, key) : descriptor;
  for (const decorator of decorators.toReversed()) current = decorateMember(decorator, target, key, current) ?? current;
  if (current) Object.defineProperty(target, key, current);
  return current;
}

/**
 * @param {number} index
 * @param {Function} decorator
 */
const decorateParam = (index, decorator) => (/** @type {object} */ target, /** @type {PropertyKey} */ key) =>
  void decorator(target, key, index);

module.exports = { decorate, decorateParam };
