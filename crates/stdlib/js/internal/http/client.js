// What `node:http` and `node:https` share. They have the client alone, since a pad listens on nothing.

const EventEmitter = require("../../node/events.js");
const { callable } = require("../basics/callable.js");
const { standIn } = require("../modules/builtins.js");

/** Packages load these modules far more often than they send a request. */
const requests = () => require("./request.js");

/**
 * @param {"http" | "https"} name
 * @param {number} defaultPort
 * @param {any} [Parent]
 */
function clientFor(name, defaultPort, Parent = EventEmitter) {
  const protocol = `${name}:`;
  /** It only carries options, since connections are pooled in Rust. */
  const Agent = callable(
    class Agent extends Parent {
      destroy() {}
    },
    (agent, options = {}) => {
      EventEmitter.call(agent);
      const { keepAlive = false, maxSockets = Infinity } = options;
      Object.assign(agent, { defaultPort, protocol, options: { ...options }, keepAlive, maxSockets });
    },
  );
  /** @type {(input?: unknown, options?: unknown, callback?: unknown) => any} */
  const request = (input, options, callback) => new (requests().ClientRequest)(input, options, callback, name);
  return {
    Agent,
    Server: standIn(name, "Server"),
    createServer: standIn(name, "createServer"),
    /** @param {any[]} args */
    get: (...args) => request(...args).end(),
    globalAgent: new Agent({ keepAlive: true }),
    request,
  };
}

module.exports = { clientFor, requests };
