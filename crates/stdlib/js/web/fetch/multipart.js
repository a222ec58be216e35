// `FormData` as `multipart/form-data`, and back.

const { File, bytesOf } = require("../blob.js");
const { TextDecoder, decodeUtf8, encodeUtf8 } = require("../encoding.js");
const { FormData } = require("../form-data.js");
const { joinBytes } = require("../interface.js");

/** @param {string} text */
const withCrlf = (text) => text.replace(/\r\n?|\n/g, "\r\n");
/** @param {string} name */
const quoted = (name) => `"${name.replace(/["\r\n]/g, encodeURIComponent)}"`;

/** @param {any} form */
function formatMultipart(form) {
  const boundary = `----formdata-${[0, 1].map(() => Math.random().toString(36).slice(2)).join("")}`;
  const chunks = [...form].flatMap(([name, value]) => {
    const start = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(withCrlf(name))}`;
    if (typeof value === "string") return [encodeUtf8(`${start}\r\n\r\n${withCrlf(value)}\r\n`)];
    const head = `${start}; filename=${quoted(value.name)}\r\nContent-Type: ${value.type || "application/octet-stream"}`;
    return [encodeUtf8(`${head}\r\n\r\n`), bytesOf(value), encodeUtf8("\r\n")];
  });
  const bytes = joinBytes([...chunks, encodeUtf8(`--${boundary}--\r\n`)]);
  return { bytes, type: `multipart/form-data; boundary=${boundary}` };
}

/** @param {string} header @param {string} name */
function parameter(header, name) {
  const parameters = header.matchAll(/;\s*([^=;\s]+)=(?:"([^"]*)"|([^;\s]*))/g);
  const found = parameters.find(([, key]) => key.toLowerCase() === name);
  return (found?.[2] ?? found?.[3])?.replace(/%(?:22|0D|0A)/gi, decodeURIComponent);
}

/** @param {Uint8Array} bytes @param {string} contentType */
function parseMultipart(bytes, contentType) {
  const malformed = () => new TypeError("Failed to parse body as FormData.");
  const delimiter = `\r\n--${parameter(contentType, "boundary")}`;
  // One character for each byte, so that a place in the text is a place in the bytes.
  const text = new TextDecoder("x-user-defined").decode(bytes);
  const form = new FormData();
  // The first delimiter may come without its line break.
  let at = `\r\n${text}`.indexOf(delimiter);
  if (at < 0) throw malformed();
  for (at += delimiter.length - 2; !text.startsWith("--", at);) {
    const [headEnd, end] = [text.indexOf("\r\n\r\n", at), text.indexOf(delimiter, at)];
    if (headEnd < 0 || end < headEnd) throw malformed();
    const head = decodeUtf8(bytes.subarray(at, headEnd));
    const content = bytes.subarray(headEnd + 4, end);
    const disposition = /^content-disposition:.*/im.exec(head)?.[0] ?? "";
    const [name, filename] = [parameter(disposition, "name"), parameter(disposition, "filename")];
    if (name === undefined) throw malformed();
    const type = /^content-type: *(.*)/im.exec(head)?.[1] ?? "text/plain";
    form.append(name, filename === undefined ? decodeUtf8(content) : new File([content], filename, { type }));
    at = end + delimiter.length;
  }
  return form;
}

module.exports = { formatMultipart, parseMultipart };
