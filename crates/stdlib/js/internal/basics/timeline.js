// Marks, measures and their observers.

const { inspect } = require("cellkeep:inspect");
const { globals: timers } = require("cellkeep:timers");
const { checkType, codedError, invalidType } = require("../errors.js");

const { performance } = /** @type {any} */ (globalThis);

/** @type {PerformanceEntry[]} */
let timeline = [];
/** @type {Map<string, number>} When each name was last marked. */
const marks = new Map();
/** @type {Set<(entry: PerformanceEntry) => void>} */
const observers = new Set();

class PerformanceEntry {
  /** @param {string} name @param {string} entryType @param {number} startTime @param {number} duration @param {unknown} detail */
  constructor(name, entryType, startTime, duration, detail) {
    this.name = name;
    this.entryType = entryType;
    this.startTime = startTime;
    this.duration = duration;
    this.detail =
      detail === undefined || entryType === "function"
        ? (detail ?? null)
        : Reflect.get(globalThis, "structuredClone")(detail);
  }

  toJSON() {
    return { ...this };
  }
}

class PerformanceMark extends PerformanceEntry {
  /** @param {unknown} name @param {{ startTime?: number, detail?: unknown }} [options] */
  constructor(name, options) {
    super(`${name}`, "mark", timeOf(options?.startTime ?? performance.now()), 0, options?.detail);
  }
}

class PerformanceMeasure extends PerformanceEntry {}

/** @type {(markOrTime: unknown) => number} */
function timeOf(markOrTime) {
  const time = typeof markOrTime === "number" ? markOrTime : marks.get(`${markOrTime}`);
  if (time === undefined) {
    throw new (Reflect.get(globalThis, "DOMException"))(
      `The "${markOrTime}" performance mark has not been set`,
      "SyntaxError",
    );
  }
  if (time < 0)
    throw codedError(TypeError, "ERR_PERFORMANCE_INVALID_TIMESTAMP", `${inspect(time)} is not a valid timestamp`);
  return time;
}

/** @param {PerformanceEntry} entry */
function record(entry) {
  if (entry.entryType !== "function") timeline.push(entry);
  for (const tell of observers) tell(entry);
  return entry;
}

/** @param {() => PerformanceEntry[]} source */
function queriesOf(source) {
  /** @type {(name?: string, type?: string) => PerformanceEntry[]} */
  const select = (name, type) =>
    source()
      .filter((entry) => entry.name === (name ?? entry.name) && entry.entryType === (type ?? entry.entryType))
      .sort((one, other) => one.startTime - other.startTime);
  return {
    getEntries: () => select(),
    getEntriesByName: select,
    getEntriesByType: (/** @type {string} */ type) => select(undefined, type),
  };
}

/** @type {(type: string, name?: string) => void} */
function clear(type, name) {
  timeline = timeline.filter((entry) => entry.entryType !== type || entry.name !== (name ?? entry.name));
}

/** The methods of `performance`, beyond its clock. */
const methods = {
  ...queriesOf(() => timeline),
  clearMeasures: (/** @type {string} */ name) => clear("measure", name),
  toJSON: () => ({ timeOrigin: performance.timeOrigin }),

  /** @param {string} [name] */
  clearMarks(name) {
    clear("mark", name);
    if (name === undefined) marks.clear();
    else marks.delete(name);
  },

  /** @type {(name: string, options?: object) => PerformanceEntry} */
  mark(name, options) {
    const mark = new PerformanceMark(name, options);
    marks.set(mark.name, mark.startTime);
    return record(mark);
  },

  /** @type {(name: string, startOrOptions?: any, endMark?: string) => PerformanceEntry} */
  measure(name, startOrOptions, endMark) {
    checkType(name, "name", "string");
    const options = typeof startOrOptions === "object" ? startOrOptions : { start: startOrOptions };
    const { start, end = endMark, duration, detail } = options ?? {};
    if (start !== undefined && end !== undefined && duration !== undefined) {
      const message = "Must not have options.start, options.end, and options.duration specified";
      throw codedError(TypeError, "ERR_PERFORMANCE_MEASURE_INVALID_OPTIONS", message);
    }
    const to = timeOf(
      end ?? (start !== undefined && duration !== undefined ? timeOf(start) + duration : performance.now()),
    );
    const from = start === undefined ? to - (duration ?? to) : timeOf(start);
    return record(new PerformanceMeasure(name, "measure", from, to - from, detail));
  },

  /** @param {Function} timed */
  timerify(timed) {
    checkType(timed, "fn", "function");
    /** @this {unknown} @param {unknown[]} args */
    return function timerified(...args) {
      const start = performance.now();
      const report = () => record(new PerformanceEntry(timed.name, "function", start, performance.now() - start, args));
      const result = new.target ? Reflect.construct(timed, args) : timed.apply(this, args);
      return typeof result?.finally === "function" ? result.finally(report) : (report(), result);
    };
  },
};

class PerformanceObserver {
  static supportedEntryTypes = Object.freeze(["function", "mark", "measure"]);
  #callback;
  /** @type {Set<string>} */
  #types = new Set();
  /** @type {PerformanceEntry[]} */
  #unread = [];

  /** @param {PerformanceEntry} entry */
  #tell = (entry) => {
    if (!this.#types.has(entry.entryType) || this.#unread.push(entry) > 1) return;
    timers.setImmediate(() => {
      const entries = this.takeRecords();
      if (entries.length > 0)
        this.#callback(
          queriesOf(() => entries),
          this,
        );
    });
  };

  /** @param {Function} callback */
  constructor(callback) {
    checkType(callback, "callback", "function");
    this.#callback = callback;
  }

  /** @param {{ entryTypes?: string[], type?: string, buffered?: boolean }} [options] */
  observe({ entryTypes, type, buffered } = {}) {
    if (type === undefined && !Array.isArray(entryTypes))
      throw invalidType("options.entryTypes", "an instance of Array", entryTypes);
    this.#types = type === undefined ? new Set(entryTypes) : this.#types.add(type);
    observers.add(this.#tell);
    if (buffered) timeline.filter((entry) => entry.entryType === type).forEach(this.#tell);
  }

  disconnect() {
    observers.delete(this.#tell);
    this.#types.clear();
    this.#unread = [];
  }

  takeRecords() {
    return this.#unread.splice(0);
  }
}

module.exports = { classes: { PerformanceEntry, PerformanceMark, PerformanceMeasure, PerformanceObserver }, methods };
