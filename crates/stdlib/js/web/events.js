// `EventTarget`, `Event` and `CustomEvent`. As in Node, targets form no tree, so nothing bubbles.

const { reportException } = require("cellkeep:errors");
const { codedError, invalidType } = require("../internal/errors.js");
const { INTERNAL, defineInterface, needArguments } = require("./interface.js");

/**
 * @typedef {object} Listener
 * @property {any} callback
 * @property {boolean} capture
 * @property {boolean} once
 * @property {boolean} passive
 * @property {() => void} remove
 *
 * @typedef {object} Dispatch
 * @property {EventTarget | null} target
 * @property {boolean} [isActive]
 * @property {boolean} [isPassive]
 * @property {boolean} [isCancelled]
 * @property {boolean} [isStopped]
 * @property {boolean} [skipsListeners]
 */

const PHASES = { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 };

/** @type {(event: Event) => Dispatch} */
let dispatchOf;
/** @type {(target: EventTarget, type: string) => any[]} */
let listenersOf;

class Event {
  #type;
  #init;
  #timeStamp = /** @type {any} */ (globalThis).performance.now();
  /** @type {Dispatch} */
  #dispatch = { target: null };

  /** @param {unknown} type @param {any} [options] */
  constructor(type, options) {
    needArguments(arguments, "type");
    if (options != null && Object(options) !== options) throw invalidType("options", "of type object", options);
    const { bubbles, cancelable, composed, [INTERNAL]: isTrusted } = options ?? {};
    this.#type = `${type}`;
    this.#init = { bubbles, cancelable, composed, isTrusted };
  }

  get type() {
    return this.#type;
  }
  get bubbles() {
    return Boolean(this.#init.bubbles);
  }
  get cancelable() {
    return Boolean(this.#init.cancelable);
  }
  get composed() {
    return Boolean(this.#init.composed);
  }
  get isTrusted() {
    return Boolean(this.#init.isTrusted);
  }
  get timeStamp() {
    return this.#timeStamp;
  }
  get target() {
    return this.#dispatch.target;
  }
  get srcElement() {
    return this.#dispatch.target;
  }
  get currentTarget() {
    return this.#dispatch.isActive ? this.#dispatch.target : null;
  }
  get eventPhase() {
    return this.#dispatch.isActive ? PHASES.AT_TARGET : PHASES.NONE;
  }
  get defaultPrevented() {
    return Boolean(this.#dispatch.isCancelled);
  }
  get returnValue() {
    return !this.#dispatch.isCancelled;
  }
  get cancelBubble() {
    return Boolean(this.#dispatch.isStopped);
  }
  set cancelBubble(value) {
    if (value) this.stopPropagation();
  }

  composedPath() {
    return this.#dispatch.isActive ? [this.#dispatch.target] : [];
  }
  preventDefault() {
    if (this.cancelable && !this.#dispatch.isPassive) this.#dispatch.isCancelled = true;
  }
  stopPropagation() {
    this.#dispatch.isStopped = true;
  }
  stopImmediatePropagation() {
    this.#dispatch.isStopped = this.#dispatch.skipsListeners = true;
  }

  static {
    dispatchOf = (event) => event.#dispatch;
    Object.assign(this, PHASES);
  }
}

class CustomEvent extends Event {
  #detail;

  /** @param {unknown} type @param {any} [options] */
  constructor(type, options) {
    needArguments(arguments, "type");
    super(type, options);
    this.#detail = options?.detail ?? null;
  }

  get detail() {
    return this.#detail;
  }
}

/** @param {any} options */
const isCapturing = (options) => Boolean(typeof options === "object" ? options?.capture : options);

class EventTarget {
  /** @type {Map<string, Map<unknown, Listener>[]> | undefined} By type, then by `capture`, then by callback. */
  #index;
  /** @type {Map<string, Set<Listener>> | undefined} By type, in the order of their calls. */
  #listeners;

  /** @param {unknown} type @param {any} callback @param {any} [options] */
  addEventListener(type, callback, options) {
    needArguments(arguments, "type", "listener");
    if (callback == null) return;
    if (Object(callback) !== callback) throw invalidType("listener", "an instance of EventListener", callback);
    const { once = false, passive = false, signal } = Object(options);
    const [name, capture] = [`${type}`, isCapturing(options)];
    const index = (this.#index ??= new Map()).getOrInsertComputed(name, () => [new Map(), new Map()])[Number(capture)];
    if (signal?.aborted || index.has(callback)) return;
    const listeners = (this.#listeners ??= new Map()).getOrInsertComputed(name, () => new Set());
    const remove = () => {
      index.delete(callback);
      listeners.delete(listener);
      signal?.removeEventListener("abort", remove);
      if (listeners.size === 0) for (const byType of [this.#index, this.#listeners]) byType?.delete(name);
    };
    const listener = { callback, capture, once, passive, remove };
    signal?.addEventListener("abort", remove);
    index.set(callback, listener);
    listeners.add(listener);
  }

  /** @param {unknown} type @param {unknown} callback @param {any} [options] */
  removeEventListener(type, callback, options) {
    needArguments(arguments, "type", "listener");
    this.#index?.get(`${type}`)?.[Number(isCapturing(options))].get(callback)?.remove();
  }

  /** @param {Event} event */
  dispatchEvent(event) {
    if (!(event instanceof Event)) throw invalidType("event", "an instance of Event", event);
    const dispatch = dispatchOf(event);
    if (dispatch.isActive) {
      throw codedError(Error, "ERR_EVENT_RECURSION", `The event "${event.type}" is already being dispatched`);
    }
    Object.assign(dispatch, { target: this, isActive: true });
    const listeners = this.#listeners?.get(event.type) ?? new Set();
    for (const listener of Array.from(listeners)) {
      if (dispatch.skipsListeners) break;
      if (!listeners.has(listener)) continue;
      const { callback, once, passive, remove } = listener;
      if (once) remove();
      dispatch.isPassive = passive;
      try {
        if (typeof callback === "function") callback.call(this, event);
        else callback.handleEvent?.(event);
      } catch (error) {
        reportException(error);
      }
    }
    dispatch.isActive = dispatch.isPassive = dispatch.isStopped = dispatch.skipsListeners = false;
    return !dispatch.isCancelled;
  }

  static {
    listenersOf = (target, type) => Array.from(target.#listeners?.get(type) ?? [], ({ callback }) => callback);
  }
}

for (const Class of [Event, CustomEvent])
  defineInterface(Class, ["type", "defaultPrevented", "cancelable", "timeStamp"]);
defineInterface(EventTarget, (self, show) => show({ ...self }));

module.exports = { CustomEvent, Event, EventTarget, listenersOf };
