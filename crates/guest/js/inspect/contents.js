// The items of lists, collections, their iterators and buffers, up to `maxArrayLength`.

const { copyIterator } = require("cellkeep:native");
const { builtIn } = require("./classes.js");
const { layOut } = require("./layout.js");
const { counted } = require("./text.js");

/** @typedef {import("./shapes.js").Printer} Printer */

const INDEX = /^(?:0|[1-9]\d*)$/;
const ENTRIES = 2;

/** @param {MapConstructor | SetConstructor} Collection */
const accessTo = (Collection) => ({
  size: builtIn(Collection.prototype, "size"),
  iterators: ["keys", "values", "entries"].map((name) => builtIn(Collection.prototype, name)),
  next: builtIn(Object.getPrototypeOf(Reflect.construct(Collection, []).keys()), "next"),
});
const COLLECTIONS = { Map: accessTo(Map), Set: accessTo(Set) };

/** @param {PropertyKey} key */
const isIndex = (key) => typeof key === "string" && INDEX.test(key) && Number(key) < 2 ** 32 - 1;

/** @type {(shown: string[], left: number) => string[]} */
const withRest = (shown, left) => (left > 0 ? [...shown, `... ${counted(left, "more item")}`] : shown);

/** @type {(printer: Printer, list: object, length: number) => string[]} */
function listItems(printer, list, length) {
  const shown = [];
  /** @type {number[] | undefined} */
  let present;
  let [at, nextPresent] = [0, 0];
  while (at < length && shown.length < printer.options.maxArrayLength) {
    const descriptor = Object.getOwnPropertyDescriptor(list, at);
    if (descriptor) {
      shown.push(printer.propertyValue(list, descriptor));
      at++;
    } else {
      present ??= Object.keys(list).filter(isIndex).map(Number);
      while (present[nextPresent] < at) nextPresent++;
      const next = present[nextPresent] ?? length;
      shown.push(printer.style(`<${counted(next - at, "empty item")}>`, "undefined"));
      at = next;
    }
  }
  return withRest(shown, length - at);
}

/** @type {(printer: Printer, kind: "Map" | "Set", iterator: object, show: (item: any) => string) => string[]} */
function firstItems(printer, kind, iterator, show) {
  const shown = [];
  for (let step; shown.length < printer.options.maxArrayLength && !(step = COLLECTIONS[kind].next(iterator)).done;) {
    shown.push(show(step.value));
  }
  return shown;
}

/** @type {(printer: Printer, kind: "Map" | "Set", collection: object) => { size: number, items: () => string[] }} */
function collectionContents(printer, kind, collection) {
  const size = COLLECTIONS[kind].size(collection);
  /** @param {unknown[]} entry */
  const show = (entry) => printer.nested(entry[0]) + (kind === "Map" ? ` => ${printer.nested(entry[1])}` : "");
  function items() {
    const shown = firstItems(printer, kind, COLLECTIONS[kind].iterators[ENTRIES](collection), show);
    return withRest(shown, size - shown.length);
  }
  return { size, items };
}

/**
 * An iterator that gives what this one has left, which stays as it is.
 * @type {(kind: "Map" | "Set", iterator: object) => { copy: any, yieldsEntries: boolean }}
 */
function peek(kind, iterator) {
  let yieldsEntries = false;
  const copy = copyIterator(iterator, (collection, yields) => {
    yieldsEntries = yields === ENTRIES;
    return COLLECTIONS[kind].iterators[yields](collection ?? (kind === "Map" ? new Map() : new Set()));
  });
  return { copy, yieldsEntries };
}

/** @type {(printer: Printer, kind: "Map" | "Set", iterator: object) => { prefix: string, items: () => string[] }} */
function iteratorContents(printer, kind, iterator) {
  const { copy, yieldsEntries } = peek(kind, iterator);
  /** @param {unknown[]} pair */
  function showPair(pair) {
    const entries = pair.map((part) => printer.nested(part));
    return layOut(
      { base: "", opening: "[", closing: "]", entries, levelsBelow: 0 },
      printer.indent + 2,
      printer.options,
    );
  }
  function items() {
    const shown = firstItems(printer, kind, copy, yieldsEntries ? showPair : (item) => printer.nested(item));
    let left = 0;
    while (!COLLECTIONS[kind].next(copy).done) left++;
    return withRest(shown, left);
  }
  return { prefix: `[${kind} ${yieldsEntries ? "Entries" : "Iterator"}]`, items };
}

/** @type {(printer: Printer, buffer: ArrayBuffer) => string} */
function bufferContents(printer, buffer) {
  let bytes;
  try {
    bytes = new Uint8Array(buffer);
  } catch {
    return printer.style("(detached)", "special");
  }
  const shown = bytes.subarray(0, printer.options.maxArrayLength);
  const hex = Array.from(shown, (byte) => byte.toString(16).padStart(2, "0")).join(" ");
  const rest = shown.length < bytes.length ? ` ... ${counted(bytes.length - shown.length, "more byte")}` : "";
  return `${printer.style("[Uint8Contents]", "special")}: <${hex}${rest}>`;
}

module.exports = { bufferContents, collectionContents, isIndex, iteratorContents, listItems, peek };
