import { inspect } from "node:util";
// Frames differ between engines, so each error gets fixed ones.
function framed<T extends Error>(error: T, ...frames: string[]): T {
  error.stack = [String(error), ...frames.map((frame) => `    at ${frame}`)].join("\n");
  return error;
}
class Timeout extends Error {}
class ParseError extends SyntaxError { line = 3; }
// %%
const root = framed(new TypeError("root"), "read", "a", "b", "c", "d", "e");
console.log(framed(new Error("outer", { cause: root }), "load", "a", "b", "c", "d", "e"));
console.log(framed(new Error("plain cause", { cause: { code: 1 } })), framed(new Error("", { cause: undefined })));
console.log(framed(new AggregateError([framed(new Error("one"), "x"), 2], "many"), "y"));
console.log(framed(new Timeout("slow"), "x"), framed(new ParseError("bad"), "x"));
console.log({ nested: [framed(new RangeError("two\nlines"), "x")], deep: { a: { b: framed(new ParseError("far")) } } });
console.log(Object.assign(framed(new Error("old"), "x"), { name: "Renamed", message: "new", code: "E" }));
console.log(framed(Object.assign(new Timeout("named"), { name: "Timeout" })));
const circular = framed(new Error("circular"));
circular.cause = circular;
console.log(circular, Object.assign(new Error("no stack"), { stack: "" }));
console.log(inspect(framed(new Error("hidden", { cause: 1 }), "x"), { showHidden: true, colors: true }));
function Legacy(this: any) { this.message = "legacy"; }
Object.setPrototypeOf(Legacy.prototype, Error.prototype);
console.log(new (Legacy as any)());
