//! `import` and `require`. A script stands in for `npm`, so nothing here needs a network.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use cellkeep_testkit::{Sandbox, run_cases, run_scenarios, sandbox, until};
use serde_json::Value;

#[test]
fn cases() {
    run_cases("tests/cases/modules.toml".as_ref(), || sandbox!());
}

#[test]
fn scenarios() {
    run_scenarios("tests/scenarios/modules".as_ref(), || sandbox!());
}

fn with_fake_npm() -> Sandbox {
    let mut sandbox = sandbox!();
    let folder = sandbox.root().join("bin");
    fs::create_dir(&folder).unwrap();
    symlink(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/npm"), folder.join("npm")).unwrap();
    sandbox
        .environment
        .insert("PATH".into(), format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()).into());
    sandbox
}

fn npm_calls(sandbox: &Sandbox) -> Vec<String> {
    fs::read_to_string(sandbox.root().join("npm.calls")).unwrap_or_default().lines().map(str::to_owned).collect()
}

fn cache_entries(sandbox: &Sandbox) -> Vec<String> {
    let entries = fs::read_dir(sandbox.home.join("npm/default")).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[track_caller]
fn failure(sandbox: &Sandbox, code: &str) -> String {
    let report = sandbox.cell(code, &[]);
    report["error"]["message"].as_str().unwrap_or_else(|| panic!("{report:#}")).to_owned()
}

#[test]
fn a_package_is_installed_once_without_scripts_and_outside_the_project() {
    let mut sandbox = with_fake_npm();
    sandbox.ok("process.env.NPM_CONFIG_REGISTRY = 'ours'");
    let code = r#"import { id } from "npm:@a/b@1.2.3"; import part from "npm:@a/b@1.2.3/part.mjs"; [id, part]"#;
    assert_eq!(sandbox.ok(code), "[ '@a/b 1.2.3', 'part' ]");
    let [call] = &npm_calls(&sandbox)[..] else { panic!("{:?}", npm_calls(&sandbox)) };
    assert!(call.contains("--ignore-scripts") && call.contains("registry=ours"), "{call}");
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 0);

    sandbox.environment.insert("PATH".into(), sandbox.path("").into());
    assert_eq!(sandbox.cell(code, &["-p", "other"])["status"], "ok");
    assert!(failure(&sandbox, "import 'npm:c@1.0.0'").contains("no `npm` on PATH"));
}

#[test]
fn every_way_of_asking_installs() {
    let sandbox = with_fake_npm();
    fs::write(sandbox.path("lib.ts"), "export { id } from 'npm:nested@1.0.0'").unwrap();
    assert_eq!(sandbox.ok("import { id } from './lib.ts'; id"), "'nested 1.0.0'");
    assert_eq!(sandbox.ok("require('npm:buffer@2.0.0').id"), "'buffer 2.0.0'");
    let both = "const [a, b] = await Promise.all([import('npm:any'), import('npm:any')]); a === b";
    assert_eq!(sandbox.ok(both), "true");
    assert_eq!(sandbox.ok("a === await import('npm:any@9.9.9')"), "true");
    assert_eq!(npm_calls(&sandbox).len(), 3);
}

#[test]
fn a_project_with_its_own_settings_has_its_own_cache() {
    let sandbox = with_fake_npm();
    sandbox.ok("import 'npm:a@1.0.0'");
    fs::write(sandbox.path("package.json"), "{}").unwrap();
    fs::write(sandbox.path(".npmrc"), "private-token").unwrap();
    sandbox.ok("import 'npm:a@1.0.0'");
    assert!(npm_calls(&sandbox)[1].ends_with("npmrc=private-token"));
    assert!(!Sandbox::files(&sandbox.home.join("npm")).iter().any(|file| file.ends_with(".npmrc")));
}

#[test]
fn only_registry_names_reach_npm_and_a_failure_leaves_nothing() {
    let sandbox = with_fake_npm();
    for specifier in ["", "-g", "../a", "@a", "a@..", "a@file:b", "a@b.tgz", "a b"] {
        let message = failure(&sandbox, &format!("import 'npm:{specifier}'"));
        assert!(message.contains("npm:name@version/subpath"), "{specifier}: {message}");
    }
    assert!(npm_calls(&sandbox).is_empty());
    let message = failure(&sandbox, "import 'npm:absent@1.0.0'");
    assert!(message.contains("npm install absent@1.0.0 failed") && message.contains("404 Not Found"), "{message}");
    assert_eq!(cache_entries(&sandbox), [""; 0]);
}

#[test]
fn two_pads_that_install_at_once_get_the_same_whole_copy() {
    let sandbox = with_fake_npm();
    fs::write(sandbox.root().join("hold"), "").unwrap();
    let code = "import { installer } from 'npm:a@1.0.0'; installer";
    let clients = ["one", "two"].map(|pad| sandbox.start(&["exec", "-p", pad, code]));
    until("both have started npm", || npm_calls(&sandbox).len() == 2);
    fs::remove_file(sandbox.root().join("hold")).unwrap();
    let [one, two] = clients.map(|client| client.finish());
    assert!(one.0.success() && one == two, "{one:?} {two:?}");
    assert_eq!(cache_entries(&sandbox), ["a@1.0.0"]);
}

#[test]
fn an_install_is_a_handle_and_ends_with_its_cell() {
    let sandbox = with_fake_npm();
    fs::write(sandbox.root().join("hold"), "").unwrap();
    sandbox.ok("1");
    let idle = sandbox.processes();
    for (calls, code) in [(1, "import 'npm:a@1.0.0'"), (2, "require('npm:a@1.0.0')")] {
        let client = sandbox.start(&["exec", "--json", code]);
        until("npm has started", || npm_calls(&sandbox).len() == calls);
        if calls == 1 {
            until("it is listed", || sandbox.json(&["status"])["handles"].to_string().contains("npm install a@1.0.0"));
        }
        sandbox.run(&["cancel"]);
        assert_eq!(serde_json::from_str::<Value>(&client.finish().1).unwrap()["status"], "cancelled");
        until("npm and its folder have gone", || sandbox.processes() == idle && cache_entries(&sandbox).is_empty());
    }
    fs::remove_file(sandbox.root().join("hold")).unwrap();
    assert_eq!(sandbox.ok("import { id } from 'npm:a@1.0.0'; id"), "'a 1.0.0'");
}
