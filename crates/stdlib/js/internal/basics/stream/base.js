// What readable and writable streams share: `Stream`, the state of a side, construction and destruction.
//
// A stream keeps each side in `_readableState` or `_writableState`. The fields that packages read have Node's names.

const EventEmitter = require("../../../node/events.js");
const { Buffer } = require("../../../node/buffer.js");
const { abortError, checkInteger, checkSignal, invalidType, invalidValue } = require("../../errors.js");
const { callable } = require("../callable.js");
const { encodingOf } = require("../encodings.js");
const { nextTick } = require("../process.js");
const { calledTwice } = require("./errors.js");

/** @typedef {(error?: any) => void} Callback */

const highWaterMarks = { bytes: 65_536, objects: 16 };

/** @param {boolean} objectMode */
const getDefaultHighWaterMark = (objectMode) => highWaterMarks[objectMode ? "objects" : "bytes"];

/** @type {(objectMode: boolean, value: number) => void} */
function setDefaultHighWaterMark(objectMode, value) {
  checkInteger(value, "value");
  highWaterMarks[objectMode ? "objects" : "bytes"] = value;
}

class Side {
  length = 0;
  ended = false;
  constructed = true;
  destroyed = false;
  closed = false;
  closeEmitted = false;
  /** @type {any} */
  errored = null;
  errorEmitted = false;
  /** Whether `_read` or `_write` is on the stack, so that what it does at once must be told later. */
  sync = true;

  /**
   * @param {any} options
   * @param {"readable" | "writable"} name
   */
  constructor(options, name) {
    this.objectMode = Boolean(options?.objectMode || options?.[`${name}ObjectMode`]);
    const mark =
      options?.highWaterMark ?? options?.[`${name}HighWaterMark`] ?? getDefaultHighWaterMark(this.objectMode);
    if (!Number.isInteger(mark) || mark < 0) throw invalidValue("options.highWaterMark", mark);
    this.highWaterMark = /** @type {number} */ (mark);
    this.autoDestroy = options?.autoDestroy !== false;
    this.emitClose = options?.emitClose !== false;
    this.defaultEncoding = options?.defaultEncoding ?? "utf8";
    encodingOf(this.defaultEncoding);
    /** False for the unused side of a `Duplex`. */
    this.enabled = options?.[name] !== false;
  }

  /** Goes on with what waited for `_construct`. @param {any} _stream */
  start(_stream) {}

  /** Fails what waited, now that the stream is being destroyed. */
  abandon() {}
}

/** @type {(stream: any) => Side[]} */
const sidesOf = (stream) => [stream._readableState, stream._writableState].filter(Boolean);

/** @type {(stream: any, fields: Partial<Side>) => void} */
const mark = (stream, fields) => sidesOf(stream).forEach((side) => Object.assign(side, fields));

/** @type {(stream: any, error: unknown) => void} */
function recordError(stream, error) {
  if (error) for (const side of sidesOf(stream)) side.errored ??= error;
}

/** @type {(stream: any, error: unknown) => void} */
function emitError(stream, error) {
  if (sidesOf(stream).some((side) => side.errorEmitted)) return;
  mark(stream, { errorEmitted: true });
  stream.emit("error", error);
}

/** @type {(stream: any, error: unknown, later?: boolean) => void} */
function fail(stream, error, later) {
  const sides = sidesOf(stream);
  if (sides.some((side) => side.destroyed)) return;
  if (sides.some((side) => side.autoDestroy)) return stream.destroy(error);
  recordError(stream, error);
  if (later) nextTick(emitError, stream, error);
  else emitError(stream, error);
}

/**
 * Runs one of a stream's own hooks. `done` is called once, with what it passes to its callback or throws.
 * @type {(stream: any, hook: (callback: Callback) => void, done: Callback) => void}
 */
function runHook(stream, hook, done) {
  let called = false;
  /** @type {Callback} */
  const callback = (error) => {
    if (called) return fail(stream, error ?? calledTwice());
    called = true;
    done(error);
  };
  try {
    hook(callback);
  } catch (error) {
    callback(error);
  }
}

/** @type {WeakMap<object, () => void>} The destruction of streams whose `_construct` has not finished. */
const postponed = new WeakMap();

/** @param {any} stream */
function construct(stream) {
  mark(stream, { constructed: false });
  /** @type {Callback} */
  const done = (error) => {
    mark(stream, { constructed: true });
    if (postponed.has(stream)) {
      recordError(stream, error);
      postponed.get(stream)?.();
    } else if (error) fail(stream, error, true);
    else for (const side of sidesOf(stream)) side.start(stream);
  };
  nextTick(() =>
    runHook(
      stream,
      (callback) => stream._construct(callback),
      (error) => nextTick(done, error),
    ),
  );
}

/** @type {(stream: any, error: unknown, callback?: Callback) => any} */
function destroy(stream, error, callback) {
  const sides = sidesOf(stream);
  if (sides.some((side) => side.destroyed)) return (callback?.(), stream);
  for (const side of sides) side.abandon();
  recordError(stream, error);
  mark(stream, { destroyed: true });

  /** @type {Callback} */
  const closed = (error) => {
    recordError(stream, error);
    mark(stream, { closed: true });
    callback?.(error);
    nextTick(() => {
      if (error) emitError(stream, error);
      mark(stream, { closeEmitted: true });
      if (sides.some((side) => side.emitClose)) stream.emit("close");
    });
  };
  /** @param {unknown} reason */
  const close = (reason) => runHook(stream, (done) => stream._destroy(reason || null, done), closed);
  if (sides.every((side) => side.constructed)) close(error);
  else postponed.set(stream, () => close(sides[0].errored));
  return stream;
}

/** Destroys a stream whose sides have all come to their end. @param {any} stream */
function destroyIfDone(stream) {
  const { _readableState: reading, _writableState: writing } = stream;
  const isDone = (!reading || reading.endEmitted) && (!writing || writing.finished);
  if (isDone && sidesOf(stream).every((side) => side.autoDestroy)) stream.destroy();
}

const newAbortController = () => new (Reflect.get(globalThis, "AbortController"))();

/** @type {(signal: any, stream: any) => any} */
function addAbortSignal(signal, stream) {
  checkSignal(signal ?? null, "signal");
  if (typeof stream?.destroy !== "function") throw invalidType("stream", "an instance of Stream", stream);
  const abort = () => stream.destroy(abortError(signal));
  if (signal.aborted) abort();
  else {
    const listening = EventEmitter.addAbortListener(signal, abort);
    require("./finished.js").finished(stream, () => listening[Symbol.dispose]());
  }
  return stream;
}

/**
 * The rest of a constructor's work, once the sides are in place.
 * @type {(stream: any, options: any, hooks: string[]) => void}
 */
function setUp(stream, options, hooks) {
  for (const hook of [...hooks, "destroy", "construct"]) {
    if (typeof options?.[hook] === "function") stream[`_${hook}`] = options[hook];
  }
  EventEmitter.call(stream, options);
  if (typeof stream._construct === "function" && sidesOf(stream).every((side) => side.constructed)) construct(stream);
  if (options?.signal) addAbortSignal(options.signal, stream);
}

/** A chunk that is not a string, outside object mode. @param {any} chunk */
function toBuffer(chunk) {
  if (chunk instanceof Buffer) return chunk;
  if (ArrayBuffer.isView(chunk)) return Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  throw invalidType("chunk", "of type string or an instance of Buffer, TypedArray, or DataView", chunk);
}

/**
 * Adds getters that each give one field of a side.
 * @type {(Class: Function, side: string, fields: Record<string, string>) => void}
 */
function exposeState(Class, side, fields) {
  for (const [name, field] of Object.entries(fields)) {
    Object.defineProperty(Class.prototype, name, {
      configurable: true,
      get() {
        return this[side]?.[field];
      },
      // Old packages assign these names for their own use.
      set(value) {
        Object.defineProperty(this, name, { value, writable: true, configurable: true, enumerable: true });
      },
    });
  }
}

const Stream = callable(
  class Stream extends EventEmitter {
    /** @param {any} destination @param {{ end?: boolean }} [options] */
    pipe(destination, options) {
      return require("./pipe.js").pipeEvents(this, destination, options);
    }
  },
  (stream, options) => EventEmitter.call(stream, options),
);

/** The members that both kinds of stream have. */
class Destroyable {
  get destroyed() {
    return sidesOf(this).some((side) => side.destroyed);
  }

  set destroyed(destroyed) {
    mark(this, { destroyed });
  }

  get closed() {
    return sidesOf(this).some((side) => side.closed);
  }

  get errored() {
    return sidesOf(this)[0]?.errored ?? null;
  }

  /** @param {unknown} [error] @param {Callback} [callback] */
  destroy(error, callback) {
    return destroy(this, error, callback);
  }

  /** @param {unknown} error @param {Callback} callback */
  _destroy(error, callback) {
    callback(error);
  }

  /** @param {unknown} error */
  [Symbol.for("nodejs.rejection")](error) {
    this.destroy(error);
  }

  /** @this {any} */
  [Symbol.asyncDispose]() {
    const error = this.destroyed || this.readableEnded || this.writableFinished ? null : abortError();
    this.destroy(error);
    return new Promise((resolve, reject) =>
      require("./finished.js").finished(this, (/** @type {unknown} */ failure) =>
        failure && failure !== error ? reject(failure) : resolve(null),
      ),
    );
  }
}

module.exports = {
  Destroyable,
  Side,
  Stream,
  addAbortSignal,
  destroyIfDone,
  exposeState,
  fail,
  getDefaultHighWaterMark,
  newAbortController,
  recordError,
  runHook,
  setDefaultHighWaterMark,
  setUp,
  toBuffer,
};
