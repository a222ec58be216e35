// `url.parse`, `url.format` and `url.resolve`, which are older and more lenient than `URL`.

const { op } = require("cellkeep:ops");
const { URL } = require("../../web/url.js");
const { codedError, invalidType } = require("../errors.js");

const toAscii = op("url.domainToAscii");

/** The schemes that always have a host and a path. */
const HIERARCHICAL = /^(?:https?|ftp|gopher|file|wss?):$/;
const FIELDS = "protocol slashes auth host port hostname hash search query pathname path href".split(" ");

/** @param {string} character */
const escapeAscii = (character) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
/** @param {string} hostname */
const withoutBrackets = (hostname) => hostname.replace(/^\[(.*)\]$/, "$1");
const querystring = () => require("../../node/querystring.js");

class Url {
  constructor() {
    Object.assign(this, Object.fromEntries(FIELDS.map((field) => [field, null])));
  }

  format() {
    return format(this);
  }

  /** @param {string} relative */
  resolve(relative) {
    return resolve(format(this), relative);
  }

  /** @param {unknown} relative */
  resolveObject(relative) {
    return resolveObject(this, relative);
  }

  /** @param {[unknown, boolean?, boolean?]} args */
  parse(...args) {
    return Object.assign(this, parse(...args));
  }
}

/**
 * Fills in the credentials, host and port, and returns the text after them.
 * @param {any} url
 * @param {string} text
 * @param {string} input
 */
function takeAuthority(url, text, input) {
  const [authority, auth, host] = /** @type {string[]} */ (/^(?:([^/?#]*)@)?([^/?#\s"%';<>\\^`{|}]*)/.exec(text));
  const [, name, port] = /** @type {string[]} */ (/^(.*?)(?::(\d*))?$/.exec(host.toLowerCase()));
  const hostname = /[^ -~]/.test(name) ? toAscii(name) : name;
  if (name && !hostname) throw codedError(TypeError, "ERR_INVALID_URL", "Invalid URL", { input });
  url.auth = auth === undefined ? null : decodeURIComponent(auth);
  url.host = port ? `${hostname}:${port}` : hostname;
  url.port = port || null;
  url.hostname = withoutBrackets(hostname);
  return text.slice(authority.length);
}

/** @param {any} input */
function parse(input, parsesQuery = false, slashesDenoteHost = false) {
  if (input instanceof Url) return input;
  if (typeof input !== "string") throw invalidType("url", "of type string", input);
  /** @type {any} */
  const url = new Url();
  let rest = input.trim().replace(/^[^?#]*/, (start) => start.replaceAll("\\", "/"));
  url.protocol = /^[a-z\d.+-]+:/i.exec(rest)?.[0].toLowerCase() ?? null;
  rest = rest.slice(url.protocol?.length);
  const isPlainPath = !url.protocol && !slashesDenoteHost && /^\/[^\s#@]*$/.test(rest);
  if (!isPlainPath && url.protocol !== "javascript:") {
    if (rest.startsWith("//") && (url.protocol || slashesDenoteHost || /^\/\/[^@/]+@[^@/]/.test(rest))) {
      url.slashes = true;
      rest = rest.slice(2);
    }
    if (url.slashes || (url.protocol && !HIERARCHICAL.test(url.protocol))) rest = takeAuthority(url, rest, input);
    rest = rest.replace(/[\t\n\r "'<>\\^`{|}]/g, escapeAscii);
  }
  const [, pathname, search = null, hash = null] = /** @type {string[]} */ (/^([^?#]*)(\?[^#]*)?(#.*)?$/s.exec(rest));
  const query = search?.slice(1) ?? null;
  Object.assign(url, { hash, search, query: parsesQuery ? querystring().parse(query ?? "") : query });
  url.pathname = pathname || (url.hostname && HIERARCHICAL.test(url.protocol) ? "/" : null);
  url.path = (url.pathname ?? "") + (search ?? "") || null;
  url.href = format(url);
  return url;
}

/** @type {(prefix: string, text: string) => string} */
const startingWith = (prefix, text) => (!text || text.startsWith(prefix) ? text : prefix + text);

/** @param {any} given @returns {string} */
function format(given) {
  const url = typeof given === "string" ? parse(given) : given;
  if (Object(url) !== url) throw invalidType("urlObject", "one of type object or string", url);
  const protocol = url.protocol ? url.protocol.replace(/:?$/, ":") : "";
  const hostname = url.hostname?.includes(":") ? `[${withoutBrackets(url.hostname)}]` : url.hostname;
  let host = url.host || (hostname ? hostname + (url.port ? `:${url.port}` : "") : "");
  if (host && url.auth) host = `${encodeURIComponent(url.auth).replaceAll("%3A", ":")}@${host}`;
  let pathname = (url.pathname ?? "").replace(/[?#]/g, escapeAscii);
  const hasSlashes = url.slashes || (host && HIERARCHICAL.test(protocol));
  if (hasSlashes) pathname = startingWith("/", pathname);
  const query = !url.search && Object(url.query) === url.query ? querystring().stringify(url.query) : "";
  const search = startingWith("?", url.search || query).replaceAll("#", "%23");
  const slashes = hasSlashes || protocol === "file:" ? "//" : "";
  return protocol + slashes + host + pathname + search + startingWith("#", url.hash ?? "");
}

/** @param {string} from @param {string} to */
function resolve(from, to) {
  // `URL` needs an absolute base, so a relative one borrows a scheme.
  const scheme = "relative:";
  const url = new URL(to, new URL(from, `${scheme}///`));
  if (url.protocol !== scheme) return url.href;
  if (url.host) return url.href.slice(scheme.length);
  const isRooted = from.startsWith("/") || to.startsWith("/");
  return url.pathname.slice(isRooted ? 0 : 1) + url.search + url.hash;
}

/** @type {(from: unknown, to: unknown) => unknown} */
const resolveObject = (from, to) => (from ? parse(resolve(format(from), format(to)), false, true) : to);

module.exports = { Url, escapeAscii, format, parse, resolve, resolveObject, withoutBrackets };
