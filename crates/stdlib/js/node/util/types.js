// `node:util/types`. The answers come from the engine, so a prototype or a tag cannot fake them.

const { className, proxyTarget } = require("cellkeep:native");

/** @type {(...classes: string[]) => (value: unknown) => boolean} */
const is =
  (...classes) =>
  (value) =>
    classes.includes(className(value) ?? "");
/** @type {(name: string) => (value: any) => boolean} */
const isTagged = (name) => (value) => className(value) === "Object" && value[Symbol.toStringTag] === name;

const BOXED = ["BigInt", "Boolean", "Number", "String", "Symbol"];
const ELEMENTS = "BigInt64 BigUint64 Float16 Float32 Float64 Int8 Int16 Int32 Uint8 Uint8Clamped Uint16 Uint32";
const TYPED_ARRAYS = ELEMENTS.split(" ").map((element) => `${element}Array`);
const OTHERS = "ArrayBuffer DataView Date Map Promise RegExp Set SharedArrayBuffer WeakMap WeakSet".split(" ");

/** @type {Record<string, (value: any) => boolean>} */
const types = {
  isAnyArrayBuffer: is("ArrayBuffer", "SharedArrayBuffer"),
  isArgumentsObject: is("Arguments"),
  isArrayBufferView: ArrayBuffer.isView,
  isAsyncFunction: is("AsyncFunction", "AsyncGeneratorFunction"),
  isBoxedPrimitive: is(...BOXED),
  isCryptoKey: isTagged("CryptoKey"),
  isExternal: is(),
  isGeneratorFunction: is("GeneratorFunction", "AsyncGeneratorFunction"),
  isGeneratorObject: is("Generator", "AsyncGenerator"),
  isKeyObject: isTagged("KeyObject"),
  isMapIterator: is("Map Iterator"),
  isModuleNamespaceObject: isTagged("Module"),
  isNativeError: is("Error", "DOMException"),
  isSetIterator: is("Set Iterator"),
  isTypedArray: is(...TYPED_ARRAYS),
  isProxy(value) {
    try {
      return proxyTarget(value) !== undefined;
    } catch {
      return true;
    }
  },
};
for (const name of [...TYPED_ARRAYS, ...OTHERS]) types[`is${name}`] = is(name);
for (const name of BOXED) types[`is${name}Object`] = is(name);

module.exports = types;
