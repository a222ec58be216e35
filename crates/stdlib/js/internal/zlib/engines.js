// What does the coding for a `Coder`. A stream's engine keeps its state in the heap, so that it survives a crash.

const { close, op } = require("cellkeep:ops");

const [open, step, compressBatch, newInflater, inflate, openCached, stepCached, closeCached] =
  "open step compressBatch newInflater inflate openCached stepCached closeCached"
    .split(" ")
    .map((name) => op(`zlib.${name}`));

/** A step that gives this much output may have more. */
const ROOM_BYTES = 96 << 10;
/** Small enough that Brotli at its slowest lets a cell be stopped in time. */
const BATCH_BYTES = 256 << 10;
const WINDOW_BYTES = 32 << 10;
const MOST_REPLAYED_BYTES = 32 << 20;
const EMPTY = new Uint8Array(0);

/**
 * @typedef {[output: Uint8Array, read: number, hasEnded: boolean]} Step
 * @typedef {{ step(input: Uint8Array, flush: string): Step, close?(): void }} Engine
 * @typedef {{ format?: string, compresses: boolean }} Settings
 */

/** Bytes that are copied in at the end, at a cost that does not depend on how they are cut. */
class Bytes {
  length = 0;
  #store = EMPTY;

  /** @param {Uint8Array} bytes */
  add(bytes) {
    const length = this.length + bytes.length;
    if (length > this.#store.length) {
      const held = this.all;
      this.#store = new Uint8Array(Math.max(length, 2 * held.length));
      this.#store.set(held);
    }
    this.#store.set(bytes, this.length);
    this.length = length;
  }

  /** @param {number} count */
  keepLast(count) {
    this.#store.copyWithin(0, Math.max(0, this.length - count), this.length);
    this.length = Math.min(count, this.length);
  }

  get all() {
    return this.#store.subarray(0, this.length);
  }
}

/** The library's own coder, as a handle. It is the fastest, and does not survive its guest. */
class LiveEngine {
  #handle;

  /**
   * @param {Settings} settings
   * @param {string} name
   */
  constructor(settings, name) {
    this.#handle = open(`${name} stream`, settings);
  }

  /** @type {Engine["step"]} */
  step(input, flush) {
    return step(this.#handle, input, ROOM_BYTES, flush);
  }

  close() {
    close(this.#handle);
  }
}

/** Gathers input until there is a batch, or a flush. */
class BatchCompressor {
  /** The input that the next batch may refer to, and then that batch. */
  #input = new Bytes();
  #historyLength = 0;
  /** @type {Uint8Array | undefined} */
  #state;
  #settings;

  /** @param {Settings} settings */
  constructor(settings) {
    this.#settings = settings;
  }

  /** @type {Engine["step"]} */
  step(input, flush) {
    this.#input.add(input);
    const [start, isLast] = [this.#historyLength, flush === "finish"];
    const length = this.#input.length - start;
    if (flush === "none" && length < BATCH_BYTES) return [EMPTY, input.length, false];
    let output = EMPTY;
    if (length > 0 || isLast || !this.#state) {
      const { all } = this.#input;
      const [history, batch] = [all.subarray(0, start), all.subarray(start)];
      [output, this.#state] = compressBatch(this.#settings, this.#state, history, batch, isLast);
    }
    const isBrotli = this.#settings.format === "brotli";
    this.#input.keepLast(isBrotli ? Math.max(length, WINDOW_BYTES) : flush === "full" ? 0 : WINDOW_BYTES);
    this.#historyLength = this.#input.length;
    return [output, input.length, isLast];
  }
}

class Inflater {
  #state;

  /** @param {Settings} settings */
  constructor(settings) {
    this.#state = newInflater(settings);
  }

  /** @type {Engine["step"]} */
  step(input) {
    const [answer, state] = inflate(this.#state, input, ROOM_BYTES);
    this.#state = state;
    return answer;
  }
}

let lastCacheId = 0;

/** A live decoder that Rust may lack at any step, which then answers `null`. */
class CachedDecoder {
  #id = ++lastCacheId;

  /** @param {Settings} settings */
  constructor(settings) {
    openCached(this.#id, settings);
  }

  /** @type {Engine["step"]} */
  step(input) {
    return stepCached(this.#id, input, ROOM_BYTES);
  }

  close() {
    closeCached(this.#id);
  }
}

/** Brotli has no point at which a decoder could start. So the input is kept, and a new decoder reads it again. */
class ReplayingDecoder {
  /** @type {Bytes | undefined} Given up when it grows too long, and then the decoder is a handle. */
  #input = new Bytes();
  #written = 0;
  /** @type {Engine} */
  #decoder;
  #settings;
  #name;

  /**
   * @param {Settings} settings
   * @param {string} name
   */
  constructor(settings, name) {
    this.#decoder = new CachedDecoder(settings);
    this.#settings = settings;
    this.#name = name;
  }

  /**
   * Puts a new decoder in place. It may give output that the old one still held.
   * @type {(decoder: Engine, input: Uint8Array) => Step}
   */
  #replay(decoder, input) {
    this.close();
    this.#decoder = decoder;
    const fresh = new Bytes();
    for (let at = 0, written = 0; ;) {
      const [output, read, hasEnded] = decoder.step(input.subarray(at, at + ROOM_BYTES), "none");
      fresh.add(output.subarray(Math.max(0, this.#written - written)));
      at += read;
      written += output.length;
      if (hasEnded || (at === input.length && output.length < ROOM_BYTES)) return [fresh.all, 0, hasEnded];
    }
  }

  /** @type {Engine["step"]} */
  step(input, flush) {
    const kept = this.#input;
    if (!kept) return this.#decoder.step(input, flush);
    if (kept.length + input.length > MOST_REPLAYED_BYTES) {
      this.#input = undefined;
      return this.#replay(new LiveEngine(this.#settings, this.#name), kept.all);
    }
    const answer = this.#decoder.step(input, flush) ?? this.#replay(new CachedDecoder(this.#settings), kept.all);
    kept.add(input.subarray(0, answer[1]));
    this.#written += answer[0].length;
    return answer;
  }

  close() {
    this.#decoder.close?.();
  }
}

/** @type {(settings: Settings, name: string) => Engine} */
const bufferEngine = (settings, name) => new LiveEngine(settings, name);

/** @type {typeof bufferEngine} */
function streamEngine(settings, name) {
  if (settings.compresses) return new BatchCompressor(settings);
  return settings.format === "brotli" ? new ReplayingDecoder(settings, name) : new Inflater(settings);
}

module.exports = { ROOM_BYTES, bufferEngine, streamEngine };
