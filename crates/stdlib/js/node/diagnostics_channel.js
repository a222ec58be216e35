// node:diagnostics_channel. The standard library itself publishes nothing.

const { checkType } = require("../internal/errors.js");

/** @typedef {(message: any, name: string | symbol) => void} Subscriber */

/** @type {Map<string | symbol, Channel>} */
const channels = new Map();

const EVENTS = /** @type {const} */ (["start", "end", "asyncStart", "asyncEnd", "error"]);

class Channel {
  /** @type {Subscriber[]} */
  #subscribers = [];

  /** @param {string | symbol} name */
  constructor(name) {
    this.name = name;
  }

  get hasSubscribers() {
    return this.#subscribers.length > 0;
  }

  /** @param {Subscriber} subscriber */
  subscribe(subscriber) {
    checkType(subscriber, "subscription", "function");
    this.#subscribers = [...this.#subscribers, subscriber];
  }

  /** @param {Subscriber} subscriber */
  unsubscribe(subscriber) {
    const index = this.#subscribers.indexOf(subscriber);
    if (index >= 0) this.#subscribers = this.#subscribers.toSpliced(index, 1);
    return index >= 0;
  }

  /** @param {unknown} message */
  publish(message) {
    for (const subscriber of this.#subscribers) {
      try {
        subscriber(message, this.name);
      } catch (error) {
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }

  /** @type {(message: unknown, work: Function, self?: unknown, ...args: unknown[]) => unknown} */
  runStores(message, work, self, ...args) {
    this.publish(message);
    return work.apply(self, args);
  }
}

/** @param {string | symbol} name */
function channel(name) {
  if (!channels.has(name)) channels.set(name, new Channel(name));
  return /** @type {Channel} */ (channels.get(name));
}

class TracingChannel {
  /** @param {string | Record<string, Channel>} given */
  constructor(given) {
    const [start, end, asyncStart, asyncEnd, error] = EVENTS.map((event) =>
      typeof given === "string" ? channel(`tracing:${given}:${event}`) : given[event],
    );
    this.start = start;
    this.end = end;
    this.asyncStart = asyncStart;
    this.asyncEnd = asyncEnd;
    this.error = error;
  }

  get hasSubscribers() {
    return EVENTS.some((event) => this[event].hasSubscribers);
  }

  /** @param {Record<string, Subscriber | undefined>} subscribers */
  subscribe(subscribers) {
    for (const event of EVENTS) if (subscribers[event]) this[event].subscribe(subscribers[event]);
  }

  /** @param {Record<string, Subscriber | undefined>} subscribers */
  unsubscribe(subscribers) {
    return EVENTS.map((event) => !subscribers[event] || this[event].unsubscribe(subscribers[event])).every(Boolean);
  }

  /** @type {(context: any, work: () => unknown) => any} */
  #trace(context, work) {
    this.start.publish(context);
    try {
      return work();
    } catch (error) {
      this.error.publish(Object.assign(context, { error }));
      throw error;
    } finally {
      this.end.publish(context);
    }
  }

  /** @type {(context: any, outcome: { error: unknown } | { result: unknown }, work: () => unknown) => unknown} */
  #resume(context, outcome, work) {
    Object.assign(context, outcome);
    if ("error" in outcome) this.error.publish(context);
    this.asyncStart.publish(context);
    try {
      return work();
    } finally {
      this.asyncEnd.publish(context);
    }
  }

  /** @type {(work: Function, context?: any, self?: unknown, ...args: unknown[]) => unknown} */
  traceSync(work, context = {}, self = undefined, ...args) {
    if (!this.hasSubscribers) return work.apply(self, args);
    return this.#trace(context, () => (context.result = work.apply(self, args)));
  }

  /** @type {(work: Function, context?: any, self?: unknown, ...args: unknown[]) => unknown} */
  tracePromise(work, context = {}, self = undefined, ...args) {
    if (!this.hasSubscribers) return work.apply(self, args);
    return this.#trace(context, () =>
      Promise.resolve(work.apply(self, args)).then(
        (result) => this.#resume(context, { result }, () => result),
        (error) => this.#resume(context, { error }, () => Promise.reject(error)),
      ),
    );
  }

  /** @type {(work: Function, position?: number, context?: any, self?: unknown, ...args: any[]) => unknown} */
  traceCallback(work, position = -1, context = {}, self = undefined, ...args) {
    if (!this.hasSubscribers) return work.apply(self, args);
    const callback = args.at(position);
    checkType(callback, "callback", "function");
    const traced = (/** @type {unknown[]} */ ...given) =>
      this.#resume(context, given[0] ? { error: given[0] } : { result: given[1] }, () => callback(...given));
    return this.#trace(context, () => work.apply(self, args.with(position, traced)));
  }
}

module.exports = {
  Channel,
  channel,
  hasSubscribers: (/** @type {string | symbol} */ name) => channels.get(name)?.hasSubscribers ?? false,
  /** @type {(name: string | symbol, subscriber: Subscriber) => void} */
  subscribe: (name, subscriber) => channel(name).subscribe(subscriber),
  tracingChannel: (/** @type {string | Record<string, Channel>} */ given) => new TracingChannel(given),
  /** @type {(name: string | symbol, subscriber: Subscriber) => boolean} */
  unsubscribe: (name, subscriber) => channel(name).unsubscribe(subscriber),
};
