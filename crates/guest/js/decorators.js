// What oxc's lowering of TypeScript's `experimentalDecorators` calls.

/**
 * Applies decorators, last first, to a class or to one of its members.
 * @param {Function[]} decorators
 * @param {any} target
 * @param {PropertyKey} [key]
 * @param {PropertyDescriptor | null} [descriptor] `null` asks for the member's own, and a field has none.
 */
function decorate(decorators, target, key, descriptor) {
  if (key === undefined)
    return decorators.reduceRight((decorated, decorator) => decorator(decorated) ?? decorated, target);
  let current = descriptor === null ? Object.getOwnPropertyDescriptor(target, key) : descriptor;
  for (const decorator of decorators.toReversed()) current = decorator(target, key, current) ?? current;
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
