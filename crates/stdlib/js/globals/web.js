// The Web's globals.

const { defineLazyGlobals } = require("cellkeep:globals");

const NAMES_BY_SCRIPT = {
  abort: "AbortController AbortSignal",
  clone: "structuredClone",
  encoding: "TextDecoder TextEncoder",
  events: "CustomEvent Event EventTarget",
  url: "URL URLSearchParams",
};

for (const [script, names] of Object.entries(NAMES_BY_SCRIPT)) {
  for (const name of names.split(" ")) defineLazyGlobals({ [name]: () => require(`../web/${script}.js`)[name] });
}
