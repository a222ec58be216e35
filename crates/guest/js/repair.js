// Cells may change the built-ins. This finds what they have changed, and puts it back: for good when
// a cell asks, and for a moment when our own code has failed on it. It calls no method that a cell can replace.

const { builtIns } = require("cellkeep:native");
const { bare, each } = require("./sturdy.js");

const { defineProperty, deleteProperty, getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;

/**
 * @typedef {{ prefix: string, holder: object, originals: Record<PropertyKey, unknown> }} Watched
 * @typedef {{ name: string, holder: object, key: PropertyKey, original: unknown, found?: PropertyDescriptor }} Change
 */

/** @type {Watched[]} */
const watched = [{ prefix: "", holder: globalThis, originals: builtIns }];
/** @type {Record<PropertyKey, boolean>} The keys of `Object.prototype`, where a new one is a change to every object. */
const universalKeys = bare({});

/** Call it once the standard library has made its own changes. */
function noteOriginals() {
  /** @type {Record<string, any>} */
  const holders = { JSON, Math, Reflect, "%ArrayIterator%": getPrototypeOf([].values()) };
  for (const type of [Object, Function, Array, String, Number, Promise, RegExp, Map, Set, WeakMap, Error]) {
    holders[type.name] = type;
    holders[`${type.name}.prototype`] = type.prototype;
  }
  for (const [name, holder] of Object.entries(holders)) {
    const methods = ownKeys(holder).filter((key) => {
      const { value, writable } = getOwnPropertyDescriptor(holder, key) ?? {};
      return writable && typeof value === "function";
    });
    const originals = bare(Object.fromEntries(methods.map((key) => [key, holder[key]])));
    watched.push({ prefix: `${name}.`, holder, originals });
  }
  for (const key of ownKeys(Object.prototype)) universalKeys[key] = true;
}

/**
 * Takes a method that our own code has replaced since then for the original.
 * @type {(object: any, key: string) => void}
 */
const noteOriginal = (object, key) =>
  each(watched, ({ holder, originals }) => holder === object && (originals[key] = object[key]));

function findChanges() {
  /** @type {Change[]} */
  const changes = [];
  /** @type {(prefix: string, holder: object, key: PropertyKey, original?: unknown) => void} */
  const compare = (prefix, holder, key, original) => {
    const descriptor = getOwnPropertyDescriptor(holder, key);
    const found = descriptor && bare(descriptor);
    if (original === undefined || found?.value !== original)
      changes[changes.length] = { name: prefix + String(key), holder, key, original, found };
  };
  each(watched, ({ prefix, holder, originals }) =>
    each(ownKeys(originals), (key) => compare(prefix, holder, key, originals[key])),
  );
  each(ownKeys(Object.prototype), (key) => universalKeys[key] || compare("Object.prototype.", Object.prototype, key));
  return changes;
}

/** @type {(change: Change, descriptor?: PropertyDescriptor) => boolean} */
const put = ({ holder, key }, descriptor) =>
  descriptor ? defineProperty(holder, key, descriptor) : deleteProperty(holder, key);

/** @param {Change} change */
function undo(change) {
  const { original: value } = change;
  return put(change, value ? bare({ value, writable: true, enumerable: false, configurable: true }) : undefined);
}

/**
 * Does work that can be repeated. If it throws while built-ins are changed, it is tried again on the original ones.
 * @template T
 * @param {() => T} work
 */
function despiteChanges(work) {
  // These make every descriptor look like an accessor's, which misleads without throwing.
  if ("get" in Object.prototype || "set" in Object.prototype) return without(findChanges(), work);
  try {
    return work();
  } catch (error) {
    const changes = findChanges();
    if (changes.length === 0) throw error;
    return without(changes, work);
  }
}

/** @type {<T>(changes: Change[], work: () => T) => T} */
function without(changes, work) {
  try {
    each(changes, undo);
    return work();
  } finally {
    each(changes, (change) => put(change, change.found));
  }
}

/** A sentence on the first built-in that is broken, and not merely replaced as a polyfill would, or `""`. */
function adviceOnBuiltIns() {
  let advice = "";
  each(findChanges(), ({ name, key, original, found }) => {
    const isBroken = original
      ? !found?.get && (!found?.value || typeof found.value !== typeof original)
      : key === "then";
    if (isBroken) advice ||= `\nA cell has changed ${name}. \`pad.restoreBuiltIns()\` undoes that`;
  });
  return advice;
}

/** Returns the names of those that had changed. */
function restoreBuiltIns() {
  /** @type {string[]} */
  const restored = [];
  let frozen = "";
  each(findChanges(), (change) => {
    if (undo(change)) restored[restored.length] = change.name;
    else frozen += `${frozen && ", "}${change.name}`;
  });
  if (frozen) throw new Error(`${frozen} cannot be changed back, except by rewinding the pad`);
  return restored;
}

module.exports = { adviceOnBuiltIns, despiteChanges, noteOriginal, noteOriginals, restoreBuiltIns };
