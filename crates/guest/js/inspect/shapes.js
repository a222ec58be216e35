// How each kind of object opens, and what it holds besides its properties.

const native = require("cellkeep:native");
const { stackOf } = require("../stacks.js");
const { counted } = require("./text.js");

/**
 * @typedef {InstanceType<typeof import("../inspect.js").Printer>} Printer
 *
 * @typedef {object} Shape
 * @property {PropertyKey[]} keys The properties to show.
 * @property {string} [base] Text that is the whole of it when there are no properties.
 * @property {string} [prefix] What stands before the bracket.
 * @property {boolean} [isList]
 * @property {() => string[]} [items] Its other contents.
 * @property {boolean} [isEmpty] Whether there are certainly no items.
 */

const { getOwnPropertyDescriptor, getPrototypeOf, hasOwn } = Object;
const INDEX = /^(?:0|[1-9]\d*)$/;

/** Listing a longer array's keys would cost more than printing it, so its other properties are not shown. */
const LONGEST_SEARCHED_LIST = 10_000;

/** @type {(prototype: object, name: string) => (value: any) => any} */
const builtIn = (prototype, name) => {
  const { get, value } = /** @type {PropertyDescriptor} */ (getOwnPropertyDescriptor(prototype, name));
  return Function.prototype.call.bind(get ?? value);
};
const mapSize = builtIn(Map.prototype, "size");
const mapEntries = builtIn(Map.prototype, "entries");
const setSize = builtIn(Set.prototype, "size");
const setValues = builtIn(Set.prototype, "values");
const typedLength = builtIn(getPrototypeOf(Uint8Array.prototype), "length");
const getTime = builtIn(Date.prototype, "getTime");
const dereference = builtIn(WeakRef.prototype, "deref");
/** @type {Record<string, (value: any) => unknown>} */
const UNBOX = Object.fromEntries(
  [Number, String, Boolean, Symbol, BigInt].map((type) => [type.name, builtIn(type.prototype, "valueOf")]),
);

/**
 * A property's value, own or inherited, unless reading it would run code.
 * @param {any} object
 * @param {PropertyKey} key
 */
function dataProperty(object, key) {
  for (let holder = object; holder && !native.proxyTarget(holder); holder = getPrototypeOf(holder)) {
    const descriptor = getOwnPropertyDescriptor(holder, key);
    if (descriptor) return descriptor.value;
  }
}

/**
 * The name of the object's class, or `null` if it has no prototype.
 * @param {object} object
 * @returns {string | null}
 */
function constructorName(object) {
  let holder = getPrototypeOf(object);
  if (holder === null) return null;
  for (; holder && !native.proxyTarget(holder); holder = getPrototypeOf(holder)) {
    const constructor = getOwnPropertyDescriptor(holder, "constructor")?.value;
    const name = typeof constructor === "function" && dataProperty(constructor, "name");
    if (typeof name === "string" && name !== "") return name;
  }
  return "Object";
}

/**
 * @param {Printer} printer
 * @param {any} value
 * @returns {PropertyKey[]}
 */
function keysOf({ options }, value) {
  if (options.showHidden) return Reflect.ownKeys(value);
  const symbols = Object.getOwnPropertySymbols(value).filter((key) => getOwnPropertyDescriptor(value, key)?.enumerable);
  return symbols.length > 0 ? [...Object.keys(value), ...symbols] : Object.keys(value);
}

/**
 * @template T
 * @param {Printer} printer
 * @param {Iterable<T>} items
 * @param {number} count
 * @param {(item: T) => string} show
 */
function firstItems(printer, items, count, show) {
  const shown = [];
  for (const item of items) {
    if (shown.length >= printer.options.maxArrayLength) break;
    shown.push(show(item));
  }
  if (printer.options.sorted) shown.sort();
  return count > shown.length ? [...shown, `... ${counted(count - shown.length, "more item")}`] : shown;
}

/**
 * @param {Printer} printer
 * @param {ArrayLike<unknown>} list
 * @param {number} length
 */
function listItems(printer, list, length) {
  const shown = [];
  /** @type {number[] | undefined} */
  let present;
  let at = 0;
  while (at < length && shown.length < printer.options.maxArrayLength) {
    if (hasOwn(list, at)) {
      shown.push(printer.propertyValue(list, at++));
    } else {
      present ??= Object.keys(list)
        .filter((key) => INDEX.test(key))
        .map(Number);
      const next = present.find((index) => index > at) ?? length;
      shown.push(`<${counted(next - at, "empty item")}>`);
      at = next;
    }
  }
  return at < length ? [...shown, `... ${counted(length - at, "more item")}`] : shown;
}

/**
 * @param {Function} value
 * @param {string} kind
 * @param {string | null} constructor
 */
function functionBase(value, kind, constructor) {
  const name = dataProperty(value, "name");
  const isClass =
    getOwnPropertyDescriptor(value, "prototype")?.writable === false &&
    /^class\b/.test(Function.prototype.toString.call(value));
  if (isClass) {
    const parent = dataProperty(getPrototypeOf(value), "name");
    return `[class ${(hasOwn(value, "name") && name) || "(anonymous)"}${parent ? ` extends ${parent}` : ""}]`;
  }
  return `[${kind}${constructor === null ? " (null prototype)" : ""}${name ? `: ${String(name)}` : " (anonymous)"}]`;
}

/**
 * @param {Printer} printer
 * @param {any} error
 * @param {string | null} constructor
 * @returns {Shape}
 */
function errorShape(printer, error, constructor) {
  if (printer.options.inert)
    return { keys: [], base: `[${constructor}: ${printer.textOf(dataProperty(error, "message"))}]` };
  let text = String(stackOf(error) || Error.prototype.toString.call(error));
  const name = String(error.name);
  if (constructor && name.endsWith("Error") && !text.split(/[:\n]/, 1)[0].includes(constructor)) {
    text = text.replace(name, () => (constructor.includes(name) ? constructor : `${constructor} [${name}]`));
  }
  /** @type {PropertyKey[]} */
  const repeated = ["name", "message", "stack"].filter(
    (key) => !printer.options.showHidden && text.includes(String(error[key])),
  );
  const keys = keysOf(printer, error).filter((key) => !repeated.includes(key));
  keys.push(...["cause", "errors"].filter((key) => hasOwn(error, key) && !keys.includes(key)));
  const base = text.includes("\n    at ") ? text : `[${text}]`;
  return { keys, base: base.replaceAll("\n", `\n${" ".repeat(printer.indent)}`) };
}

/** @param {ArrayBuffer} buffer @param {number} most */
function bufferContents(buffer, most) {
  if (buffer.detached) return "(detached)";
  const bytes = new Uint8Array(buffer);
  const hex = Array.from(bytes.subarray(0, most), (byte) => byte.toString(16).padStart(2, "0")).join(" ");
  return `[Uint8Contents]: <${hex}${bytes.length > most ? ` ... ${counted(bytes.length - most, "more byte")}` : ""}>`;
}

/**
 * @param {Printer} printer
 * @param {any} value An object that is not a proxy.
 * @returns {Shape & { label: string }} `label` stands for it below the depth limit.
 */
function shapeOf(printer, value) {
  const kind = /** @type {string} */ (native.className(value));
  const constructor = constructorName(value);
  const rawTag = printer.options.inert ? dataProperty(value, Symbol.toStringTag) : value[Symbol.toStringTag];
  const tagIsShown =
    typeof rawTag === "string" &&
    rawTag !== "" &&
    rawTag !== constructor &&
    !getOwnPropertyDescriptor(value, Symbol.toStringTag)?.enumerable;
  const tag = tagIsShown ? ` [${rawTag}]` : "";
  const named = (size = "") => (constructor === null ? `[${kind}${size}: null prototype]` : constructor + size) + tag;
  const label = constructor === null ? named() : `[${named()}]`;
  const keys = () => keysOf(printer, value);
  /** @param {number} length */
  const otherKeys = (length) =>
    length > LONGEST_SEARCHED_LIST ? [] : keys().filter((key) => typeof key !== "string" || !INDEX.test(key));
  /** @type {(items: Shape["items"], size?: number) => Shape & { label: string }} */
  const holding = (items, size) => ({
    label,
    keys: keys(),
    prefix: named(size === undefined ? "" : `(${size})`),
    items,
    isEmpty: size === 0,
  });
  /** @type {(text: string, shown?: PropertyKey[]) => Shape & { label: string }} */
  const standing = (text, shown = keys()) => ({
    label,
    keys: shown,
    base: constructor === kind && !tag ? text : `${named()} ${text}`,
  });

  if (typeof value === "function") return { label, keys: keys(), base: functionBase(value, kind, constructor) };
  if (kind === "Array" || kind === "Arguments" || (kind !== "DataView" && ArrayBuffer.isView(value))) {
    const length = kind === "Array" || kind === "Arguments" ? value.length : typedLength(value);
    const prefix = kind === "Arguments" ? "[Arguments]" : constructor === "Array" && !tag ? "" : named(`(${length})`);
    return {
      label,
      keys: otherKeys(length),
      prefix,
      isList: true,
      isEmpty: length === 0,
      items: () => listItems(printer, value, length),
    };
  }
  if (kind === "Error" || kind === "DOMException") return { label, ...errorShape(printer, value, constructor) };
  if (hasOwn(UNBOX, kind)) {
    const primitive = UNBOX[kind](value);
    const shown = typeof primitive === "string" ? otherKeys(primitive.length) : keys();
    return {
      label,
      keys: shown,
      base: `[${kind}${constructor === kind ? "" : ` (${constructor})`}: ${printer.value(primitive)}]`,
    };
  }
  switch (kind) {
    case "Map": {
      const entry = (/** @type {unknown[]} */ [key, item]) => `${printer.nested(key)} => ${printer.nested(item)}`;
      return holding(() => firstItems(printer, mapEntries(value), mapSize(value), entry), mapSize(value));
    }
    case "Set":
      return holding(
        () => firstItems(printer, setValues(value), setSize(value), (item) => printer.nested(item)),
        setSize(value),
      );
    case "WeakMap":
    case "WeakSet":
      return holding(() => ["<items unknown>"]);
    case "Map Iterator":
    case "Set Iterator":
      return { ...holding(() => ["<items unknown>"]), prefix: `[${kind}]` };
    case "WeakRef":
      return holding(() => [printer.nested(dereference(value))]);
    case "Promise":
      return holding(() => {
        const [state, outcome] = /** @type {[string, unknown]} */ (native.promiseState(value));
        return [
          state === "pending" ? "<pending>" : (state === "rejected" ? "<rejected> " : "") + printer.nested(outcome),
        ];
      });
    case "ArrayBuffer":
    case "SharedArrayBuffer":
      return holding(() => [bufferContents(value, printer.options.maxArrayLength), `byteLength: ${value.byteLength}`]);
    case "DataView":
      return holding(() =>
        ["byteLength", "byteOffset", "buffer"].map((key) => `${key}: ${printer.nested(value[key])}`),
      );
    case "Date":
      return standing(Number.isNaN(getTime(value)) ? "Invalid Date" : new Date(getTime(value)).toISOString());
    case "RegExp":
      return standing(String(new RegExp(value)));
    default: {
      // Node has no class for its built-in iterators, so it calls them objects.
      const prefix =
        constructor === "Iterator"
          ? `Object${tag}`
          : rawTag === "Module" && constructor === null
            ? "[Module: null prototype]"
            : named();
      return { label, keys: keys(), prefix: prefix === "Object" ? "" : prefix, isEmpty: true };
    }
  }
}

module.exports = { constructorName, shapeOf };
