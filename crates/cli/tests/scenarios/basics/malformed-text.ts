import querystring from "node:querystring";
import { parseEnv } from "node:util";
for (const text of ['A="x#y\nB=2', "A=x\u00a0 \t# note\nB=#\nC=", 'A=1\r\nB="x\r\ny"\r\n', "junk\n=1\nexport A = b c"]) console.log(JSON.stringify(parseEnv(text)));
for (const maxKeys of [1, 0, 0.5, 2 ** 32, Number.MAX_VALUE, "1"] as any) console.log(querystring.parse("a=1&b=2", "&", "=", { maxKeys }));
console.log(querystring.parse("a1x0b1y", "0", 1 as any), querystring.stringify({ a: [, 1] as any }));
