// `readline`'s `Interface`. A cell has no terminal, so it reads whole lines and edits none.

const EventEmitter = require("../../node/events.js");
const { StringDecoder } = require("../../node/string_decoder.js");
const { checkSignal, codedError, invalidType } = require("../errors.js");
const { iterate, listen } = require("./listening.js");

const LINE_END = /\r\n|[\n\r]/;
/** An iterator pauses the input when this many lines are unread. */
const MOST_UNREAD = 1024;

class Interface extends EventEmitter {
  terminal = false;
  line = "";
  cursor = 0;
  /** @type {string[]} */
  history = [];
  closed = false;
  paused = false;
  #prompt;
  #decoder = new StringDecoder();
  #unfinished = "";
  #followsReturn = false;
  /** @type {{ answer: (line: string) => void, query: string, stop?: () => void } | undefined} */
  #question;
  /** @type {AsyncIterableIterator<string> | undefined} */
  #iterator;

  /** @param {any} input @param {any} [output] */
  constructor(input, output) {
    super();
    const options = input?.input ? input : { input, output };
    if (typeof options.input?.on !== "function") throw invalidType("input", "a readable stream", options.input);
    checkSignal(options.signal);
    this.input = options.input;
    this.output = options.output;
    this.#prompt = options.prompt ?? "> ";
    const stops = [
      listen(this.input, "data", (data) => this.#read(data)),
      listen(this.input, "end", () => this.#end()),
      listen(this.input, "error", (error) => this.emit("error", error)),
    ];
    if (options.signal) stops.push(EventEmitter.addAbortListener(options.signal, () => this.close())[Symbol.dispose]);
    this.once("close", () => stops.forEach((stop) => stop()));
    this.input.resume();
  }

  /** @param {string | Uint8Array} data */
  #read(data) {
    let text = this.#decoder.write(data);
    if (text === "") return;
    const endsWithReturn = text.endsWith("\r");
    if (this.#followsReturn && text[0] === "\n") text = text.slice(1);
    this.#followsReturn = endsWithReturn;
    const lines = text.split(text.includes("\r") ? LINE_END : "\n");
    lines[0] = this.#unfinished + lines[0];
    this.#unfinished = lines.pop();
    for (const line of lines) {
      if (this.#question) this.#dropQuestion()?.answer(line);
      else this.emit("line", line);
    }
  }

  #end() {
    const last = this.#unfinished + this.#decoder.end();
    if (last) this.emit("line", last);
    this.close();
  }

  #dropQuestion() {
    const question = this.#question;
    this.#question = undefined;
    question?.stop?.();
    return question;
  }

  /** @param {string} query @param {any} options @param {(line: string) => void} [callback] */
  question(query, options, callback = options) {
    if (this.closed) throw codedError(Error, "ERR_USE_AFTER_CLOSE", "readline was closed");
    const signal = options?.signal;
    checkSignal(signal);
    if (signal?.aborted || typeof callback !== "function") return;
    this.#question ??= { answer: callback, query, stop: signal && listen(signal, "abort", () => this.#dropQuestion()) };
    this.prompt();
  }

  getPrompt() {
    return this.#question?.query ?? this.#prompt;
  }

  /** @param {string} prompt */
  setPrompt(prompt) {
    this.#prompt = prompt;
  }

  prompt() {
    this.resume();
    this.output?.write(this.getPrompt());
  }

  getCursorPos() {
    return { rows: 0, cols: this.getPrompt().length };
  }

  /** Takes the data as if the input had given it. @param {string | Uint8Array} [data] */
  write(data) {
    this.resume();
    this.#read(data ?? "");
  }

  pause() {
    if (this.paused) return this;
    this.paused = true;
    this.input.pause();
    this.emit("pause");
    return this;
  }

  resume() {
    if (!this.paused) return this;
    this.paused = false;
    this.input.resume();
    this.emit("resume");
    return this;
  }

  close() {
    if (this.closed) return;
    this.pause();
    this.closed = true;
    this.emit("close");
  }

  [Symbol.dispose]() {
    this.close();
  }

  [Symbol.asyncIterator]() {
    this.#iterator ??= iterate(this, "line", { close: ["close"], highWaterMark: MOST_UNREAD }, (args) => args[0]);
    // Nothing more can come, so a loop must not wait for it.
    if (this.closed) this.#iterator.return?.();
    return this.#iterator;
  }
}

/** @type {(count: number, forwards: string, backwards: string) => string} */
const move = (count, forwards, backwards) =>
  count ? `\x1b[${Math.abs(count)}${count > 0 ? forwards : backwards}` : "";

/** @type {Record<string, (...args: number[]) => string>} What moves a terminal's cursor, or clears its screen. */
const sequences = {
  clearLine: (direction) => `\x1b[${direction < 0 ? 1 : direction > 0 ? 0 : 2}K`,
  clearScreenDown: () => "\x1b[0J",
  cursorTo: (x, y) => (typeof y === "number" ? `\x1b[${y + 1};${x + 1}H` : `\x1b[${x + 1}G`),
  moveCursor: (right, down) => move(right, "C", "D") + move(down, "B", "A"),
};

module.exports = { Interface, sequences };
