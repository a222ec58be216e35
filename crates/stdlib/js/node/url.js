// `node:url`.

const { op } = require("cellkeep:ops");
const { codedError, invalidType, unsupported } = require("../internal/errors.js");
const legacy = require("../internal/url/legacy.js");
const { URL, URLSearchParams } = require("../web/url.js");

const toAscii = op("url.domainToAscii");
const toUnicode = op("url.domainToUnicode");

/** @param {{ windows?: boolean }} [options] */
function checkIsPosix(options) {
  if (options?.windows) throw unsupported("The option `windows`", "work on the URL's `pathname` with path.win32");
}

/** @param {unknown} given @param {{ windows?: boolean }} [options] */
function fileURLToPath(given, options) {
  checkIsPosix(options);
  const url = typeof given === "string" ? new URL(given) : given;
  if (!(url instanceof URL)) throw invalidType("path", "of type string or an instance of URL", given);
  if (url.protocol !== "file:") throw codedError(TypeError, "ERR_INVALID_URL_SCHEME", "The URL must be of scheme file");
  if (url.hostname !== "") {
    throw codedError(TypeError, "ERR_INVALID_FILE_URL_HOST", 'File URL host must be "localhost" or empty on linux');
  }
  if (/%2f/i.test(url.pathname)) {
    throw codedError(TypeError, "ERR_INVALID_FILE_URL_PATH", "File URL path must not include encoded / characters");
  }
  return decodeURIComponent(url.pathname);
}

/** @param {string} path @param {{ windows?: boolean }} [options] */
function pathToFileURL(path, options) {
  checkIsPosix(options);
  if (typeof path !== "string") throw invalidType("path", "of type string", path);
  const absolute = path.startsWith("/") ? path : `${require("./process.js").cwd()}/${path}`;
  const escaped = encodeURI(absolute.toWellFormed().replace(/\/+/g, "/"));
  const url = new URL(`file://${escaped.replace(/[?#~]/g, legacy.escapeAscii)}`);
  if (!path.endsWith("/")) url.pathname = url.pathname.replace(/(?<=.)\/$/, "");
  return url;
}

/** @param {any} url @param {Record<string, unknown>} [options] */
function format(url, { auth = true, fragment = true, search = true, unicode = false } = {}) {
  if (!(url instanceof URL)) return legacy.format(url);
  const copy = new URL(url);
  if (!auth) copy.username = copy.password = "";
  if (!fragment) copy.hash = "";
  if (!search) copy.search = "";
  if (!unicode || !copy.hostname) return copy.href;
  const at = copy.href.indexOf(copy.username || copy.password ? "@" : "//");
  return copy.href.slice(0, at) + copy.href.slice(at).replace(copy.hostname, toUnicode);
}

/** @param {InstanceType<typeof URL>} url */
function urlToHttpOptions(url) {
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = url;
  return Object.assign(
    Object.create(null),
    { protocol, hostname: legacy.withoutBrackets(hostname), hash, search, pathname, path: pathname + search, href },
    port && { port: Number(port) },
    (username || password) && { auth: `${decodeURIComponent(username)}:${decodeURIComponent(password)}` },
  );
}

module.exports = {
  URL,
  URLSearchParams,
  Url: legacy.Url,
  domainToASCII: (/** @type {unknown} */ domain) => toAscii(`${domain}`),
  domainToUnicode: (/** @type {unknown} */ domain) => toUnicode(toAscii(`${domain}`)),
  fileURLToPath,
  format,
  parse: legacy.parse,
  pathToFileURL,
  resolve: legacy.resolve,
  resolveObject: legacy.resolveObject,
  urlToHttpOptions,
};
