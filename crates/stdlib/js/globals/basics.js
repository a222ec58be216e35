// The globals for bytes, utilities and timing.

const { console } = require("cellkeep:console");
const { defineHidden, defineLazyGlobals } = require("cellkeep:globals");

/** @type {() => any} */
const timeline = () => require("../internal/basics/timeline.js");

defineLazyGlobals({ Buffer: () => require("../node/buffer.js").Buffer });
require("cellkeep:provided").provide({ util: () => require("../node/util.js") });
for (const name of ["PerformanceEntry", "PerformanceMark", "PerformanceMeasure", "PerformanceObserver"]) {
  defineLazyGlobals({ [name]: () => timeline().classes[name] });
}

defineHidden(Array, {
  /** @type {(items: unknown, ...rest: any[]) => Promise<unknown>} */
  fromAsync(items, ...rest) {
    return require("../internal/basics/from-async.js").fromAsync(this, items, rest[0], rest[1]);
  },
});

// The guest has the clock, which is all that most cells use, so `performance.now()` loads nothing.
const METHODS = "clearMarks clearMeasures getEntries getEntriesByName getEntriesByType mark measure timerify toJSON";
for (const name of METHODS.split(" ")) {
  defineHidden(Reflect.get(globalThis, "performance"), {
    [name]: (/** @type {unknown[]} */ ...args) => timeline().methods[name](...args),
  });
}

Object.defineProperty(console, "Console", {
  get: () => require("../internal/basics/console.js").Console,
  enumerable: true,
  configurable: true,
});
