// The body of a snapshot's part. It is a stored format: add to it, and change nothing.

/** Stands for the object or symbol with that number. Numbers run on from each part to the next. */
export type Reference = [id: number];

/** A value. What JSON has stands for itself. */
export type Slot =
  | string
  | number
  | boolean
  | null
  | Reference
  | ["undefined"]
  | ["number" | "bigint" | "symbol", string]
  | ["built-in", ...path: string[]]
  | ["accessor", get: Slot, set: Slot];

/** What the objects of one layout have in common. */
export interface Shape {
  /** One of those in `kinds.js`. */
  kind: string;
  prototype: Slot;
  keys: Slot[];
  /** A hexadecimal digit for each key: 1 configurable, 2 writable, 4 enumerable, 8 accessor. */
  attributes: string;
  extensible: boolean;
  /** Whatever else the kind needs, such as a function's source. */
  detail?: any;
}

/** An object: the index of its shape, a value for each key, and then its contents. One that is secret as a whole is `"***"`. */
export type Node = Slot[] | string;

export interface Body {
  value: Slot;
  /** The number of its first node. */
  first: number;
  shapes: Shape[];
  nodes: Node[];
  /** In place of `value`. The imported value then has the number `first`. */
  import?: import("../imports.js").Origin;
}

export interface Part {
  name: string;
  needs: string[];
  redacted: boolean;
  body: Body;
}

export interface Loss {
  name: string;
  reason: string;
}

/** An object, taken apart. */
export interface Description {
  kind: string;
  detail?: unknown;
  /** What it holds beside its properties. */
  contents?: unknown[];
  /** An error's stack, as it reads. */
  stack?: [unknown];
  secrecy?: Kind["secrecy"];
  /** How many of its first keys those contents account for. */
  skipped?: number;
  /** Whether the description covers whatever private members it has. */
  isComplete?: boolean;
  /** Whether the contents are bytes in Base64, whose secrets are masked already. */
  isBinary?: boolean;
  isRedacted?: boolean;
}

export interface Kind {
  /** Makes the object. `content` gives one of its contents, which must not lead back to it. */
  make(content: (index: number) => any, detail: any, prototype: () => object | null): any;
  /** Adds the contents, once every object is made. */
  fill?(object: any, contents: any[]): void;
  /** Under a secret name, `whole` becomes `"***"`, and `code` is left alone. Other kinds lose their strings. */
  secrecy?: "whole" | "code";
}
