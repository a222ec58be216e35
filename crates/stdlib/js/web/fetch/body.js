// The body of a `Request` or a `Response`.

const { Blob, bytesOf } = require("../blob.js");
const { decodeUtf8, encodeUtf8 } = require("../encoding.js");
const { FormData } = require("../form-data.js");
const { isBufferSource, joinBytes, viewBytes } = require("../interface.js");
const { URLSearchParams } = require("../url.js");

/** @typedef {InstanceType<typeof import("../streams/readable.js").ReadableStream>} Stream */

const FORM_TYPE = "application/x-www-form-urlencoded";

/** Most bodies are only ever bytes, so streams are loaded when they are first needed. */
const streams = () => require("../streams/readable.js");

class Body {
  /** @type {Uint8Array | undefined} All of it, if that is known. They never change. */
  bytes;
  /** @type {Stream | undefined} */
  #stream;
  #isTaken = false;

  /** @param {Uint8Array | Stream} content */
  constructor(content) {
    if (content instanceof Uint8Array) this.bytes = content;
    else this.#stream = content;
  }

  get stream() {
    if (!this.#stream) {
      this.#stream = streams().streamOf(this.bytes ?? new Uint8Array());
      if (this.#isTaken) this.#stream.getReader().cancel();
    }
    return this.#stream;
  }

  get isUsed() {
    return this.#isTaken || (this.#stream !== undefined && streams().sourceOf(this.#stream).isDisturbed);
  }

  #needUsable() {
    if (this.isUsed || this.#stream?.locked) throw new TypeError("Body is unusable: Body has already been read");
  }

  /** Uses it up, and gives its content to the caller. @returns {Uint8Array | Stream} */
  take() {
    this.#needUsable();
    const { bytes } = this;
    this.#isTaken = true;
    this.bytes = undefined;
    if (!bytes) return this.stream;
    this.#stream?.getReader().cancel();
    return bytes;
  }

  clone() {
    this.#needUsable();
    if (this.bytes) return new Body(this.bytes);
    const [ours, theirs] = this.stream.tee();
    this.#stream = ours;
    return new Body(theirs);
  }

  /** The caller must not change them. */
  async readAll() {
    const content = this.take();
    if (content instanceof Uint8Array) return content;
    const chunks = [];
    for (let reader = content.getReader(), next; !(next = await reader.read()).done;) chunks.push(toChunk(next.value));
    return joinBytes(chunks);
  }
}

/** @param {unknown} chunk */
function toChunk(chunk) {
  if (typeof chunk === "string") return encodeUtf8(chunk);
  return viewBytes(chunk, "chunk");
}

/** @param {any} init @returns {{ bytes?: Uint8Array, stream?: Stream, type?: string }} */
function contentOf(init) {
  if (init instanceof Blob) return { bytes: bytesOf(init), type: init.type };
  if (isBufferSource(init)) return { bytes: viewBytes(init).slice() };
  if (init instanceof FormData) return require("./multipart.js").formatMultipart(init);
  if (init instanceof URLSearchParams) return { bytes: encodeUtf8(`${init}`), type: `${FORM_TYPE};charset=UTF-8` };
  if (!init[Symbol.asyncIterator]) return { bytes: encodeUtf8(`${init}`), type: "text/plain;charset=UTF-8" };
  const { ReadableStream, sourceOf } = streams();
  if (!(init instanceof ReadableStream)) return { stream: ReadableStream.from(chunksOf(init)) };
  if (init.locked || sourceOf(init).isDisturbed) throw new TypeError("The body's stream is disturbed or locked");
  return { stream: init };
}

/** @param {AsyncIterable<unknown>} iterable */
async function* chunksOf(iterable) {
  for await (const chunk of iterable) yield toChunk(chunk);
}

/** @typedef {InstanceType<typeof import("./headers.js").Headers>} Headers */

/**
 * Makes a body from what a script gave, and names its type in headers that name none.
 * @param {unknown} init
 * @param {Headers} headers
 */
function toBody(init, headers) {
  const { bytes, stream, type } = contentOf(init);
  if (type && !headers.has("content-type")) headers.set("content-type", type);
  return new Body(bytes ?? /** @type {Stream} */ (stream));
}

/** @type {(message: Message) => Body | null} */
let bodyOf;

/** What requests and responses share. */
class Message {
  #headers;
  #body;

  /** @param {Headers} headers @param {Body | null} body */
  constructor(headers, body) {
    this.#headers = headers;
    this.#body = body;
  }

  get headers() {
    return this.#headers;
  }
  get body() {
    return this.#body?.stream ?? null;
  }
  get bodyUsed() {
    return this.#body?.isUsed ?? false;
  }

  get #type() {
    return this.#headers.get("content-type") ?? "";
  }

  async #read() {
    return (await this.#body?.readAll()) ?? new Uint8Array();
  }

  /** Bytes that were joined from a stream are nobody else's, so they need no copy. */
  async #readOwn() {
    const isShared = this.#body?.bytes !== undefined;
    const bytes = await this.#read();
    return isShared ? bytes.slice() : bytes;
  }

  async arrayBuffer() {
    return (await this.#readOwn()).buffer;
  }
  async bytes() {
    return this.#readOwn();
  }
  async blob() {
    return new Blob([await this.#read()], { type: this.#type.replace(/\s*;\s*/g, ";") });
  }
  async text() {
    return decodeUtf8(await this.#read());
  }
  async json() {
    return JSON.parse(decodeUtf8(await this.#read()));
  }

  async formData() {
    const bytes = await this.#read();
    const essence = this.#type.split(";")[0].trim().toLowerCase();
    if (essence === "multipart/form-data") return require("./multipart.js").parseMultipart(bytes, this.#type);
    if (essence !== FORM_TYPE)
      throw new TypeError(`Content-Type was not one of "multipart/form-data" or "${FORM_TYPE}".`);
    const form = new FormData();
    for (const [name, value] of /** @type {any} */ (new URLSearchParams(decodeUtf8(bytes)))) form.append(name, value);
    return form;
  }

  static {
    bodyOf = (message) => message.#body;
  }
}

module.exports = { Body, Message, bodyOf, toBody, toChunk };
