// `Writable`.

const { callable, mixIn } = require("../callable.js");
const { encodingOf } = require("../encodings.js");
const { Destroyable, Stream, exposeState, fail, setUp } = require("./base.js");
const { notImplemented, streamError } = require("./errors.js");
const { WritableState } = require("./writing.js");

const WRITE_HOOKS = ["write", "writev", "final"];

/** @param {any} callback */
const optional = (callback) => (typeof callback === "function" ? callback : undefined);

const Writable = callable(
  class Writable extends Stream {
    /** @param {unknown} chunk @param {any} [encoding] @param {unknown} [callback] */
    write(chunk, encoding, callback) {
      if (typeof encoding === "function") [encoding, callback] = [undefined, encoding];
      return this._writableState.write(this, chunk, encoding, optional(callback)) === true;
    }

    /** @param {unknown} [chunk] @param {any} [encoding] @param {unknown} [callback] */
    end(chunk, encoding, callback) {
      if (typeof chunk === "function") [chunk, callback] = [undefined, chunk];
      else if (typeof encoding === "function") [encoding, callback] = [undefined, encoding];
      const outcome = chunk === undefined || chunk === null || this._writableState.write(this, chunk, encoding);
      this._writableState.end(this, typeof outcome === "boolean" ? undefined : outcome, optional(callback));
      return this;
    }

    /** @param {unknown} chunk @param {string} encoding @param {Function} callback */
    _write(chunk, encoding, callback) {
      if (!this._writev) throw notImplemented("_write");
      this._writev([{ chunk, encoding }], callback);
    }

    cork() {
      this._writableState.corked++;
    }

    uncork() {
      if (this._writableState.corked > 0) this._writableState.corked--;
      this._writableState.writeQueued(this);
    }

    /** @param {string} encoding */
    setDefaultEncoding(encoding) {
      encodingOf(encoding);
      this._writableState.defaultEncoding = encoding.toLowerCase();
      return this;
    }

    pipe() {
      fail(this, streamError("CANNOT_PIPE", "Cannot pipe, not readable"));
    }

    get writable() {
      const state = this._writableState;
      return Boolean(state?.enabled) && !state.destroyed && !state.errored && !state.ending;
    }

    set writable(value) {
      if (this._writableState) this._writableState.enabled = Boolean(value);
    }

    get writableAborted() {
      const { enabled, destroyed, errored, finished } = this._writableState;
      return enabled && (destroyed || errored !== null) && !finished;
    }

    get writableBuffer() {
      return this._writableState?.getBuffer();
    }

    get writableNeedDrain() {
      return this.writable && this._writableState.needDrain;
    }

    /** @param {unknown} web @param {object} [options] */
    static fromWeb(web, options) {
      return require("./web.js").writableFromWeb(web, options);
    }

    /** @param {unknown} stream */
    static toWeb(stream) {
      return require("./web.js").writableToWeb(stream);
    }
  },
  (stream, options) => {
    stream._writableState = new WritableState(options);
    setUp(stream, options, WRITE_HOOKS);
  },
);
mixIn(Writable, Destroyable);
Writable.WritableState = WritableState;

exposeState(Writable, "_writableState", {
  writableCorked: "corked",
  writableEnded: "ending",
  writableFinished: "finished",
  writableHighWaterMark: "highWaterMark",
  writableLength: "length",
  writableObjectMode: "objectMode",
});

// A `Duplex` inherits from `Readable`, but is a `Writable` too.
Object.defineProperty(Writable, Symbol.hasInstance, {
  /** @param {any} value */
  value(value) {
    const inherits = Function.prototype[Symbol.hasInstance].call(this, value);
    return inherits || (this === Writable && value?._writableState instanceof WritableState);
  },
});

module.exports = { WRITE_HOOKS, Writable };
