// The methods of V8's call sites that QuickJS lacks. Packages call them from `Error.prepareStackTrace`.

const { defineHidden } = require("cellkeep:globals");

/** @type {any} */
const NativeError = Error;

/** No global names the class, so this takes it from a real stack. */
function callSitePrototype() {
  const { prepareStackTrace, stackTraceLimit } = NativeError;
  /** @type {(error: unknown, sites: object[]) => object} */
  const first = (_error, sites) => sites[0];
  Object.assign(NativeError, { prepareStackTrace: first, stackTraceLimit: 1 });
  const site = new NativeError().stack;
  Object.assign(NativeError, { prepareStackTrace, stackTraceLimit });
  return Object.getPrototypeOf(site);
}

// Where QuickJS records nothing, these answer as V8 does for a plain call in strict code.
defineHidden(callSitePrototype(), {
  getEvalOrigin: () => undefined,
  getMethodName: () => null,
  getThis: () => undefined,
  getTypeName: () => null,
  isAsync: () => false,
  isEval: () => false,
  isToplevel: () => true,
  /** @this {any} */
  getScriptNameOrSourceURL() {
    return this.getFileName();
  },
  /** @this {any} */
  toString() {
    const place = this.isNative()
      ? "native"
      : [this.getFileName(), this.getLineNumber(), this.getColumnNumber()].join(":");
    return this.getFunctionName() ? `${this.getFunctionName()} (${place})` : place;
  },
});
