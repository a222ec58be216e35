/(\d+)-(x)?/.test("a 12- b");
console.log([RegExp.$1, RegExp.$2, RegExp.$9, RegExp.lastMatch, RegExp["$`"], RegExp.rightContext, RegExp.input]);
// %%
"k=v".match(/(\w)=(\w)/)!.length = 0;
/never/.test("a failed match changes nothing");
console.log([RegExp.$1, RegExp.lastParen]);
console.log("a1b2".replace(/[a-z](\d)/g, "$1") + RegExp.$1);
// %%
/(\w+):(\d+)/.test("file:7");
console.log("%s", RegExp.$1);
void [(1e4).toLocaleString("fr"), Buffer.from("aa", "hex"), new Headers({ a: " b" }), new Error("x").stack];
console.log(RegExp.$2);
