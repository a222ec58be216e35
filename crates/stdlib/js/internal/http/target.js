// Where the arguments of `http.request` lead, and the checks of what it sends.

const { TOKEN } = require("../../web/fetch/headers.js");
const { URL } = require("../../web/url.js");
const { urlToHttpOptions } = require("../../node/url.js");
const { codedError, unsupported } = require("../errors.js");
const { loadBuiltIn } = require("../modules/builtins.js");

/** @typedef {Record<string, any>} Options */

const USE_VARIABLES =
  "requests obey `https_proxy`, `http_proxy` and `NODE_EXTRA_CA_CERTS` by themselves, so turn off a package's own " +
  "proxy (`proxy: false` in axios), or run `curl` through `sh`";
/** To ignore one of these would reach another server, or trust one, behind the caller's back. */
const SOCKET_OPTIONS = "addRequest ca cert checkServerIdentity createConnection key localAddress lookup pfx socketPath";

/** @type {(text: unknown, label: string) => void} */
function checkToken(text, label) {
  if (typeof text !== "string" || !TOKEN.test(text))
    throw codedError(TypeError, "ERR_INVALID_HTTP_TOKEN", `${label} must be a valid HTTP token ["${text}"]`);
}

/** @type {(name: unknown, label?: string) => void} */
const validateHeaderName = (name, label = "Header name") => checkToken(name, label);

/** @type {(name: string, value: unknown) => void} */
function validateHeaderValue(name, value) {
  if (value === undefined)
    throw codedError(TypeError, "ERR_HTTP_INVALID_HEADER_VALUE", `Invalid value "undefined" for header "${name}"`);
  if (/[^\t -~\x80-\xff]/.test(`${value}`))
    throw codedError(TypeError, "ERR_INVALID_CHAR", `Invalid character in header content ["${name}"]`);
}

/** @param {Options} options */
function refuseSocketOptions(options) {
  const { agent } = options;
  // Some packages spell out Node's own check of the server's name, which is made anyway.
  const isOwn = (/** @type {unknown} */ value) => value && value !== loadBuiltIn("tls", false).checkServerIdentity;
  const name = SOCKET_OPTIONS.split(" ").find((name) =>
    [options, agent, agent?.options].some((place) => isOwn(place?.[name])),
  );
  if (name) throw unsupported(`\`${name}\` in a request or its agent`, USE_VARIABLES);
}

/**
 * @param {"http" | "https"} moduleName
 * @param {any[]} args A URL, options, or both.
 */
function targetOf(moduleName, args) {
  const protocol = `${moduleName}:`;
  const isUrl = typeof args[0] === "string" || args[0] instanceof URL;
  /** @type {Options} */
  const options = isUrl ? { ...urlToHttpOptions(new URL(args[0])), ...args[1] } : { ...args[0] };
  options.agent ??= loadBuiltIn(moduleName, false).globalAgent;
  refuseSocketOptions(options);
  if (options.protocol && options.protocol !== protocol) {
    const message = `Protocol "${options.protocol}" not supported. Expected "${protocol}"`;
    throw codedError(TypeError, "ERR_INVALID_PROTOCOL", message);
  }
  const [host, path] = [options.hostname || options.host || "localhost", options.path || "/"];
  if (/[^!-\xff]/.test(path))
    throw codedError(TypeError, "ERR_UNESCAPED_CHARACTERS", "Request path contains unescaped characters");
  if (!path.startsWith("/")) throw unsupported("A request path that does not start with `/`", USE_VARIABLES);
  if (/[/?#@\\]/.test(host)) throw codedError(TypeError, "ERR_INVALID_URL", "Invalid URL", { input: host });
  const method = options.method || "GET";
  checkToken(method, "Method");
  const origin = new URL(
    `${protocol}//${host.includes(":") && host[0] !== "[" ? `[${host}]` : host}:${options.port || options.defaultPort || ""}`,
  ).origin;
  return { options, method: method.toUpperCase(), host, path, url: origin + path.replaceAll("#", "%23") };
}

module.exports = { targetOf, validateHeaderName, validateHeaderValue };
