// Node's built-in modules: those that we have, and stand-ins for the rest.
//
// Packages often load a module that they need only on some paths, so a stand-in fails when it is used.

const { op } = require("cellkeep:ops");
const { codedError, unsupported } = require("../errors.js");

/** @type {Set<string>} */
const present = new Set(op("modules.builtIns")());

const RUN_NODE = "run a script with Node, through `sh`";
const USE_FETCH = "use `fetch` for requests, and start a server as a job";
const SERVE_AS_JOB = "a pad cannot listen, so start a server as a job, with `jobs.start`";
const USE_PROGRAM = "use `fetch`, or run a program through `sh`";

/** @type {Record<string, string | undefined>} What to use in place of each module that we lack, or lack a part of. */
const INSTEAD = {
  cluster: "start other processes with `sh` or node:child_process",
  dgram: USE_PROGRAM,
  dns: "run `getent hosts` through `sh`",
  "dns/promises": "run `getent hosts` through `sh`",
  domain: "use `try` and `catch`",
  http: SERVE_AS_JOB,
  http2: USE_FETCH,
  https: SERVE_AS_JOB,
  inspector: RUN_NODE,
  "inspector/promises": RUN_NODE,
  net: USE_PROGRAM,
  punycode: "use `domainToASCII` from node:url, or npm:punycode",
  repl: "use `cellkeep repl`",
  sqlite: "run `sqlite3` through `sh`",
  sys: "use node:util",
  test: "run `node --test` through `sh`",
  "test/reporters": "run `node --test` through `sh`",
  tls: USE_PROGRAM,
  trace_events: RUN_NODE,
  v8: "use `structuredClone` or JSON to copy values",
  wasi: RUN_NODE,
  worker_threads: "start other processes with `sh` or node:child_process",
};
Object.setPrototypeOf(INSTEAD, null);

/** @param {string} name */
const insteadOf = (name) => INSTEAD[name] ?? RUN_NODE;

/** These are built in only with `node:`, since packages have the plain names. */
const NEED_PREFIX = new Set(["sqlite", "test", "test/reporters"]);

/** @type {(text: unknown) => number} */
const isIP = (text) => op("modules.ipVersion")(String(text));

/** @type {Record<string, object | undefined>} What is true here too, and what packages ask as they load. */
const FACTS = {
  cluster: { isPrimary: true, isMaster: true, isWorker: false, worker: undefined },
  net: {
    isIP,
    isIPv4: (/** @type {unknown} */ text) => isIP(text) === 4,
    isIPv6: (/** @type {unknown} */ text) => isIP(text) === 6,
  },
  tls: { checkServerIdentity: standIn("tls", "checkServerIdentity") },
  worker_threads: { isMainThread: true, parentPort: null, threadId: 0, workerData: null, markAsUncloneable: undefined },
};

const builtinModules = [...new Set([...present, ...Object.keys(INSTEAD)])]
  .filter((name) => !NEED_PREFIX.has(name))
  .sort();

/**
 * @param {string} specifier
 * @returns {string | undefined} The name of the module of Node's that it means, whether or not we have it.
 */
function builtInName(specifier) {
  const name = specifier.replace(/^node:/, "");
  const isKnown = present.has(name) || name in INSTEAD;
  return isKnown && (name !== specifier || !NEED_PREFIX.has(name)) ? name : undefined;
}

/** @param {string} path */
function addonError(path) {
  const instead = "use a package in plain JavaScript, or run a script with Node through `sh`";
  return codedError(Error, "ERR_DLOPEN_DISABLED", `${path} is a native addon, which cellkeep cannot load: ${instead}`);
}

/**
 * A value that can be passed around, extended and looked into, but throws when it is called or read as a primitive.
 * @param {string} name The module.
 * @param {string} [member]
 * @returns {any}
 */
function standIn(name, member) {
  const fail = () => {
    throw unsupported(member ? `${member} of node:${name}` : `node:${name}`, insteadOf(name));
  };
  return new Proxy(function () {}, {
    apply: fail,
    construct: fail,
    get(target, key, receiver) {
      if (key === Symbol.toPrimitive) return fail;
      if (typeof key === "symbol" || key === "then" || key in target) return Reflect.get(target, key, receiver);
      return standIn(name, member ? `${member}.${key}` : key);
    },
  });
}

/** @type {Map<string, object>} */
const standIns = new Map();

/**
 * @param {string} name
 * @param {boolean} isForCell A cell wants to use what it asks for, so it is told at once.
 */
function loadBuiltIn(name, isForCell) {
  if (present.has(name)) return require(`../../node/${name}.js`);
  if (isForCell) throw unsupported(`node:${name}`, insteadOf(name));
  if (!standIns.has(name)) {
    // Bundlers copy a module's own properties and keep its prototype, or leave it whole if it has `__esModule`.
    const exports = { __proto__: standIn(name), __esModule: true, ...FACTS[name] };
    standIns.set(name, Object.assign(exports, { default: exports }));
  }
  return standIns.get(name);
}

/** @param {string} name */
const isPresent = (name) => present.has(name);

module.exports = { addonError, builtInName, builtinModules, isPresent, loadBuiltIn, standIn };
