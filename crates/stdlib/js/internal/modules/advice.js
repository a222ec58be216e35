// What to use in place of globals that cells lack. They stay undefined, so that `typeof Bun` tells the truth.

const READ = 'fs.readFileSync(path, "utf8")';
const WRITE = "fs.writeFileSync(path, data)";
const RUN = "await sh(program, args)";

/** @type {Record<string, Record<string, string | undefined> | undefined>} */
const RUNTIMES = {
  Bun: {
    $: "await sh`command`",
    file: READ,
    write: WRITE,
    spawn: RUN,
    spawnSync: RUN,
    env: "process.env",
    Glob: "fs.globSync(pattern)",
    sleep: "`setTimeout` from node:timers/promises",
    hash: "`createHash` from node:crypto",
    CryptoHasher: "`createHash` from node:crypto",
    gzipSync: "node:zlib",
    gunzipSync: "node:zlib",
    inspect: "util.inspect",
    serve: "a job, which can run any server",
  },
  Deno: {
    readTextFile: READ,
    readTextFileSync: READ,
    readFile: "fs.readFileSync(path)",
    writeTextFile: WRITE,
    writeTextFileSync: WRITE,
    writeFile: WRITE,
    readDir: "fs.readdirSync(path, { withFileTypes: true })",
    remove: "fs.rmSync(path)",
    Command: RUN,
    run: RUN,
    env: "process.env",
    cwd: "process.cwd()",
    inspect: "util.inspect",
    serve: "a job, which can run any server",
  },
};

/** @type {Record<string, string | undefined>} */
const NAMES = {
  __dirname: "a cell has no file, so use process.cwd()",
  __filename: "a cell has no file, so use process.cwd() for its folder",
  WebAssembly: "cellkeep cannot run WebAssembly, so use a package in plain JavaScript, or a program through `sh`",
  Worker: "start other processes with `sh`",
};
for (const name of ["fs", "os", "path", "util"]) NAMES[name] = `only a cell's own code has it, so import node:${name}`;

/**
 * @param {string} message That of a `ReferenceError`.
 * @param {string} [excerpt] The cell's line that led to it.
 */
function advise(message, excerpt = "") {
  const name = /^(\w+) is not defined$/.exec(message)?.[1] ?? "";
  if (Object.hasOwn(NAMES, name)) return `${message}: ${NAMES[name]}`;
  if (!Object.hasOwn(RUNTIMES, name)) return message;
  const member = new RegExp(`\\b${name}\\.([\\w$]+)`).exec(excerpt)?.[1];
  const known = member && Object.entries(RUNTIMES[name] ?? {}).find(([key]) => key === member)?.[1];
  const instead = known ?? "Node's APIs, such as `fs` for files, and `sh` for commands";
  return `${message}: this is not ${name}. ${member ? `In place of ${name}.${member}, use` : "Use"} ${instead}`;
}

module.exports = { advise };
