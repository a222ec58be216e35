// `display`, which adds an image to the running cell's report.

const { currentCell, print } = require("cellkeep:native");
const { op } = require("cellkeep:ops");
const { cwd } = require("../system/caller.js");

const MOST_IMAGES = 20;
const MOST_BYTES = 32 << 20;

const show = op("host.display");
let shown = { cell: 0, count: 0, bytes: 0 };

/** @param {string | ArrayBuffer | ArrayBufferView} image A file's path, or its bytes. */
function display(image) {
  const isPath = typeof image === "string";
  if (!isPath && !ArrayBuffer.isView(image) && !(image instanceof ArrayBuffer)) {
    throw new TypeError("display takes an image's bytes or the path of its file; print other values with console.log");
  }
  if (shown.cell !== currentCell()) shown = { cell: currentCell(), count: 0, bytes: 0 };
  if (shown.count === MOST_IMAGES) throw new RangeError(`a cell can display ${MOST_IMAGES} images`);
  const source = isPath ? [undefined, image] : [image, undefined];
  const { mimeType, size } = show(...source, cwd(), MOST_BYTES - shown.bytes);
  shown.count += 1;
  shown.bytes += size;
  print(1, `[${mimeType}, ${size} bytes]`, true);
}

module.exports = { display };
