// `Readable`.

const { callable, mixIn } = require("../callable.js");
const { nextTick } = require("../process.js");
const { Destroyable, Stream, exposeState, fail, setUp } = require("./base.js");
const { notImplemented } = require("./errors.js");
const { discard, finished } = require("./finished.js");
const { pipe } = require("./pipe.js");
const { ReadableState } = require("./reading.js");

/** @typedef {(...args: any[]) => unknown} Listener */

/** Decides how a stream is read, after a `readable` listener has gone. @param {any} stream */
function chooseMode(stream) {
  const state = stream._readableState;
  state.readableListening = stream.listenerCount("readable") > 0;
  if (state.resumeScheduled && !state.paused) state.flowing = true;
  else if (stream.listenerCount("data") > 0) stream.resume();
  else if (!state.readableListening) state.flowing = null;
}

/**
 * @param {any} stream
 * @param {{ destroyOnReturn?: boolean }} [options]
 */
async function* chunksOf(stream, options) {
  let wake = () => {};
  /** @type {{ error: unknown } | undefined} */
  let ending;
  const onReadable = () => wake();
  stream.on("readable", onReadable);
  const stop = finished(stream, { writable: false }, (/** @type {unknown} */ error) => ((ending = { error }), wake()));
  try {
    for (;;) {
      const chunk = stream.destroyed ? null : stream.read();
      if (chunk !== null) yield chunk;
      else if (ending?.error) throw ending.error;
      else if (ending) return;
      else await new Promise((resolve) => (wake = () => resolve(undefined)));
    }
  } finally {
    const mayDestroy = ending?.error || options?.destroyOnReturn !== false;
    if (mayDestroy && (!ending || stream._readableState.autoDestroy)) discard(stream);
    else {
      stream.off("readable", onReadable);
      stop();
    }
  }
}

const Readable = callable(
  class Readable extends Stream {
    /** @param {unknown} chunk @param {string} [encoding] */
    push(chunk, encoding) {
      return this._readableState.add(this, chunk, encoding, false);
    }

    /** @param {unknown} chunk @param {string} [encoding] */
    unshift(chunk, encoding) {
      return this._readableState.add(this, chunk, encoding, true);
    }

    /** @param {any} [size] */
    read(size) {
      const count = size === undefined ? NaN : Number.parseInt(size, 10);
      return this._readableState.read(this, Number.isNaN(count) ? undefined : count);
    }

    _read() {
      throw notImplemented("_read");
    }

    /** @param {string} encoding */
    setEncoding(encoding) {
      this._readableState.setEncoding(encoding);
      return this;
    }

    isPaused() {
      return this._readableState.paused || this._readableState.flowing === false;
    }

    pause() {
      const state = this._readableState;
      const wasFlowing = state.flowing !== false;
      Object.assign(state, { flowing: false, paused: true });
      if (wasFlowing) this.emit("pause");
      return this;
    }

    resume() {
      const state = this._readableState;
      state.paused = false;
      if (state.flowing) return this;
      state.flowing = !state.readableListening;
      if (state.resumeScheduled) return this;
      state.resumeScheduled = true;
      nextTick(() => {
        if (!state.reading) this.read(0);
        state.resumeScheduled = false;
        this.emit("resume");
        state.flow(this);
        if (state.flowing && !state.reading) this.read(0);
      });
      return this;
    }

    /** @param {string | symbol} name @param {Listener} listener */
    on(name, listener) {
      super.on(name, listener);
      const state = this._readableState;
      if (name === "data") {
        state.readableListening = this.listenerCount("readable") > 0;
        if (state.flowing !== false) this.resume();
      } else if (name === "readable" && !state.endEmitted && !state.readableListening) {
        Object.assign(state, { readableListening: true, needReadable: true, flowing: false, emittedReadable: false });
        if (state.length > 0) state.announceSoon(this);
        else if (!state.reading) nextTick(() => this.read(0));
      }
      return this;
    }

    /** @param {string | symbol} name @param {Listener} listener */
    removeListener(name, listener) {
      super.removeListener(name, listener);
      if (name === "readable") nextTick(chooseMode, this);
      return this;
    }

    /** @param {any} destination @param {{ end?: boolean }} [options] */
    pipe(destination, options) {
      return pipe(this, destination, options);
    }

    /** @param {any} [destination] */
    unpipe(destination) {
      const { pipes } = this._readableState;
      const at = pipes.indexOf(destination);
      const removed = destination ? pipes.splice(at, at === -1 ? 0 : 1) : pipes.splice(0);
      if (removed.length > 0 && pipes.length === 0) this.pause();
      for (const each of removed) each.emit("unpipe", this, { hasUnpiped: false });
      return this;
    }

    /** @param {any} old A stream that only emits events. */
    wrap(old) {
      old.on("data", (/** @type {unknown} */ chunk) => this.push(chunk) || old.pause?.());
      old.on("end", () => this.push(null));
      old.on("error", (/** @type {unknown} */ error) => fail(this, error));
      old.on("close", () => this._readableState.ended || this.destroy());
      return Object.assign(this, { _read: () => old.resume?.() });
    }

    /** @param {{ destroyOnReturn?: boolean }} [options] */
    iterator(options) {
      return chunksOf(this, options);
    }

    [Symbol.asyncIterator]() {
      return chunksOf(this);
    }

    get readable() {
      const state = this._readableState;
      return Boolean(state?.enabled) && !state.destroyed && !state.errorEmitted && !state.endEmitted;
    }

    set readable(value) {
      if (this._readableState) this._readableState.enabled = Boolean(value);
    }

    get readableAborted() {
      const { enabled, destroyed, errored, endEmitted } = this._readableState;
      return enabled && (destroyed || errored !== null) && !endEmitted;
    }

    /** @param {unknown} iterable @param {object} [options] */
    static from(iterable, options) {
      return require("./from.js").readableFrom(iterable, options);
    }

    /** @param {unknown} web @param {object} [options] */
    static fromWeb(web, options) {
      return require("./web.js").readableFromWeb(web, options);
    }

    /** @param {unknown} stream @param {{ strategy?: object }} [options] */
    static toWeb(stream, options) {
      return require("./web.js").readableToWeb(stream, options);
    }
  },
  (stream, options) => {
    stream._readableState = new ReadableState(options);
    setUp(stream, options, ["read"]);
  },
);
mixIn(Readable, Destroyable);
Readable.prototype.addListener = Readable.prototype.on;
Readable.prototype.off = Readable.prototype.removeListener;
Readable.ReadableState = ReadableState;

exposeState(Readable, "_readableState", {
  readableBuffer: "buffer",
  readableDidRead: "dataEmitted",
  readableEncoding: "encoding",
  readableEnded: "endEmitted",
  readableFlowing: "flowing",
  readableHighWaterMark: "highWaterMark",
  readableLength: "length",
  readableObjectMode: "objectMode",
});

const HELPERS = "asIndexedPairs compose drop every filter find flatMap forEach map reduce some take toArray";
for (const name of HELPERS.split(" ")) {
  Readable.prototype[name] = function (/** @type {unknown[]} */ ...args) {
    return require("./helpers.js")[name](this, ...args);
  };
}

module.exports = { Readable };
