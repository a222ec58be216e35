//! Each library stands alone: its README's first example builds and runs in a project that depends on nothing else.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const WITHOUT_JAVASCRIPT: [&str; 5] = ["protocol", "spool", "snapshot", "engine", "lifecycle"];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The README's Rust examples, each as a program.
fn examples(name: &str) -> Vec<String> {
    let readme = fs::read_to_string(root().join("crates").join(name).join("README.md")).unwrap();
    let program = |block: &str| {
        let code = block.split_once('\n').unwrap().1.split_once("```").unwrap().0.replace("\n# ", "\n");
        match (code.contains("fn main"), code.contains("Ok::<")) {
            (true, _) => code,
            (false, true) => format!("fn main() {{ (|| {{ {code} }})().unwrap() }}"),
            (false, false) => format!("fn main() {{ {code} }}"),
        }
    };
    readme.split("```rust").skip(1).map(program).collect()
}

/// Builds the project, and returns its executable.
fn build(name: &str, scratch: &Path) -> PathBuf {
    let (project, library) = (scratch.join(name), root().join("crates").join(name));
    fs::create_dir_all(project.join("src")).unwrap();
    let manifest = format!(
        "[package]\nname = 'on-{name}'\nedition = '2024'\n[dependencies]\ncellkeep-{name}.path = {library:?}\n[profile.dev]\ndebug = false\n[workspace]\n"
    );
    fs::write(project.join("Cargo.toml"), manifest).unwrap();
    fs::copy(root().join("Cargo.lock"), project.join("Cargo.lock")).unwrap();
    let files: &[&str] = if name == "guest" { &["src/main.rs", "build.rs"] } else { &["src/main.rs"] };
    files.iter().zip(examples(name)).for_each(|(file, code)| fs::write(project.join(file), code).unwrap());

    let cargo = |arguments: &[&str]| {
        run(Command::new(env!("CARGO"))
            .args(arguments)
            .arg("--offline")
            .current_dir(&project)
            .env("CARGO_TARGET_DIR", scratch.join("target")))
    };
    let tree = cargo(&["tree", "--edges=normal", "--prefix=none"]);
    let knows_javascript = tree.lines().any(|package| package.starts_with("oxc") || package.starts_with("rquickjs"));
    assert_eq!(knows_javascript, !WITHOUT_JAVASCRIPT.contains(&name), "{name}");
    cargo(&["build"]);
    scratch.join(format!("target/debug/on-{name}"))
}

#[test]
fn each_library_works_alone() {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside");
    let work = scratch.join("work");
    let _ = fs::remove_dir_all(&work);
    fs::create_dir_all(work.join("bin")).unwrap();
    // The engine's example runs its cell on the guest from the guest's example, and so does a keeper.
    fs::hard_link(build("guest", &scratch), work.join("bin/cellkeep-guest")).unwrap();
    for name in ["transform"].iter().chain(&WITHOUT_JAVASCRIPT) {
        run(Command::new(build(name, &scratch)).current_dir(&work));
    }
}
