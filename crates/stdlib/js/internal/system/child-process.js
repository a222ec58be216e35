// `ChildProcess`, and `execFile` on top of it.

const { queueMicrotask } = require("cellkeep:tasks");
const { setTimeout, clearTimeout } = require("cellkeep:timers").globals;
const EventEmitter = require("../../node/events.js");
const { Readable, Writable } = /** @type {any} */ (require("../../node/stream.js"));
const { abortError, checkSignal, codedError } = require("../errors.js");
const { buffers } = require("./arguments.js");
const { spawnError, toLaunch } = require("./child-options.js");
const { signalChild, start, toTimeout, untilExit } = require("./children.js");
const { signalNumber } = require("./constants.js");
const { descriptorOf } = require("./files.js");
const { ReadStream, WriteStream } = require("./streams.js");
const { asWork, runBeside } = require("./waiting.js");

/** @typedef {Record<string, any>} Options */

/** Like `kill`, but for the child's whole process group, as befits a limit that it has broken. */
const KILL_GROUP = Symbol("killGroup");

const childOutputs = new WeakSet();

/** The streams of a child that could not start. @param {number} index */
const deadStream = (index) =>
  index === 0
    ? new Writable({ write: (/** @type {any[]} */ ...args) => args[2]() })
    : Readable.from([], { objectMode: false });

class ChildProcess extends EventEmitter {
  /** @type {number | undefined} */
  #handle;
  /** The exit, the outputs and the channel that must end before `close`. */
  #unfinished = 1;
  /** @type {number | undefined} */
  pid;
  connected = false;
  killed = false;
  /** @type {number | null} */
  exitCode = null;
  /** @type {string | null} */
  signalCode = null;
  /** @type {any[]} */
  stdio = [];

  get stdin() {
    return this.stdio[0];
  }
  get stdout() {
    return this.stdio[1];
  }
  get stderr() {
    return this.stdio[2];
  }

  /** @type {(file: unknown, args: string[], options: Options) => ChildProcess} */
  static spawn(file, args, options) {
    checkSignal(options.signal);
    const timeout = toTimeout(options.timeout);
    const child = new ChildProcess();
    const launch = toLaunch(file, args, options);
    // Some of another child's output may be in its stream already, so the pipe itself cannot be handed on.
    const source = childOutputs.has(options.stdio?.[0]) ? options.stdio[0] : undefined;
    if (source) launch.stdio[0] = "pipe";
    Object.assign(child, { spawnfile: launch.file, spawnargs: [launch.argv0 ?? launch.file, ...launch.args] });
    try {
      child.#attach(start(launch));
      child.#limit(timeout, options);
    } catch (/** @type {any} */ error) {
      if (error.syscall !== "spawn") throw error;
      child.stdio = launch.stdio.map((stream, index) => (stream === "pipe" ? deadStream(index) : null));
      if (launch.hasChannel) Object.assign(child, { send: () => false, disconnect() {} });
      runBeside(asWork(() => spawnError(error.code, "spawn", launch))(), (_, failure) => child.#end(failure));
    }
    for (const output of child.stdio.slice(1).filter(Boolean)) {
      child.#unfinished++;
      childOutputs.add(output);
      output.once("close", () => child.#finishOne()).read(0);
    }
    if (source) child.#feedFrom(source);
    return child;
  }

  /** @param {any} source */
  #feedFrom(source) {
    const [input] = this.stdio.splice(0, 1, null);
    const release = () => (input.destroy(), source.destroy());
    source.pipe(input.on("error", release));
    this.once("close", release);
  }

  /** @param {ReturnType<typeof start>} started */
  #attach({ handle, pid, pipes, channel }) {
    this.#handle = handle;
    this.pid = pid;
    this.stdio = pipes.map(
      (pipe, index) => pipe && new (index === 0 ? WriteStream : ReadStream)(undefined, { fd: descriptorOf(pipe) }),
    );
    for (const stream of this.stdio) {
      // The child's own `error` tells of a loss. Its streams just close.
      stream?.on("error", (/** @type {any} */ error) => {
        if (error.code !== "ERR_HANDLE_LOST" && stream.listenerCount("error") === 1) throw error;
      });
    }
    if (channel) {
      this.#unfinished++;
      require("./channel.js").connect(this, descriptorOf(channel), () => this.#finishOne());
    }
    queueMicrotask(() => this.emit("spawn"));
    runBeside(untilExit(handle), (error, exit) => this.#end(error, exit));
  }

  /** @type {(timeout: number, options: Options) => void} */
  #limit(timeout, { killSignal, signal }) {
    const timer = timeout > 0 ? setTimeout(() => this[KILL_GROUP](killSignal), timeout) : undefined;
    const abort = () => this[KILL_GROUP](killSignal) && this.emit("error", abortError(signal));
    if (signal?.aborted) queueMicrotask(abort);
    signal?.addEventListener("abort", abort);
    this.once("exit", () => (clearTimeout(timer), signal?.removeEventListener("abort", abort)));
  }

  /** @type {(error: any, exit?: import("./children.js").Exit) => void} */
  #end(error, exit) {
    this.#handle = undefined;
    this.exitCode = exit ? exit.exitCode : (error.errno ?? -1);
    this.signalCode = exit?.signal ?? null;
    this.stdin?.destroy();
    queueMicrotask(() => {
      // Output that nobody reads would never end.
      for (const output of this.stdio.slice(1)) if (output?.readableFlowing === null) output.resume();
      this.#finishOne();
    });
    if (exit) this.emit("exit", this.exitCode, this.signalCode);
    else this.emit("error", error);
  }

  #finishOne() {
    if (--this.#unfinished === 0) this.emit("close", this.exitCode, this.signalCode);
  }

  /** @type {(signal: unknown, toGroup: boolean) => boolean} */
  #send(signal, toGroup) {
    const number = signalNumber(signal);
    const isSent = this.#handle !== undefined && signalChild(this.#handle, number, toGroup);
    this.killed ||= isSent;
    return isSent;
  }

  /** @param {unknown} [signal] */
  kill(signal) {
    return this.#send(signal, false);
  }
  /** @param {unknown} [signal] */
  [KILL_GROUP](signal) {
    return this.#send(signal, true);
  }
  [Symbol.dispose]() {
    if (!this.killed) this.kill();
  }

  // No cell waits for a child unless it asks to, and a pad that slept would end it. So these have nothing to change.
  ref() {}
  unref() {}
}

/** @type {(file: unknown, args: string[], options: Options, callback?: Function) => ChildProcess} */
function execFile(file, args, options, callback) {
  const { encoding = "utf8", killSignal, maxBuffer = 1024 * 1024 } = options;
  const timeout = toTimeout(options.timeout);
  const child = ChildProcess.spawn(file, args, { ...options, stdio: "pipe", timeout: 0 });
  const cmd = [file, ...args].join(" ");
  /** @type {Error | undefined} */
  let failure;

  function stop() {
    child.stdout.destroy();
    child.stderr.destroy();
    child[KILL_GROUP](killSignal);
  }

  const outputs = /** @type {const} */ (["stdout", "stderr"]).map((name) => {
    /** @type {Uint8Array[]} */
    const chunks = [];
    let room = maxBuffer;
    child[name].on("data", (/** @type {any} */ data) => {
      // A listener of the caller's may have set an encoding.
      const chunk = typeof data === "string" ? buffers().from(data, child[name].readableEncoding) : data;
      chunks.push(chunk.subarray(0, Math.max(0, room)));
      if ((room -= chunk.length) >= 0) return;
      failure ??= codedError(RangeError, "ERR_CHILD_PROCESS_STDIO_MAXBUFFER", `${name} maxBuffer length exceeded`);
      stop();
    });
    if (buffers().isEncoding(encoding)) child[name].setEncoding(encoding);
    return chunks;
  });
  const timer = timeout > 0 ? setTimeout(stop, timeout) : undefined;

  child.on("error", (/** @type {Error} */ error) => ((failure ??= error), stop()));
  child.on("close", (/** @type {number | null} */ code, /** @type {string | null} */ signal) => {
    clearTimeout(timer);
    const [stdout, stderr] = outputs
      .map((chunks) => buffers().concat(chunks))
      .map((bytes) => (buffers().isEncoding(encoding) ? bytes.toString(encoding) : bytes));
    if (code !== 0)
      failure ??= Object.assign(new Error(`Command failed: ${cmd}\n${stderr}`), { code, killed: child.killed, signal });
    callback?.(failure ? Object.assign(failure, { cmd }) : null, stdout, stderr);
  });
  return child;
}

module.exports = { ChildProcess, execFile };
