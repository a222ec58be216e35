// `node:events`. `_events` has Node's shape, a listener or an array for each name, since packages read it.

const { inspect } = require("cellkeep:inspect");
const { callable } = require("../internal/basics/callable.js");
const { on, once } = require("../internal/basics/listening.js");
const { emitWarning, nextTick } = require("../internal/basics/process.js");
const { checkSignal, checkType, codedError, invalidType, outOfRange } = require("../internal/errors.js");

/**
 * @typedef {string | symbol} Name
 * @typedef {((...args: any[]) => any) & { listener?: Listener }} Listener
 */

const errorMonitor = Symbol("events.errorMonitor");
const captureRejectionSymbol = Symbol.for("nodejs.rejection");
const CAPTURES = Symbol("kCapture");
const MAX_TARGET_LISTENERS = Symbol("events.maxEventTargetListeners");

/** @type {(emitter: any, name: Name) => Listener[]} */
function rawListeners(emitter, name) {
  const held = emitter._events?.[name];
  return typeof held === "function" ? [held] : held ? [...held] : [];
}

/** @type {(emitter: any, name: Name, listener: Listener, first: boolean) => any} */
function add(emitter, name, listener, first) {
  checkType(listener, "listener", "function");
  if (emitter._events?.newListener) emitter.emit("newListener", name, listener.listener ?? listener);
  if (!emitter._events) Object.assign(emitter, { _events: Object.create(null), _eventsCount: 0 });
  let held = emitter._events[name];
  if (held === undefined) {
    emitter._events[name] = listener;
    emitter._eventsCount++;
    return emitter;
  }
  if (typeof held === "function") held = emitter._events[name] = [held];
  held[first ? "unshift" : "push"](listener);
  const most = emitter._maxListeners ?? Emitter.defaultMaxListeners;
  if (most > 0 && held.length > most && !held.warned) {
    held.warned = true;
    const message = `Possible EventEmitter memory leak detected. ${held.length} ${String(name)} listeners added to ${inspect(emitter, { depth: -1 })}. MaxListeners is ${most}. Use emitter.setMaxListeners() to increase limit`;
    const fields = { name: "MaxListenersExceededWarning", emitter, type: name, count: held.length };
    emitWarning(Object.assign(new Error(message), fields));
  }
  return emitter;
}

/** @type {(emitter: any, name: Name, listener: Listener) => Listener} */
function onlyOnce(emitter, name, listener) {
  checkType(listener, "listener", "function");
  let fired = false;
  /** @type {Listener} */
  const wrapper = (...args) => {
    if (fired) return;
    fired = true;
    emitter.removeListener(name, wrapper);
    return listener.apply(emitter, args);
  };
  wrapper.listener = listener;
  return wrapper;
}

/** @type {(emitter: any, error: unknown, name: Name, args: unknown[]) => void} */
function reportRejection(emitter, error, name, args) {
  if (emitter[captureRejectionSymbol]) return emitter[captureRejectionSymbol](error, name, ...args);
  // A rejection in an `error` listener must not come back to it.
  emitter[CAPTURES] = false;
  try {
    emitter.emit("error", error);
  } finally {
    emitter[CAPTURES] = true;
  }
}

/** @type {(emitter: any, listener: Listener, name: Name, args: unknown[]) => void} */
function call(emitter, listener, name, args) {
  const result = listener.apply(emitter, args);
  if (emitter[CAPTURES] && typeof result?.then === "function") {
    result.then(undefined, (/** @type {unknown} */ error) => nextTick(reportRejection, emitter, error, name, args));
  }
}

/** @type {(count: number) => number} */
function checkLimit(count) {
  checkType(count, "setMaxListeners", "number");
  if (!(count >= 0)) throw outOfRange("setMaxListeners", ">= 0", count);
  return count;
}

const Emitter = callable(
  class EventEmitter {
    /** @type {any} */ _events;
    _eventsCount = 0;
    /** @type {number | undefined} */ _maxListeners;

    /** @param {Name} name @param {unknown[]} args */
    emit(name, ...args) {
      if (name === "error" && this._events?.[errorMonitor]) this.emit(errorMonitor, ...args);
      const held = this._events?.[name];
      if (typeof held === "function") call(this, held, name, args);
      else if (held) for (const listener of held.slice()) call(this, listener, name, args);
      else if (name !== "error") return false;
      else if (args[0] instanceof Error) throw args[0];
      else
        throw codedError(Error, "ERR_UNHANDLED_ERROR", `Unhandled error. (${inspect(args[0])})`, { context: args[0] });
      return true;
    }

    /** @param {Name} name @param {Listener} listener */
    on(name, listener) {
      return add(this, name, listener, false);
    }

    /** @param {Name} name @param {Listener} listener */
    prependListener(name, listener) {
      return add(this, name, listener, true);
    }

    /** @param {Name} name @param {Listener} listener */
    once(name, listener) {
      this.on(name, onlyOnce(this, name, listener));
      return this;
    }

    /** @param {Name} name @param {Listener} listener */
    prependOnceListener(name, listener) {
      this.prependListener(name, onlyOnce(this, name, listener));
      return this;
    }

    /** @param {Name} name @param {Listener} listener */
    removeListener(name, listener) {
      checkType(listener, "listener", "function");
      const held = this._events?.[name];
      /** @type {Listener[]} */
      const list = typeof held === "function" ? [held] : (held ?? []);
      const at = list.findLastIndex((other) => other === listener || other.listener === listener);
      if (at === -1) return this;
      const [removed] = list.splice(at, 1);
      if (list.length === 1) this._events[name] = list[0];
      if (list.length === 0) {
        delete this._events[name];
        this._eventsCount--;
      }
      if (this._events.removeListener) this.emit("removeListener", name, removed.listener ?? removed);
      return this;
    }

    /** @param {Name} [name] */
    removeAllListeners(name) {
      const others = () => this.eventNames().filter((other) => other !== "removeListener");
      for (const each of name === undefined ? [...others(), "removeListener"] : [name]) {
        for (const listener of rawListeners(this, each).reverse()) this.removeListener(each, listener);
      }
      return this;
    }

    /** @param {Name} name */
    listeners(name) {
      return rawListeners(this, name).map((raw) => raw.listener ?? raw);
    }

    /** @param {Name} name */
    rawListeners(name) {
      return rawListeners(this, name);
    }

    /** @param {Name} name @param {Listener} [listener] */
    listenerCount(name, listener) {
      if (listener)
        return rawListeners(this, name).filter((raw) => raw === listener || raw.listener === listener).length;
      const held = this._events?.[name];
      return typeof held === "function" ? 1 : (held?.length ?? 0);
    }

    eventNames() {
      return Reflect.ownKeys(this._events ?? {});
    }

    /** @param {number} count */
    setMaxListeners(count) {
      this._maxListeners = checkLimit(count);
      return this;
    }

    getMaxListeners() {
      return this._maxListeners ?? Emitter.defaultMaxListeners;
    }
  },
  (emitter, options) => {
    if (!emitter._events || emitter._events === Object.getPrototypeOf(emitter)?._events) {
      emitter._events = Object.create(null);
      emitter._eventsCount = 0;
    }
    emitter._maxListeners ||= undefined;
    emitter[CAPTURES] = Boolean(options?.captureRejections || Emitter.captureRejections);
  },
);
Emitter.prototype.addListener = Emitter.prototype.on;
Emitter.prototype.off = Emitter.prototype.removeListener;

/** @type {(signal: any, listener: Listener) => Disposable} */
function addAbortListener(signal, listener) {
  checkSignal(signal ?? null, "signal");
  checkType(listener, "listener", "function");
  if (signal.aborted) queueMicrotask(listener);
  else signal.addEventListener("abort", listener, { once: true });
  return { [Symbol.dispose]: () => signal.removeEventListener("abort", listener) };
}

module.exports = Object.assign(Emitter, {
  EventEmitter: Emitter,
  addAbortListener,
  captureRejectionSymbol,
  captureRejections: false,
  defaultMaxListeners: 10,
  errorMonitor,
  on,
  once,
  /** @type {(source: any, name: Name) => Listener[]} */
  getEventListeners(source, name) {
    if (typeof source?.listeners === "function") return source.listeners(name);
    const { EventTarget, listenersOf } = require("../web/events.js");
    if (source instanceof EventTarget) return listenersOf(source, String(name));
    throw invalidType("emitter", "an instance of EventEmitter or EventTarget", source);
  },
  /** @type {(source: any) => number} */
  getMaxListeners: (source) =>
    source.getMaxListeners?.() ?? source[MAX_TARGET_LISTENERS] ?? Emitter.defaultMaxListeners,
  /** @type {(emitter: any, name: Name) => number} */
  listenerCount: (emitter, name) => emitter.listenerCount(name),
  /** @type {(count?: number, ...sources: any[]) => void} */
  setMaxListeners(count = Emitter.defaultMaxListeners, ...sources) {
    checkLimit(count);
    if (sources.length === 0) Emitter.defaultMaxListeners = count;
    for (const source of sources) {
      if (source.setMaxListeners) source.setMaxListeners(count);
      else Object.defineProperty(source, MAX_TARGET_LISTENERS, { value: count, configurable: true });
    }
  },
});
