// Sources for the fuzzer to start from, with a blank line after each.
/* oxlint-disable -- they are only parsed, and are odd on purpose */
import base, { type Shape, one as first } from "./shapes.ts";
import * as all from "./all.json" with { type: "json" };
export const used: Shape = [base, first, all, import.meta.url, await import("node:fs")];

export default class Point<T> extends Base implements Shape {
  static origin = new Point(0);
  constructor(private readonly x: T) {
    super();
  }
  @logged async *walk(@named to?: T) {
    for await (const step of path(to!)) yield step as T;
  }
}

enum Colour {
  Red = 1,
  Green = Red << 1,
}
namespace Outer.Inner {
  export let count = Colour.Green;
  export const next = () => ({ count, after: count++ });
}

var { a = () => {}, b: [c, ...d] = [], ...rest } = source satisfies object;
for (var key in rest) if (key) var found = typeof missing;
for (var [x, y] of pairs) ({ x, y = a } = tag`${x} ${y}`);
[c, d] = [a?.(), new a(), (fresh ??= class {})];

using file = open();
await using lock = acquire();
outer: for (let i = 0; i < 2; i++) {
  try {
    if (await (async () => await i)()) continue outer;
  } catch ({ message }) {
    throw message;
  } finally {
    await 0;
  }
}

function later(this: void, value = later): asserts value {}
export { later as sooner };
export * as more from "./more.js";
export * from "./most.js";
declare const ambient: number;
