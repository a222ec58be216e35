// What `showHidden` shows of an instance's class.

const { chainOf, isBuiltInPrototype } = require("./classes.js");

const MOST_PROTOTYPES = 3;

/**
 * The accessors and data that an object inherits from classes that are not built in.
 * @param {object} object
 */
function inheritedProperties(object) {
  /** @type {[PropertyKey, PropertyDescriptor][]} */
  const found = [];
  /** @type {Set<PropertyKey>} */
  const seen = new Set(["constructor"]);
  for (const holder of typeof object === "function" ? [] : chainOf(object).slice(1, 1 + MOST_PROTOTYPES)) {
    if (
      isBuiltInPrototype(holder) ||
      ArrayBuffer.isView(object) ||
      (Object.hasOwn(holder, "next") && Object.hasOwn(holder, Symbol.toStringTag))
    )
      break;
    for (const key of Reflect.ownKeys(holder)) {
      const descriptor = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(holder, key));
      if (!seen.has(key) && !Object.hasOwn(object, key) && typeof descriptor.value !== "function")
        found.push([key, descriptor]);
      seen.add(key);
    }
  }
  return found;
}

module.exports = { inheritedProperties };
