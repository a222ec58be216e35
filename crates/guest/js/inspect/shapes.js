// How each kind of object opens, and what it holds besides its properties.

const native = require("cellkeep:native");
const { builtIn, chainOf, constructorName, dataProperty, nameOf } = require("./classes.js");
const { bufferContents, collectionContents, isIndex, iteratorContents, listItems } = require("./contents.js");
const { withoutEscapes } = require("./text.js");

/**
 * @typedef {InstanceType<typeof import("../inspect.js").Printer>} Printer
 *
 * @typedef {object} Shape
 * @property {string} label What stands for it below the depth limit.
 * @property {PropertyKey[]} keys The properties to show.
 * @property {Record<PropertyKey, PropertyDescriptor>} [described] What to show for keys that are not its own data.
 * @property {string} [base] Text that is the whole of it when there are no properties.
 * @property {string} [style] That of `base`, when it is the whole.
 * @property {string} [prefix] What stands before the bracket.
 * @property {boolean} [isList]
 * @property {() => string[]} [items] Its other contents.
 * @property {boolean} [isEmpty] Whether there are certainly no items.
 */

const { getOwnPropertyDescriptor, getPrototypeOf, hasOwn } = Object;

/** Listing a longer array's keys would cost more than printing it, so its other properties are not shown. */
const LONGEST_SEARCHED_LIST = 10_000;

const typedPrototype = getPrototypeOf(Uint8Array.prototype);
const errorPrototype = Error.prototype;
const typedLength = builtIn(typedPrototype, "length");
const getTime = builtIn(Date.prototype, "getTime");
const sourceText = builtIn(Function.prototype, "toString");
/** @type {Record<string, (value: any) => unknown>} */
const UNBOX = Object.fromEntries(
  [Number, String, Boolean, Symbol, BigInt].map((type) => [type.name, builtIn(type.prototype, "valueOf")]),
);
const REGEXP_FLAGS = {
  d: "hasIndices",
  g: "global",
  i: "ignoreCase",
  m: "multiline",
  s: "dotAll",
  u: "unicode",
  v: "unicodeSets",
  y: "sticky",
};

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

/** @type {(printer: Printer, list: object, length: number) => PropertyKey[]} */
const keysBesideItems = (printer, list, length) =>
  length > LONGEST_SEARCHED_LIST ? [] : keysOf(printer, list).filter((key) => !isIndex(key));

/** @type {(printer: Printer, name: string, shown: string) => string} */
const slot = (printer, name, shown) => `${printer.style(`[${name}]`, "string")}: ${shown}`;

/**
 * Built-in getters, shown as properties.
 * @type {(printer: Printer, value: object, prototype: object, names: string[]) => string[]}
 */
const slots = (printer, value, prototype, names) =>
  names.map((name) => slot(printer, name, printer.nested(builtIn(prototype, name)(value))));

/** @param {RegExp} pattern */
function regExpText(pattern) {
  const flags = Object.entries(REGEXP_FLAGS).filter(([, name]) => builtIn(RegExp.prototype, name)(pattern));
  return `/${builtIn(RegExp.prototype, "source")(pattern)}/${flags.map(([letter]) => letter).join("")}`;
}

/** @type {(value: Function, kind: string, constructor: string | null, tag: string) => string} */
function functionBase(value, kind, constructor, tag) {
  const name = nameOf(value);
  if (getOwnPropertyDescriptor(value, "prototype")?.writable === false && /^class\b/.test(sourceText(value))) {
    const parent = constructor === null ? "[null prototype]" : nameOf(getPrototypeOf(value));
    return `[class ${(hasOwn(value, "name") && name) || "(anonymous)"}${tag}${parent && ` extends ${parent}`}]`;
  }
  const base = `[${kind}${constructor === null ? " (null prototype)" : ""}${name ? `: ${name}` : " (anonymous)"}]`;
  return base + (constructor === kind || constructor === null ? "" : ` ${constructor}`) + tag;
}

/**
 * The name of the object's class, or `null` if it has no prototype.
 * @type {(printer: Printer, value: object, kind: string) => string | null}
 */
function classOf(printer, value, kind) {
  const name = constructorName(value);
  const prototype = name === null && getPrototypeOf(value);
  if (!prototype) return name;
  if (native.proxyTarget(prototype)) return kind;
  if (printer.depthLeft < 0) return `${kind} <Complex prototype>`;
  const options = { ...printer.options, customInspect: false, depth: -1 };
  return `${kind} <${require("../inspect.js").inspect(prototype, options)}>`;
}

/** @type {(printer: Printer, value: any, constructor: string | null) => string} */
function tagOf({ options }, value, constructor) {
  const tag = options.inert ? dataProperty(value, Symbol.toStringTag) : value[Symbol.toStringTag];
  if (typeof tag !== "string" || tag === "" || tag === constructor) return "";
  const own = getOwnPropertyDescriptor(value, Symbol.toStringTag);
  return own && (own.enumerable || options.showHidden) ? "" : ` [${tag}]`;
}

/**
 * @param {Printer} printer
 * @param {any} value An object that is not a proxy.
 * @returns {Shape}
 */
function shapeOf(printer, value) {
  const kind = /** @type {string} */ (native.className(value));
  const constructor = classOf(printer, value, kind);
  const tag = tagOf(printer, value, constructor);
  const named = (size = "") => (constructor === null ? `[${kind}${size}: null prototype]` : constructor + size) + tag;
  const label = constructor === null ? named() : `[${named()}]`;

  if (kind === "Array" || (kind !== "DataView" && ArrayBuffer.isView(value))) {
    const length = kind === "Array" ? value.length : typedLength(value);
    const prefix = constructor === "Array" && !tag ? "" : named(`(${length})`);
    const showsSlots = kind !== "Array" && printer.options.showHidden;
    const items = () => listItems(printer, value, length).concat(showsSlots ? typedSlots(printer, value) : []);
    const keys = keysBesideItems(printer, value, length);
    return { label, keys, prefix, isList: true, isEmpty: length === 0 && !showsSlots, items };
  }
  if (hasOwn(UNBOX, kind)) {
    const primitive = UNBOX[kind](value);
    const keys = keysBesideItems(printer, value, typeof primitive === "string" ? primitive.length : 0);
    const subclass = constructor === kind ? "" : ` (${constructor ?? "null prototype"})`;
    const base = `[${kind}${subclass}: ${withoutEscapes(printer.value(primitive))}]${tag}`;
    return { label, keys, base, style: kind.toLowerCase() };
  }

  const keys = keysOf(printer, value);
  if (typeof value === "function")
    return { label, keys, base: functionBase(value, kind, constructor, tag), style: "special" };
  if (constructor === "Object" && kind === "Object") return { label, keys, prefix: tag && named() };
  /** @type {(items: Shape["items"]) => Shape} */
  const holding = (items) => ({ label, keys, prefix: named(), items });
  /** @type {(text: string) => Shape} */
  const standing = (text) => ({
    label,
    keys,
    base: named() === kind ? text : `${named()} ${text}`,
    style: kind.toLowerCase(),
  });

  switch (kind) {
    case "Arguments":
      return { label, keys, prefix: "[Arguments]" };
    case "Map":
    case "Set": {
      const { size, items } = collectionContents(printer, kind, value);
      return { label, keys, prefix: named(`(${size})`), items, isEmpty: size === 0 };
    }
    case "Map Iterator":
    case "Set Iterator":
      return { label, keys, ...iteratorContents(printer, kind === "Map Iterator" ? "Map" : "Set", value) };
    case "WeakMap":
    case "WeakSet":
      return holding(() => [printer.style("<items unknown>", "special")]);
    case "Promise":
      return holding(() => {
        const [state, outcome] = /** @type {[string, unknown]} */ (native.promiseState(value));
        const mark = printer.style(`<${state}>`, "special");
        return [state === "pending" ? mark : (state === "rejected" ? `${mark} ` : "") + printer.nested(outcome)];
      });
    case "ArrayBuffer":
    case "SharedArrayBuffer":
      return holding(() => [
        bufferContents(printer, value),
        ...slots(printer, value, globalThis[kind].prototype, ["byteLength"]),
      ]);
    case "DataView":
      return holding(() => slots(printer, value, DataView.prototype, ["byteLength", "byteOffset", "buffer"]));
    case "Date":
      return standing(Number.isNaN(getTime(value)) ? "Invalid Date" : new Date(getTime(value)).toISOString());
    case "RegExp":
      return { ...standing(regExpText(value)), label: regExpText(value) };
  }
  if (kind === "Error" || chainOf(value).includes(errorPrototype, 1)) {
    return { label, ...require("./errors.js").errorShape(printer, value, constructor ?? named(), keys) };
  }
  return { label, keys, prefix: constructor === null && tag === " [Module]" ? "[Module: null prototype]" : named() };
}

/** @type {(printer: Printer, view: any) => string[]} */
function typedSlots(printer, view) {
  const buffer = builtIn(typedPrototype, "buffer")(view);
  const kind = /** @type {"ArrayBuffer"} */ (native.className(buffer));
  return [
    slot(printer, "BYTES_PER_ELEMENT", printer.value(dataProperty(view, "BYTES_PER_ELEMENT"))),
    ...slots(printer, view, typedPrototype, ["length", "byteLength", "byteOffset"]),
    slot(printer, "buffer", `ArrayBuffer { ${slots(printer, buffer, globalThis[kind].prototype, ["byteLength"])} }`),
  ];
}

module.exports = { shapeOf };
