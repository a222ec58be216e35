// The functions of `src/natives.rs`.

/** The language's main globals, as they were at boot. */
export const builtIns: Record<string, unknown>;
/** One of our own scripts as a function, or `undefined` if there is none at that path. */
export function loadScript(
  path: string,
): ((builtIns: object) => (exports: object, require: Function, module: object) => void) | undefined;
/** The op with that name. */
export function op(name: string): (...args: any[]) => any;
/** An object on which a missing name falls to the globals, or throws `ReferenceError`. */
export function newPad(): Record<string, unknown>;

export interface Names {
  declared: string[];
  hoisted: string[];
  assigned: string[];
}
export interface CompiledCell extends Names {
  body(pad: object, runtime: object): Promise<[unknown] | undefined>;
}
export interface Unparsed {
  problem: string;
  line?: number;
  column?: number;
}
export function compileCell(file: string, source: string): CompiledCell | Unparsed;
/** Where a place in a compiled cell was typed, as line and column. See `SourceMap::locate_call` for the last two. */
export function locate(
  file: string,
  source: string,
  line: number,
  column: number,
  callee: string,
  isSurelyCall: boolean,
): [number, number] | undefined;
/** The same for a top-level `await`, by the number that the cell gave it. */
export function locateAwait(file: string, source: string, number: number): [number, number] | undefined;
/** What may have been called, if a call failed at that place in a compiled cell. */
export function callees(file: string, source: string, line: number, column: number): string[] | undefined;

export type ModuleFlags = [isTypeScript: boolean, isEsModule: boolean];
export interface ModuleRequest {
  specifier: string;
  attributes: Record<string, string>;
  imports: [local: string, imported: string | null][];
  exports: [exported: string, imported: string | null][];
  exportsAll: boolean;
}
/** See `ModuleScript` in `cellkeep-transform`. */
export interface CompiledModule {
  body: Function;
  interface: { requests: ModuleRequest[]; locals: { name: string; isConstant: boolean }[]; isAsync: boolean } | null;
  types: string[];
}
export function compileModule(file: string, source: string, flags: ModuleFlags): CompiledModule | Unparsed;
/** Like `locate`. A file name must always come with the same source. */
export function locateInModule(
  file: string,
  source: string,
  line: number,
  column: number,
  flags: ModuleFlags,
): [number, number] | undefined;
/** Runs a script in the global scope. */
export function evaluate(file: string, source: string): unknown;
/** Whether any function that was compiled under that file name is left. */
export function isFileInUse(file: string): boolean;

/** The cell that the running task belongs to. */
export function currentCell(): number;
/** What `AsyncLocalStorage` holds for the running task. */
export function currentScope(): any;
/** Makes a task current until the end of this microtask or turn, and says whether it may still run. */
export function enterTask(cell: number, scope?: unknown): boolean;
export function isStopped(cell: number): boolean;
/** Has the current task call it before the next run of microtasks. */
export function queueTick(callback: () => void): void;
/** As `promise.then`, whatever cells have done to `Promise`. */
export function whenSettled(promise: Promise<any>, onValue?: Function, onError?: Function): Promise<any>;
/** Stops the current cell. */
export function exit(code: number): never;
/** Adds to the current cell's output. */
export function print(descriptor: 1 | 2, data: string | Uint8Array, newline?: boolean): void;

export function startTimer(delayMs: number, repeats: boolean): number;
/** Ends a timer, an operation or a resource, and says whether it was open. */
export function closeHandle(id: number): boolean;
/** An unreferenced handle works, but keeps neither a cell nor the pad waiting. */
export function setReferenced(id: number, referenced: boolean): void;
/** Whether a referenced timer or operation of that cell is open. */
export function isWaiting(cell: number): boolean;

export function random(): number;
/** Milliseconds since 1970, on a clock that does not jump while the guest lives. */
export function now(): number;
/** Sets the zone of `Date` until the next cell starts. */
export function setTimeZone(zone: string | undefined): void;

/** The engine's own class for an object, such as `Map`, which no script can fake. */
export function className(value: unknown): string | undefined;
/** The target of a proxy, or `undefined` for anything else. It throws for a revoked one. */
export function proxyTarget(value: unknown): object | undefined;
/** As `proxyTarget`, for the handler. */
export function proxyHandler(value: unknown): object | undefined;
/**
 * A second iterator at the same place in a `Map` or `Set`. `open` makes a new one from the collection,
 * which is `undefined` once the iterator has ended, and from what it yields: keys, values or entries.
 */
export function copyIterator<T>(iterator: object, open: (collection: object | undefined, yields: 0 | 1 | 2) => T): T;
export function promiseState(value: unknown): ["pending" | "fulfilled" | "rejected", unknown] | undefined;

/** The own properties, without running any code. Attributes are as in `portable/format.d.ts`, and an accessor's value is `[get, set]`. */
export function ownProperties(object: object): [keys: (string | symbol)[], attributes: string, values: any[]];

export interface Variable {
  name: string;
  value: unknown;
  /** As JSON, if it is an import. */
  origin?: string;
}
/** Prints the body of each variable's part on a line. `guide` is the `Describer` of `portable/describe.js`. */
export function encodeGraph(
  variables: Variable[],
  guide: object,
  variableBytes: number,
): { parts: Omit<import("./portable/format").Part, "body">[]; failed: import("./portable/format").Loss[] };

export interface UsedRealm {
  roots: Record<string, object>;
  provided: object;
  scripts: Map<string, { exports: object }>;
}
/** Boots a second realm, and calls `portable/changes.js` there. */
export function undoChanges(used: UsedRealm): string[];

export interface MemberPlace {
  isStatic: boolean;
  key: string | ["Symbol", string];
  slot: "value" | "get" | "set";
}
export interface Member {
  ending: string;
  place: MemberPlace;
}
/** How to make a function again from its script: see `Definition` in `cellkeep-transform`. */
export function defineFunction(
  script: string,
):
  | { kind: string; source: string; variable: string | null; members: Member[]; isRedacted: boolean }
  | { obstacle: string };
/** Until this is called, nothing counts as a secret. These values do too, and those of secret-like entries. */
export function startRedacting(values: string[], environment: [string, string][]): void;
/** Whether an environment variable with that name and value counts as a secret. */
export function isSecretSetting(name: string, value: string): boolean;
/** A copy with a star for each character of a secret, if the bytes have any. */
export function maskBytes(bytes: Uint8Array): Uint8Array | undefined;
/** The file of the JavaScript that called the running function, perhaps through built-ins. */
export function callerFile(): string | undefined;
/** What the heap holds, garbage included. */
export function heapBytes(): number;
/** A cell is stopped at its memory limit. A request has to ask. */
export function isOverMemoryLimit(): boolean;
/** Objects like the sample, sooner than a constructor makes them. Its nth property comes from the nth column, if given. */
export function copies<T>(sample: T, count: number, ...columns: (ArrayLike<unknown> | undefined)[]): T[];
