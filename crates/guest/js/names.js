// The names that could complete what is being typed. No getter or proxy trap of a cell's runs.

const { isLazyGlobal } = require("./globals.js");
const { originOf } = require("./imports.js");
const { chainOf, findProperty } = require("./inspect/classes.js");
const { holderOf, provided, variables } = require("./pad.js");

const { getOwnPropertyNames, hasOwn } = Object;
const IDENTIFIER = /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u;
/** Listing an array's own names makes a string of every index. */
const LONGEST_LISTED_ARRAY = 10_000;

/**
 * The getters behind imports and lazy globals are our own, and stand for plain values.
 * @type {(holder: any, key: string) => unknown}
 */
function read(holder, key) {
  const { get, value } = findProperty(holder, key) ?? {};
  return get && (holder === variables ? originOf(key) : isLazyGlobal(get)) ? holder[key] : value;
}

/** @param {unknown} value */
const toHolder = (value) =>
  value === undefined || value === null ? null : typeof value === "string" ? String.prototype : Object(value);

/** @param {object} holder */
function ownNames(holder) {
  if (ArrayBuffer.isView(holder)) return [];
  return Array.isArray(holder) && holder.length > LONGEST_LISTED_ARRAY ? [] : getOwnPropertyNames(holder);
}

/** @param {string[]} path */
function holdersAt(path) {
  if (path.length === 0) return [variables, provided, globalThis];
  /** @type {unknown} */
  let value = hasOwn(variables, path[0]) ? variables : holderOf(path[0]);
  for (const key of path) value = read(toHolder(value), key);
  return chainOf(toHolder(value));
}

/** @param {{ path: string[], prefix: string }} request */
function names({ path, prefix }) {
  const found = holdersAt(path).flatMap(ownNames);
  const fits = (/** @type {string} */ name) =>
    name.startsWith(prefix) && IDENTIFIER.test(name) && (prefix !== "" || !name.startsWith("__"));
  return [...new Set(found.filter(fits))].sort();
}

module.exports = { names };
