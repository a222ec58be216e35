//! `export`, `import` and `upgrade`, with real processes.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use cellkeep_testkit::{Sandbox, run_cases, sandbox};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

#[test]
fn portable_cases() {
    run_cases("tests/cases/portable.toml".as_ref(), || sandbox!());
}

/// Every later release must read this file as it is.
#[test]
fn version_1_of_the_format_is_read() {
    let mut sandbox = sandbox!();
    sandbox.environment.insert("CELLKEEP_SNAPSHOT_KEY".into(), "fixture".into());
    let file = fs::canonicalize("tests/fixtures/snapshot-1.json").unwrap();
    let imported = sandbox.json(&["import", file.to_str().unwrap()]);
    assert_eq!(imported["redacted"], json!(["apiKey"]));
    assert_eq!(imported["failed"], json!([{ "name": "weak", "reason": "it is a WeakMap" }]));
    let shown = sandbox.ok(
        "[apiKey, row.index.get('r') === row, +row.at, row.big, row.bytes, p.twice(), cost(2), base('a/b')].join()",
    );
    assert_eq!(shown, "'***,true,5,1,1,2,8,6,b'");
}

#[test]
fn a_fork_has_an_identity_of_its_own() {
    let sandbox = sandbox!();
    let origin = |pad| {
        sandbox.json(&["export", "-p", pad, "s.json"]);
        serde_json::from_slice::<Value>(&fs::read(sandbox.path("s.json")).unwrap()).unwrap()["head"]["origin"].take()
    };
    sandbox.cell("1", &["-p", "first"]);
    let before = origin("first");
    sandbox.json(&["fork", "-p", "first", "second"]);
    sandbox.cell("2", &["-p", "first"]);
    let after = origin("first");
    assert!(after["pad"] == before["pad"] && after["commit"].as_u64() > before["commit"].as_u64());
    assert_ne!(origin("second")["pad"], before["pad"]);
}

#[test]
fn a_crash_during_an_export_leaves_the_old_file_and_no_secret() {
    let mut sandbox = sandbox!();
    sandbox.environment.insert("CELLKEEP_FAULT_POINTS".into(), sandbox.root().into());
    sandbox.ok("const password = 'swordfish'");
    fs::write(sandbox.path("s.json"), "old").unwrap();
    fs::write(sandbox.root().join("SnapshotWritten"), "").unwrap();
    // The client asks a new keeper, so only a second name shows what the first one left.
    fs::hard_link(sandbox.path("s.json"), sandbox.path("old.json")).unwrap();
    sandbox.json(&["export", "s.json"]);
    let texts = Vec::from_iter(Sandbox::files(&sandbox.path("")).iter().map(|file| fs::read_to_string(file).unwrap()));
    let [draft, old, new] = &texts[..] else { panic!("{texts:?}") };
    assert!(draft.contains("***") && !draft.contains("swordfish") && new.contains("***"), "{texts:?}");
    assert_eq!(old, "old");
}

/// Makes a graph from a list of choices, and writes out all that can be seen of one, identity included.
const GRAPHS: &str = include_str!("fixtures/graphs.js");

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn random_graphs_come_back_exactly(choices in prop::collection::vec(any::<u16>(), 50..3000)) {
        let sandbox = sandbox!();
        sandbox.ok(&format!("{GRAPHS}\nconst [a, b, c, d] = build({choices:?})"));
        let print = |flags| sandbox.cell("console.log(fingerprint([a, b, c, d]))", flags)["stdout"].take();
        prop_assert_eq!(&sandbox.json(&["export", "s.json"])["failed"], &json!([]));
        prop_assert_eq!(&sandbox.json(&["import", "-p", "copy", "s.json"])["failed"], &json!([]));
        prop_assert_eq!(print(&["-p", "copy"]), print(&[]));
    }
}

/// A sandbox whose pad has run `code` on a guest of another build, and whose keeper is still that release's.
fn with_old_pad(code: &str) -> Sandbox {
    let mut sandbox = sandbox!();
    let (new, old) = (sandbox.executable.clone(), sandbox.root().join("cellkeep"));
    // Copied by other processes, since a file that any thread here holds open for writing cannot be run.
    let copy = r#"cp "$1" "$1-guest" .. && echo >> ../cellkeep-guest"#;
    assert!(sandbox.program("sh").args(["-c", copy, "sh"]).arg(&new).status().unwrap().success());
    sandbox.executable = old;
    sandbox.ok(code);
    sandbox.executable = new;
    assert_eq!(sandbox.json(&["status"])["old_guest"], true);
    sandbox
}

#[test]
fn upgrade_moves_a_pad_with_its_secrets_and_keeps_the_old_checkpoint() {
    let sandbox = with_old_pad("const password = 'swordfish', twice = (n) => 2 * n");
    assert_eq!(
        sandbox.json(&["upgrade"]),
        json!({ "upgraded": true, "restored": ["password", "twice"], "failed": [] })
    );
    sandbox.crash(&[]);
    assert_eq!(sandbox.json(&["status"])["old_guest"], false);
    assert!(sandbox.said(&["upgrade"]).1.contains("already"));

    // Removing a pad deletes every guest that no other has marked.
    sandbox.cell("1", &["-p", "other"]);
    sandbox.json(&["rm", "-p", "other"]);
    assert_eq!(fs::read_dir(sandbox.home.join("guests")).unwrap().count(), [".known", "old", "new"].len());
    assert_eq!(sandbox.ok("[password, twice(2)]"), "[ 'swordfish', 4 ]");
    sandbox.json(&["rewind", "1"]);
    assert_eq!((sandbox.ok("twice(3)"), sandbox.json(&["status"])["old_guest"].take()), ("6".into(), json!(true)));
}

#[test]
fn upgrade_writes_no_snapshot_not_even_for_a_moment() {
    let mut sandbox = with_old_pad("const password = 'swordfish'");
    sandbox.json(&["stop"]);
    sandbox.environment.insert("TMPDIR".into(), sandbox.path("").into());
    // Making or deleting a file sets the time of its folder.
    fs::File::open(sandbox.path("")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_eq!(sandbox.json(&["upgrade"])["upgraded"], true);
    assert_eq!(sandbox.path("").metadata().unwrap().modified().unwrap(), SystemTime::UNIX_EPOCH);
    let is_snapshot = |file: &PathBuf| fs::read_to_string(file).is_ok_and(|text| text.contains("swordfish"));
    assert_eq!(Sandbox::files(&sandbox.home).into_iter().find(is_snapshot), None);
}

#[test]
fn upgrade_changes_nothing_if_something_would_be_lost_unless_forced() {
    let sandbox = with_old_pad("const kept = 1, next = ((n) => () => ++n)(0); let timer = setInterval(() => {}, 1e6)");
    let (exit, said) = sandbox.said(&["upgrade"]);
    assert!(exit == 2 && said.contains("it is a live handle"), "{said}");
    sandbox.ok("clearInterval(timer); timer = 0");
    let (exit, said) = sandbox.said(&["upgrade"]);
    assert!(exit == 2 && said.contains("lost: next") && said.contains("--force"), "{said}");
    assert_eq!((sandbox.ok("next()"), sandbox.json(&["status"])["old_guest"].take()), ("1".into(), json!(true)));

    assert_eq!(sandbox.json(&["upgrade", "--force"])["failed"][0]["name"], "next");
    let report = sandbox.cell("[kept, typeof next]", &[]);
    assert_eq!(report["result"], "[ 1, 'undefined' ]");
    assert!(report["notice"].as_str().unwrap().contains("upgraded: next"), "{report}");
}

#[test]
fn upgrade_stops_for_a_change_to_a_built_in() {
    let (exit, said) = with_old_pad("Math.foo = 1").said(&["upgrade"]);
    assert!(exit == 2 && said.contains("lost: Math.foo"), "{said}");
}

#[test]
fn an_upgraded_pad_still_knows_the_secrets_that_it_has_read() {
    let mut sandbox = with_old_pad("1");
    sandbox.environment.insert("SERVICE_TOKEN".into(), "from-the-environment".into());
    sandbox.ok("const innocent = process.env.SERVICE_TOKEN");
    sandbox.environment.clear();
    sandbox.json(&["stop"]);
    assert_eq!(sandbox.json(&["upgrade"])["upgraded"], true);
    assert_eq!(sandbox.json(&["export", "s.json"])["redacted"], json!(["innocent"]));
}
