// The cell of the ledger's proofs. `entry` is declared before it.
var trail, marks;
trail ??= "";
marks ??= new Uint32Array(24 << 10);

if (entry.prints) console.log(entry.id, "begins");
if (entry.ledger) fs.appendFileSync(entry.ledger, `${entry.id}\n`);
if (entry.prints) console.log(entry.id, "ends");

// A mark in each of many pages shows a state that is made of two saves.
const before = trail.length;
trail += `<${entry.id}>`;
for (let at = 0; at < marks.length; at += 1 << 10) {
  if (marks[at] !== before) throw new Error("the state is torn");
  marks[at] = trail.length;
}
String(trail);
