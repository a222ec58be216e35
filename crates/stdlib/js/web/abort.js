// `AbortController` and `AbortSignal`.

const { now, startTimer } = require("cellkeep:native");
const ops = require("cellkeep:ops");
const { checkInteger, invalidType } = require("../internal/errors.js");
const { Event, EventTarget } = require("./events.js");
const { INTERNAL, defineInterface, domException, needInternal } = require("./interface.js");

const LONGEST_TIMEOUT_MS = 2 ** 32 - 1;

/** @type {(signal: AbortSignal, reason?: unknown) => void} */
let abort;

class AbortSignal extends EventTarget {
  #aborted = false;
  /** @type {unknown} */
  #reason;
  /** @type {Function | null} */
  #onabort = null;
  /** @type {AbortSignal[] | undefined} For a signal from `any`: those that it follows, none of which is from `any`. */
  #sources;
  /** @type {Set<AbortSignal> | undefined} */
  #followers;

  /** @param {unknown} key */
  constructor(key) {
    needInternal(key);
    super();
  }

  /** @param {unknown} [reason] */
  static abort(reason) {
    const signal = new AbortSignal(INTERNAL);
    abort(signal, reason);
    return signal;
  }

  /** Its deadline holds across a sleep or a crash. @param {number} delay */
  static timeout(delay) {
    checkInteger(delay, "delay", 0, LONGEST_TIMEOUT_MS);
    const signal = new AbortSignal(INTERNAL);
    const deadline = now() + delay;
    // Made here, so that its stack shows which timeout it was.
    const reason = domException("The operation was aborted due to timeout", "TimeoutError");
    const wake = () => (now() < deadline ? wait() : abort(signal, reason));
    const wait = () => {
      const id = startTimer(Math.ceil(deadline - now()), false);
      ops.setReferenced(id, false);
      ops.waitOn(id, () => (ops.close(id), abort(signal, reason)), wake);
    };
    wait();
    return signal;
  }

  /** @param {Iterable<AbortSignal>} signals */
  static any(signals) {
    const given = [...signals];
    for (const [at, signal] of given.entries()) {
      if (!(signal instanceof AbortSignal)) throw invalidType(`signals[${at}]`, "an instance of AbortSignal", signal);
    }
    const aborted = given.find((signal) => signal.#aborted);
    if (aborted) return AbortSignal.abort(aborted.#reason);
    const follower = new AbortSignal(INTERNAL);
    follower.#sources = given.flatMap((signal) => signal.#sources ?? signal);
    for (const source of follower.#sources) (source.#followers ??= new Set()).add(follower);
    return follower;
  }

  get aborted() {
    return this.#aborted;
  }
  get reason() {
    return this.#reason;
  }
  get onabort() {
    return this.#onabort;
  }

  set onabort(handler) {
    this.#onabort = typeof handler === "function" ? handler : null;
    if (this.#onabort) this.addEventListener("abort", this.#callHandler);
    else this.removeEventListener("abort", this.#callHandler);
  }

  /** @param {unknown} event */
  #callHandler(event) {
    this.#onabort?.call(this, event);
  }

  throwIfAborted() {
    if (this.#aborted) throw this.#reason;
  }

  static {
    abort = (first, reason = domException("This operation was aborted", "AbortError")) => {
      if (first.#aborted) return;
      const all = [first, ...(first.#followers ?? [])];
      for (const signal of all) {
        signal.#aborted = true;
        signal.#reason = reason;
        for (const source of signal.#sources?.splice(0) ?? []) source.#followers?.delete(signal);
      }
      for (const signal of all) signal.dispatchEvent(new Event("abort", { [INTERNAL]: true }));
    };
  }
}

class AbortController {
  #signal = new AbortSignal(INTERNAL);

  get signal() {
    return this.#signal;
  }

  /** @param {unknown} [reason] */
  abort(reason) {
    abort(this.#signal, reason);
  }
}

defineInterface(AbortSignal, ["aborted"]);
defineInterface(AbortController, ["signal"]);

/**
 * Calls `react` when the signal aborts, or now if it has, and returns a function that stops listening.
 * @param {AbortSignal | null | undefined} signal
 * @param {(reason: unknown) => void} react
 */
function onAbort(signal, react) {
  const listener = () => react(signal?.reason);
  if (signal?.aborted) listener();
  else signal?.addEventListener("abort", listener, { once: true });
  return () => signal?.removeEventListener("abort", listener);
}

module.exports = { AbortController, AbortSignal, onAbort };
