// The URLs that `fetch` answers without a server.

const { bytesOf, objectUrls } = require("../blob.js");
const { encodeUtf8 } = require("../encoding.js");
const { joinBytes } = require("../interface.js");

/** @param {string} text */
function percentDecode(text) {
  const pieces = text.split(/((?:%[\da-f]{2})+)/i);
  return joinBytes(
    pieces.map((piece, at) => (at % 2 ? Uint8Array.fromHex(piece.replaceAll("%", "")) : encodeUtf8(piece))),
  );
}

/** @param {string} url */
function readData(url) {
  const [start, given, isBase64] = /^data: *([^,]*?) *(; *base64 *)?,/i.exec(url) ?? [];
  if (!start) throw new Error("failed to fetch the data URL");
  const data = url.slice(start.length);
  const type = given.replace(/^;/, "text/plain;");
  return {
    bytes: isBase64 ? Uint8Array.fromBase64(decodeURIComponent(data)) : percentDecode(data),
    type: type.includes("/") ? type : "text/plain;charset=US-ASCII",
  };
}

/** @param {string} url @returns {{ bytes: Uint8Array, type: string }} */
function readLocal(url) {
  if (url.startsWith("data:")) return readData(url);
  if (url.startsWith("file:")) throw new Error("fetch does not read file: URLs; use fs.readFile");
  if (!url.startsWith("blob:")) throw new Error("unknown scheme");
  const blob = objectUrls.get(url);
  if (!blob) throw new Error("the blob URL is unknown or revoked");
  return { bytes: bytesOf(blob), type: blob.type };
}

module.exports = { readLocal };
