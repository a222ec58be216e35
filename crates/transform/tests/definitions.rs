//! Which functions can be made again from their text, and from what text.

use cellkeep_transform::{CellTransform, Definition, Obstacle, OxcTransform};

/// Judges the argument of `here(…)` in a cell, as an engine would give its source.
fn judge(cell: &str) -> Result<String, Obstacle> {
    let code = OxcTransform.transform(cell).unwrap().code;
    let script = code.split_once(".here(").unwrap().1.split_once(", 0)").unwrap().0;
    let source = Definition::of(script, &|_, _| Vec::new())?.source;
    Ok(source.split_whitespace().collect::<Vec<_>>().join(" "))
}

#[test]
fn only_what_the_cell_bound_to_the_pad_is_free() {
    let captures = |name: &str| Err(Obstacle::Captures(name.into()));
    let cases = [
        ("let n; x.here(() => n + Math.PI, 0)", Ok("() => n + Math.PI".to_owned())),
        ("let n; (n) => x.here(() => n, 0)", captures("n")),
        ("{ let Math; x.here(() => Math, 0) }", captures("Math")),
        ("x.here(function () { return () => this }, 0)", Ok("function() { return () => this; }".to_owned())),
        ("(function () { x.here(() => ({ a: new.target }), 0) })", Err(Obstacle::Fragment)),
        ("class A { #a; m() { x.here((o) => o.#a, 0) } }", captures("#a")),
        ("x.here(class { #a; m(o) { return #a in o } }, 0)", Ok("class { #a; m(o) { return #a in o; } }".to_owned())),
    ];
    for (cell, wanted) in cases {
        assert_eq!(judge(cell), wanted, "{cell}");
    }
}

#[test]
fn a_class_loses_all_that_ran_when_it_was_defined() {
    let cell =
        "(local) => x.here(class extends mix(local) { static a = local; static { local() } [key]() {} b = 1 }, 0)";
    assert_eq!(judge(cell).unwrap(), r#"class extends Object { ["computed 0"]() {} b = 1; }"#);
    assert_eq!(judge("x.here(class { static #a = 1 }, 0)"), Err(Obstacle::PrivateStatic("a".into())));
    assert_eq!(judge("x.here(class { [key] = 1 }, 0)"), Err(Obstacle::ComputedField));
}
