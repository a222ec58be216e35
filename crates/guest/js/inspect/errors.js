// An error as `inspect` shows it: its stack, then the properties that the stack does not already tell.

const { stackOf } = require("../stacks.js");
const { dataProperty, findProperty } = require("./classes.js");

/** @typedef {import("./shapes.js").Printer} Printer */

const FRAME = "\n    at ";
/** Fewer frames in common with the cause are not worth a note. */
const FEWEST_FOLDED = 4;

/**
 * What a getter gives, or `undefined` if it throws: a broken error should still be printed.
 * @param {() => any} read
 */
function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** @param {any} error */
function textOf(error) {
  const stack = attempt(() => stackOf(error));
  return typeof stack === "string" && stack ? stack : (attempt(() => Error.prototype.toString.call(error)) ?? "Error");
}

/**
 * Puts the class in the heading, if that has only the name which the class inherited.
 * @type {(text: string, name: string, className: string) => string}
 */
function withClass(text, name, className) {
  const isRegular = name.endsWith("Error") && text.startsWith(name) && /^(?::|\n|$)/.test(text.slice(name.length));
  if (!isRegular) return text;
  return (className.includes(name) ? className : `${className} [${name}]`) + text.slice(name.length);
}

/** @type {(printer: Printer, text: string, cause: unknown) => string} */
function foldFrames(printer, text, cause) {
  if (!(cause instanceof Error)) return text;
  const [heading, ...frames] = text.split(FRAME);
  const others = textOf(cause).split(FRAME).slice(1);
  for (let start = 0; start < frames.length; start++) {
    const at = others.indexOf(frames[start]);
    let count = 0;
    while (at !== -1 && start + count < frames.length && frames[start + count] === others[at + count]) count++;
    if (count < FEWEST_FOLDED) continue;
    frames.splice(start + 1, count - 2);
    frames[start] += `\n${printer.style(`    ... ${count - 2} lines matching cause stack trace ...`, "undefined")}`;
    break;
  }
  return [heading, ...frames].join(FRAME);
}

/**
 * @param {Printer} printer
 * @param {any} error
 * @param {string} className
 * @param {PropertyKey[]} ownKeys
 * @returns {Omit<import("./shapes.js").Shape, "label">}
 */
function errorShape(printer, error, className, ownKeys) {
  const { inert, showHidden } = printer.options;
  if (inert) {
    const message = dataProperty(error, "message");
    return { keys: [], base: `[${className}: ${typeof message === "string" ? message : printer.value(message)}]` };
  }
  const stack = textOf(error);
  const name = attempt(() => String(error.name ?? "Error")) ?? "Error";
  const text = foldFrames(
    printer,
    withClass(stack, name, className),
    attempt(() => error.cause),
  );
  /** @param {PropertyKey} key */
  const isRepeated = (key) =>
    (key === "name" || key === "message" || key === "stack") && attempt(() => stack.includes(error[key]));
  const keys = showHidden
    ? ["stack", ...ownKeys.filter((key) => key !== "stack")]
    : ownKeys.filter((key) => !isRepeated(key));
  const [cause, errors] = [findProperty(error, "cause"), findProperty(error, "errors")];
  if (cause && !keys.includes("cause")) keys.push("cause");
  if (Array.isArray(errors?.value) && !keys.includes("errors")) keys.push("errors");
  const described = Object.assign(Object.create(null), { cause, errors });
  if (showHidden) described.stack = { get: () => stack, set() {} };
  return { keys, described, base: printer.indented(text.includes(FRAME) ? text : `[${text}]`) };
}

module.exports = { errorShape };
