// The messages between a cell and a Node child, which are lines of JSON on one socket.

const { queueMicrotask } = require("cellkeep:tasks");
const { codedError, invalidType, unsupported } = require("../errors.js");
const { ReadStream, WriteStream } = /** @type {any} */ (require("./streams.js"));

/**
 * Emits each message in a microtask of its own. As in Node, those that come before any listener wait for one.
 * @type {(child: any, input: any) => void}
 */
function relay(child, input) {
  /** @type {unknown[]} */
  const waiting = [];
  let next = 0;
  function deliver() {
    if (next === waiting.length) return void (next = waiting.length = 0);
    if (child.listenerCount("message") === 0) return;
    queueMicrotask(deliver);
    child.emit("message", waiting[next++], undefined);
  }
  child.on("newListener", (/** @type {unknown} */ event) => event === "message" && queueMicrotask(deliver));
  let unfinished = "";
  input.on("data", (/** @type {string} */ text) => {
    const lines = text.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      const message = JSON.parse(line);
      // Node talks to itself on the same channel.
      if (typeof message?.cmd !== "string" || !message.cmd.startsWith("NODE_")) waiting.push(message);
    }
    deliver();
  });
}

/**
 * Gives a `ChildProcess` its `send` and `disconnect`, and their events.
 * @type {(child: any, fd: number, onClose: () => void) => void}
 */
function connect(child, fd, onClose) {
  const input = new ReadStream(undefined, { fd, encoding: "utf8" });
  const output = new WriteStream(undefined, { fd, autoClose: false });
  // A broken channel just closes, and each `send` hears of its own failure.
  for (const stream of [input, output]) stream.on("error", () => {});
  input.on("close", () => {
    child.connected = false;
    child.emit("disconnect");
    onClose();
  });
  relay(child, input);
  child.connected = true;

  /** @type {(message: unknown, ...rest: any[]) => boolean} */
  child.send = (message, ...rest) => {
    const callback = typeof rest.at(-1) === "function" ? rest.pop() : undefined;
    if (rest[0]) throw unsupported("Sending a socket or a server", "let the child open its own");
    if (message === undefined)
      throw codedError(TypeError, "ERR_MISSING_ARGS", 'The "message" argument must be specified');
    if (!["string", "object", "number", "boolean"].includes(typeof message))
      throw invalidType("message", "one of type string, object, number, or boolean", message);
    /** @param {unknown} error */
    const done = (error) => (callback ? callback(error ?? null) : error && child.emit("error", error));
    if (child.connected) return output.write(`${JSON.stringify(message)}\n`, done);
    queueMicrotask(() => done(codedError(Error, "ERR_IPC_CHANNEL_CLOSED", "Channel closed")));
    return false;
  };

  child.disconnect = () => {
    if (!child.connected)
      return void child.emit("error", codedError(Error, "ERR_IPC_DISCONNECTED", "IPC channel is already disconnected"));
    child.connected = false;
    output.end(() => input.destroy());
  };
}

module.exports = { connect };
