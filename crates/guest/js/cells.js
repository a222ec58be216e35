// Running a cell, and deciding when it has ended.

const native = require("cellkeep:native");
const errors = require("./errors.js");
const { inspect } = require("./inspect.js");
const { loseHandles } = require("./ops.js");
const pad = require("./pad.js");
const sources = require("./sources.js");
const { SturdyWeakRef, bare, each } = require("./sturdy.js");
const { hold, iterate, live, resumer, then } = require("./tasks.js");

/**
 * @typedef {{ result?: string, error?: import("./errors.js").CellError, hopeless?: boolean, outOfMemory?: boolean }} Outcome
 *
 * @typedef {object} Running
 * @property {number} cell
 * @property {WeakRef<Function>} [onEnd] It is collected if nothing can ever resume the cell.
 * @property {{ value: unknown } | { thrown: unknown } | { error: import("./errors.js").CellError }} [ending]
 */

/** @type {Running | undefined} */
let running;

/** @type {(() => void)[]} Called before each cell, once its caller is known. */
const beforeEachCell = [];

/** @param {string} specifier */
async function noModules(specifier) {
  throw new Error(`this guest cannot import modules, such as ${specifier}`);
}

/** What a transformed cell calls: see `CellScript::code`. A library fills in `bind` and `import`. */
const runtime = {
  hold,
  iterate,
  live,
  resumer,
  /** @type {(specifier: string, attributes: Record<string, string>, bindings: [string, string | null, boolean?][]) => Promise<void>} */
  bind: noModules,
  /** @type {((specifier: string, options?: object) => Promise<unknown>) & { meta?: object }} */
  import: noModules,
  get helpers() {
    return require("./decorators.js");
  },
};

/**
 * @param {number} cell
 * @param {string} source
 * @param {boolean} hasWoken
 */
function start(cell, source, hasWoken) {
  /** @type {Running} */
  const state = (running = bare({ cell }));
  /** @param {unknown} thrown */
  const fail = (thrown) => void (state.ending = bare({ thrown }));
  /** @param {[unknown] | undefined} boxed */
  const succeed = (boxed) => {
    const value = boxed?.[0];
    state.ending = bare({ value });
    if (native.promiseState(value)) {
      then(
        /** @type {Promise<unknown>} */ (value),
        (/** @type {unknown} */ value) => void (state.ending = bare({ value })),
        fail,
      );
    }
  };
  try {
    each(beforeEachCell, (prepare) => prepare());
    if (hasWoken) loseHandles();
    sources.remember(cell, source);
    const file = sources.fileOf(cell);
    const compiled = bare(native.compileCell(file, source));
    if ("problem" in compiled) {
      const stack = compiled.line ? [`${file}:${compiled.line}:${compiled.column}`] : [];
      state.ending = bare({ error: errors.placed("SyntaxError", compiled.problem, stack) });
      return;
    }
    pad.expect(compiled);
    const { body } = compiled;
    state.onEnd = new SturdyWeakRef(succeed);
    then(body(pad.variables, runtime), succeed, fail);
  } catch (thrown) {
    fail(thrown);
  }
}

/**
 * @param {boolean} canGoOn Whether any timer or operation in the pad is still open.
 * @param {boolean} allocationFailed
 * @returns {Outcome | undefined}
 */
function poll(canGoOn, allocationFailed) {
  const { cell, ending, onEnd } = /** @type {Running} */ (running);
  if (!ending) return canGoOn && onEnd?.deref() ? undefined : { hopeless: true };
  if ("error" in ending) return ending;
  /** @param {unknown} thrown */
  const failure = (thrown) => {
    const error = errors.describe(thrown);
    // QuickJS's own error comes this way out of a promise's executor, and with no memory left for one it throws `null`.
    return allocationFailed && (thrown === null || error.name === "InternalError") ? { outOfMemory: true } : { error };
  };
  if ("thrown" in ending) return failure(ending.thrown);
  if (native.promiseState(ending.value) && native.isWaiting(cell)) return undefined;
  try {
    return ending.value === undefined ? {} : { result: inspect(ending.value) };
  } catch (thrown) {
    return failure(thrown);
  }
}

function end() {
  if (running) running.ending = undefined;
  running = undefined;
  pad.expect({ declared: [], hoisted: [], assigned: [] });
}

module.exports = { beforeEachCell, end, poll, runtime, start };
