import { Console } from "node:console";
import readline from "node:readline";
import { createInterface } from "node:readline/promises";
import { PassThrough, Readable } from "node:stream";
const [input, output] = [new PassThrough(), new PassThrough({ encoding: "utf8" })];
const reader = readline.createInterface({ input, crlfDelay: Infinity });
const lines = Array.fromAsync(reader);
input.write("one\r");
input.write(Buffer.from("\ntwo\rthree\n\n€").subarray(0, -1));
// %%
input.end(Buffer.from("€ a\u2028b").subarray(2));
console.log(await lines);
let count = 0;
for await (const _ of readline.createInterface({ input: Readable.from(Array(5).fill("x\n".repeat(1500))) })) count++;
const typed = new PassThrough();
const asker = createInterface({ input: typed, output });
const answer = asker.question("Name? ");
typed.write("Ada\n");
console.log(count, await answer);
asker.close();
await asker.question("Again? ").catch((error) => console.log(error.code));
readline.cursorTo(output, 1, 2); readline.moveCursor(output, -1, 3); readline.clearLine(output, 0);
console.log([output.read()]);
// %%
const logger = new Console({ stdout: output, groupIndentation: 4, inspectOptions: { depth: 0 } });
logger.group("group"); logger.error({ a: { b: 1 } }); logger.count(); logger.groupEnd(); logger.assert(false, "%s!", "no"); logger.table([1]);
new console.Console({ stdout: output, colorMode: true }).log(1, "s");
console.log(output.read());
