// `require` for our own scripts. Their paths start with `guest/` or `library/`.

/**
 * @param {string} parent
 * @param {string} specifier
 */
function resolve(parent, specifier) {
  if (specifier.startsWith("cellkeep:")) return `guest/${specifier.slice("cellkeep:".length)}.js`;
  const parts = parent.split("/").slice(0, -1);
  for (const part of specifier.split("/")) {
    if (part === "..") parts.pop();
    else if (part !== ".") parts.push(part);
  }
  return parts.join("/");
}

/** @param {typeof import("cellkeep:native")} native */
exports.start = (native) => {
  /** @type {Map<string, { exports: object }>} */
  const modules = new Map([["guest/native.js", { exports: native }]]);
  /** @type {Map<string, number>} The cell that began to load each unfinished script. */
  const loaders = new Map();

  /** @param {string} path */
  function load(path) {
    let module = modules.get(path);
    // An interrupt skips `finally`, so a script that another cell left half-run is run again.
    if (module && (loaders.get(path) ?? native.currentCell()) === native.currentCell()) return module.exports;
    const script = native.loadScript(path);
    if (!script) throw new Error(`cellkeep has no script ${path}`);
    module = { exports: {} };
    modules.set(path, module);
    loaders.set(path, native.currentCell());
    try {
      script(native.builtIns)(
        module.exports,
        (/** @type {string} */ specifier) => load(resolve(path, specifier)),
        module,
      );
    } catch (error) {
      modules.delete(path);
      throw error;
    }
    loaders.delete(path);
    return module.exports;
  }
  modules.set("guest/loader.js", { exports: { load, modules } });
  return load;
};
