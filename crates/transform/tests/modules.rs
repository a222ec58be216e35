//! File in, script out.

use cellkeep_transform::{INSERTION_END, INSERTION_START, Location, ModuleOptions, ModuleScript, transform_module};

const JAVASCRIPT: ModuleOptions = ModuleOptions { is_typescript: false, is_es_module: false };
const TYPESCRIPT: ModuleOptions = ModuleOptions { is_typescript: true, ..JAVASCRIPT };

fn script(source: &str, options: ModuleOptions) -> ModuleScript {
    transform_module(source, options).unwrap()
}

#[test]
fn syntax_decides_the_format() {
    let cases = [
        ("exports.a = import('b'); return", JAVASCRIPT, false),
        ("var await = 010; with (a) {}", JAVASCRIPT, false),
        ("export {}", JAVASCRIPT, true),
        ("import.meta.url", JAVASCRIPT, true),
        ("await a", JAVASCRIPT, true),
        ("a", ModuleOptions { is_es_module: true, ..JAVASCRIPT }, true),
        ("import type { A } from 'a'; module.exports = 1 as A", TYPESCRIPT, false),
        ("import a = require('a'); export = a", TYPESCRIPT, false),
        ("export {}", TYPESCRIPT, true),
    ];
    for (source, options, is_es_module) in cases {
        assert_eq!(script(source, options).interface.is_some(), is_es_module, "{source}");
    }
}

#[test]
fn only_an_await_outside_functions_makes_a_module_async() {
    let cases = [
        ("if (a) await b", true),
        ("for await (a of b);", true),
        ("await using a = b", true),
        ("class A { [await a]() {} }", true),
        ("async () => await a; class A { async b() { for await (a of b); } }", false),
    ];
    for (source, is_async) in cases {
        assert_eq!(
            script(&format!("{source}\nexport {{}}"), JAVASCRIPT).interface.unwrap().is_async,
            is_async,
            "{source}"
        );
    }
}

#[test]
fn javascript_keeps_its_lines() {
    let source = "#!/bin/node\nimport {\n  a,\n} from 'a'\nexport\ndefault\nclass {}\nexport {\n  a }\na(last)";
    let code = script(source, JAVASCRIPT).code.replace(INSERTION_START, "").replace(INSERTION_END, "");
    assert_eq!(code.lines().nth(source.lines().count() - 1), Some("0,(0,__cellkeepImports.a)(last)"));
}

#[test]
fn the_error_is_that_of_the_reading_that_got_further() {
    let place = |source| transform_module(source, JAVASCRIPT).unwrap_err().location;
    assert_eq!(place("await a;\nlet b = ;"), Location { line: 2, column: 9 });
    assert_eq!(place("return;\nlet b = ;"), Location { line: 2, column: 9 });
    assert_eq!(place("\nexport { absent }"), Location { line: 2, column: 10 });
}
