// Sets up the globals, and exports what Rust calls.

const native = require("cellkeep:native");
const cells = require("./cells.js");
const errors = require("./errors.js");
const { defineGlobals, defineLazyGlobals } = require("./globals.js");
const ops = require("./ops.js");
const pad = require("./pad.js");
const { noteOriginals, restoreBuiltIns } = require("./repair.js");
const provided = require("./provided.js");
const requests = require("./requests.js");
const tasks = require("./tasks.js");
const timers = require("./timers.js");

const timeOrigin = native.now();

Math.random = native.random;
defineGlobals({
  ...timers.globals,
  console: require("./console.js").console,
  performance: { timeOrigin, now: () => native.now() - timeOrigin },
  queueMicrotask: tasks.queueMicrotask,
});
provided.provideToFilesToo({ pad: () => ({ forget: pad.forget, restoreBuiltIns }) });
const NativeRegistry = FinalizationRegistry;
defineLazyGlobals({ FinalizationRegistry: () => require("./finalization.js").following(NativeRegistry) });

module.exports = {
  /** @param {boolean} hasLibrary */
  finishBoot(hasLibrary) {
    const libraryMain = "../library/main.js";
    if (hasLibrary) require(libraryMain);
    pad.noteBuiltIns();
    noteOriginals();
  },
  assignNewGlobal: provided.assignNewGlobal,
  assignNewName: pad.assignNewName,
  callBack: ops.callBack,
  describeError: errors.describe,
  endCell: cells.end,
  finishRequest: requests.finish,
  forgetHandles: ops.forgetHandles,
  makeError: errors.make,
  placeOfAwait: cells.placeOfAwait,
  pollCell: cells.poll,
  reportException: errors.reportException,
  reportRejection: errors.reportRejection,
  startCell: cells.start,
  startRequest: requests.start,
};
