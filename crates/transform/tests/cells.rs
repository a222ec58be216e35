//! Text in, script out.

use cellkeep_transform::{CellScript, CellTransform, INSERTION_END, INSERTION_START, Location, OxcTransform};

fn script(source: &str) -> CellScript {
    OxcTransform.transform(source).unwrap()
}

/// A snapshot of each source with its script's body and its names.
fn check(sources: &[&str]) -> String {
    let describe = |source: &&str| {
        let script = script(source);
        let code = script.plain_code().replace("__pad", "$").replace("__runtime", "$$");
        let body = code.split_once("\"use strict\";").unwrap().1.strip_suffix("})").unwrap();
        format!("-- {source}\n{}\n{:?}\n\n", body.trim(), script.names)
    };
    sources.iter().map(describe).collect()
}

#[test]
fn declarations() {
    insta::assert_snapshot!(check(&[
        "const a = 1, { b, c: [d = () => {}, ...e] } = f; let g",
        "if (a) { var b; let c = b } for (var k in o); for (var i = 0;;);",
        "late(); function late() { var own; return late }",
        "class A { static one = new A(); other = B }",
        "using file = open()",
        "export const a = 1; export default function f() {}; export { a as b }",
        "enum E { A }",
        "namespace N { export let n = 0; export const f = () => ({ n, m: n++ }) }",
    ]));
}

#[test]
fn names() {
    insta::assert_snapshot!(check(&[
        "typeof a; f(); f`x`; new F(); ({ a, undefined })",
        "a = () => {}; ({ b, c = 1 } = d); (() => { e = 1 })",
    ]));
}

#[test]
fn results() {
    insta::assert_snapshot!(check(&[
        "'text'",
        "1, 2; type T = 1",
        "// note\n{ a: 1 };",
        "{ a = 1 }",
        "if (a) return b",
        "namespace N { export const a = 1 }",
        "```ts\n1 as number\n```",
    ]));
}

#[test]
fn awaits_throws_and_imports() {
    insta::assert_snapshot!(check(&[
        "await a; async () => await b",
        "throw a, b; throw new C()",
        "a; import b, { c as d, T, type U } from 'x\"' with { type: 'json' }; import * as e from 'y'; let t: T",
        "import('x'); import.meta.url",
    ]));
}

#[test]
fn a_function_without_the_insertions_is_as_written() {
    let source = "async (a) => {\n  for await (const b of c) ({d} = await f(typeof g, { h }));\n}";
    let code = script(source).code;
    let kept: String = code.split(INSERTION_START).map(|part| part.rsplit(INSERTION_END).next().unwrap()).collect();
    assert!(kept.contains(source), "{kept}");
}

#[test]
fn places_are_as_typed() {
    for (source, line, column) in [
        ("type T = 1;\r\nconst é: T =  target", 2, 15),
        ("\u{feff}\n```ts\n  '🙂', target\n```", 3, 9),
        ("{ a: target }", 1, 6),
    ] {
        let script = script(source);
        let before = script.code.split_once("target").unwrap().0;
        let found =
            script.map.locate(before.split('\n').count() as u32, before.rsplit('\n').next().unwrap().len() as u32 + 1);
        assert_eq!(found, Some(Location { line, column }), "{source}");
    }
    let error = OxcTransform.transform("const ok = 1;\nconst = 2;").unwrap_err();
    assert_eq!(error.location, Location { line: 2, column: 7 });
}

#[test]
fn an_import_or_export_below_the_top_level_is_refused_where_it_stands() {
    for source in [
        "function f() {\n import a from 'a' }",
        "let a; if (a) {\n export { a } }",
        "namespace N { let a;\n export { a } }",
    ] {
        let error = OxcTransform.transform(source).unwrap_err();
        assert_eq!(
            (error.location, error.message.contains("top level")),
            (Location { line: 2, column: 2 }, true),
            "{source}"
        );
    }
}
