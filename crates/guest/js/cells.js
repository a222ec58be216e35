// Running a cell, and deciding when it has ended.

const native = require("cellkeep:native");
const errors = require("./errors.js");
const { keepLastMatchFor } = require("./last-match.js");
const { loseHandles } = require("./ops.js");
const pad = require("./pad.js");
const { despiteChanges } = require("./repair.js");
const sources = require("./sources.js");
const { noticeDeletedHook } = require("./stacks.js");
const { SturdyWeakRef, bare, each } = require("./sturdy.js");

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
/** The number of the top-level `await` at which it waits, or 0. */
let awaiting = 0;

/** @type {(() => void)[]} Called before each cell, once its caller is known. */
const beforeEachCell = [noticeDeletedHook];

/** @param {string} specifier */
async function noModules(specifier) {
  throw new Error(`this guest cannot import modules, such as ${specifier}`);
}

/** What a transformed cell calls: see `CellScript::code`. A library fills in `bind` and `import`. */
const runtime = {
  /** @param {unknown} value */
  result: (value) => bare([value]),
  /** @type {<T>(number: number, value: T) => T} */
  at: (number, value) => ((awaiting = number), value),
  thrown: errors.noteThrow,
  /** @type {(specifier: string, attributes: Record<string, string>, bindings: [string, string | null, boolean?][]) => Promise<void>} */
  bind: noModules,
  /** @type {((specifier: string, options?: object) => Promise<unknown>) & { meta?: object }} */
  import: noModules,
  get helpers() {
    return require("./decorators.js");
  },
};

/** @param {() => void} hook */
function prepare(hook) {
  try {
    despiteChanges(hook);
  } catch {
    // What an earlier cell has broken must not keep this one from mending it.
  }
}

/** @type {(cell: number, name: string, message: string, line?: number, column?: number) => import("./errors.js").CellError} */
const errorAt = (cell, name, message, line, column) =>
  despiteChanges(() => errors.placed(name, message, line ? [`${sources.fileOf(cell)}:${line}:${column}`] : []));

/** Where the running cell waits, as an error without a name or a message. */
function placeOfAwait() {
  if (!running || !awaiting) return undefined;
  const { cell } = running;
  const place = native.locateAwait(sources.fileOf(cell), sources.sourceOf(cell) ?? "", awaiting);
  return errorAt(cell, "", "", place?.[0], place?.[1]);
}

/**
 * @param {number} cell
 * @param {string} source
 * @param {boolean} hasWoken
 */
function start(cell, source, hasWoken) {
  /** @type {Running} */
  const state = (running = bare({ cell }));
  awaiting = 0;
  each(beforeEachCell, prepare);
  if (!hasWoken) return run(state, source);
  loseHandles();
  native.queueTick(() => run(state, source));
}

/**
 * @param {Running} state
 * @param {string} source
 */
function run(state, source) {
  const { cell } = state;
  /** @param {unknown} thrown */
  const fail = (thrown) => void (state.ending = bare({ thrown }));
  /** @param {[unknown] | undefined} boxed */
  const succeed = (boxed) => {
    const value = boxed?.[0];
    state.ending = bare({ value });
    if (native.promiseState(value)) {
      native.whenSettled(
        /** @type {Promise<unknown>} */ (value),
        (/** @type {unknown} */ value) => void (state.ending = bare({ value })),
        fail,
      );
    }
  };
  try {
    sources.remember(cell, source);
    keepLastMatchFor(source);
    const file = sources.fileOf(cell);
    const compiled = bare(native.compileCell(file, source));
    if ("problem" in compiled) {
      state.ending = bare({ error: errorAt(cell, "SyntaxError", compiled.problem, compiled.line, compiled.column) });
      return;
    }
    pad.expect(compiled);
    const { body } = compiled;
    state.onEnd = new SturdyWeakRef(succeed);
    native.whenSettled(body(pad.variables, runtime), succeed, fail);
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
    const described = errors.describe(thrown);
    const { name, message, stack } = described;
    const error = stack.length > 0 ? described : { ...described, ...placeOfAwait(), name, message };
    // QuickJS's own error comes this way out of a promise's executor, and with no memory left for one it throws `null`.
    return allocationFailed && (thrown === null || name === "InternalError") ? { outOfMemory: true } : { error };
  };
  if ("thrown" in ending) return failure(ending.thrown);
  if (native.promiseState(ending.value) && native.isWaiting(cell)) return undefined;
  try {
    return ending.value === undefined ? {} : { result: errors.show(ending.value) };
  } catch (thrown) {
    return failure(thrown);
  }
}

function end() {
  if (running) running.ending = undefined;
  running = undefined;
  errors.forgetThrow();
  pad.expect({ declared: [], hoisted: [], assigned: [] });
}

module.exports = { beforeEachCell, end, placeOfAwait, poll, runtime, start };
