// Stacks as a person would have them: headed by the message, with places as typed and none of our frames.
//
// QuickJS records a plain stack when an error is made. It is rewritten only when it is read.

const native = require("cellkeep:native");
const { defineHidden } = require("./globals.js");
const { fileOf, sourceOf } = require("./sources.js");

const MOST_FRAMES = 10;
const FRAME = /^ {4}at (?:(.*?) \((.*)\)|(.*))$/;
const PLACE = /^(.*):(\d+):(\d+)$/;
const CELL = /^cell (\d+)$/;
const ACCESSOR = /^[gs]et\b/;
const NOT_CALLABLE = /^not a (function|constructor)$/;

const errorToString = Error.prototype.toString;
const nativeCapture = Error.captureStackTrace;
const nativeStack = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(Error.prototype, "stack"));

/** For a module loader to fill in. */
const hooks = {
  /** @type {(file: string, line: number, column: number) => string} Where a place in a compiled file was typed. */
  locate: (file, line, column) => `${file}:${line}:${column}`,
  /** @type {(message: string, excerpt?: string) => string} Adds advice to the message of a cell's `ReferenceError`. */
  advise: (message) => message,
};

/**
 * @param {string} line A line of QuickJS's stack.
 * @param {string} callee The name of what it may have called.
 * @param {boolean} isSurelyCall
 * @returns {string[]} That line as we show it, or nothing.
 */
function rewriteFrame(line, callee, isSurelyCall) {
  const [, name = "<anonymous>", inParentheses, bare] = FRAME.exec(line) ?? [];
  const [, file, row, column] = PLACE.exec(inParentheses ?? bare ?? "") ?? [];
  if (file === undefined || file.startsWith("cellkeep:")) return [];
  const cell = Number(CELL.exec(file)?.[1]);
  const source = sourceOf(cell);
  const typed = source && native.locate(fileOf(cell), source, Number(row), Number(column), callee, isSurelyCall);
  const inCell = typed ? `${file}:${typed[0]}:${typed[1]}` : file;
  const place = cell ? inCell : hooks.locate(file, Number(row), Number(column));
  return [name === "<anonymous>" ? `    at ${place}` : `    at ${name} (${place})`];
}

/**
 * @param {any} error
 * @param {unknown} stack What the engine or a script has stored.
 */
function rewrite(error, stack) {
  if (typeof stack !== "string" || !(stack === "" || (stack.startsWith("    at ") && stack.endsWith("\n"))))
    return stack;
  const frames = stack.split("\n").flatMap((line, index, lines) => {
    if (index === 0) return rewriteFrame(line, String(error.name), NOT_CALLABLE.test(String(error.message)));
    const callee = FRAME.exec(lines[index - 1])?.[1] ?? "";
    return rewriteFrame(line, callee, !ACCESSOR.test(callee));
  });
  return [errorToString.call(error), ...frames.slice(0, MOST_FRAMES)].join("\n");
}

/**
 * The error's stack, also where it is an own property that the engine set.
 * @param {any} error
 */
const stackOf = (error) => rewrite(error, error.stack);

/**
 * QuickJS says "not a function" without saying what. This names it, if the call was in a cell.
 * @param {Error} error
 * @returns {string}
 */
function messageOf(error) {
  const message = String(error.message);
  if (!NOT_CALLABLE.test(message)) return message;
  const [, cell, row, column] = /^.*\(cell (\d+):(\d+):(\d+)\)\n/.exec(nativeStack.get?.call(error)) ?? [];
  const source = sourceOf(Number(cell));
  const callees = source ? native.callees(fileOf(Number(cell)), source, Number(row), Number(column)) : undefined;
  return callees?.length ? `${callees.join(" or ")} is ${message}` : message;
}

const { defineProperty, hasOwn } = Object;
const nativeHook = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(Error, "prepareStackTrace"));

/** `Error.prepareStackTrace` is an accessor here, so deleting it, which ends a hook in Node, would keep the hook for good. */
function noticeDeletedHook() {
  if (hasOwn(Error, "prepareStackTrace")) return;
  nativeHook.set?.call(Error, undefined);
  defineProperty(Error, "prepareStackTrace", nativeHook);
}

// Our own frames count against the limit too.
Error.stackTraceLimit = 3 * MOST_FRAMES;

Object.defineProperty(Error.prototype, "stack", {
  ...nativeStack,
  get() {
    return rewrite(this, nativeStack.get?.call(this));
  },
});

defineHidden(Error, {
  /**
   * @param {any} target
   * @param {Function} [above]
   */
  captureStackTrace(target, above = Error.captureStackTrace) {
    nativeCapture(target, above);
    const recorded = target.stack;
    Object.defineProperty(target, "stack", {
      get: () => rewrite(target, recorded),
      set(stack) {
        defineHidden(target, { stack });
      },
    });
  },
});

module.exports = { hooks, messageOf, noticeDeletedHook, stackOf };
