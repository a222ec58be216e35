//! Harm to each file of a real store, as the commands see it.

use std::fs;
use std::path::{Path, PathBuf};

use cellkeep_disk::{Disk, RealDisk};
use cellkeep_testkit::Sandbox;

use super::succeed;
use crate::prove::harm::Harm;
use crate::prove::round::{Case, Count, Round};
use crate::prove::simulated::written_length;

const CELLS: [&str; 2] = [
    "var rows = Array.from({ length: 3000 }, (_, id) => ({ id, name: `row ${id * id}` })); console.log('made')",
    "rows.reverse(); console.log('reversed')",
];

const DIGEST: &str =
    "typeof rows == 'object' && [...JSON.stringify(rows)].reduce((h, c) => (h * 31 + c.codePointAt(0)) | 0, 0)";

/// Each question, with the part of the store that it reads.
const QUESTIONS: [(&str, &[&str]); 7] = [
    ("pads", &["history", "--json"]),
    ("pads", &["wait", "2", "--json"]),
    ("pads", &["output", "2"]),
    ("pads", &["exec", DIGEST]),
    ("jobs", &["job", "wait", "job"]),
    ("jobs", &["job", "events", "job"]),
    ("jobs", &["job", "output", "job"]),
];

pub(in crate::prove) fn damage_store(round: &mut Round<'_>) {
    let sandbox = &**round.sandbox;
    let ask = |question: &[&str]| {
        let output = sandbox.run(question);
        (output.status.success(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    };
    for code in CELLS {
        succeed(sandbox, &["exec", code]);
    }
    succeed(sandbox, &["job", "start", "--id", "job", "--", "seq", "1000"]);
    succeed(sandbox, &["job", "wait", "job"]);
    // Backwards, so that the history has the cell that one question runs.
    let answered = QUESTIONS.into_iter().rev().map(|(part, question)| (part, question, succeed(sandbox, question)));
    let questions = Vec::from_iter(answered);
    assert!(questions.iter().all(|(.., right)| !right.is_empty()), "a question has no answer to get wrong");
    succeed(sandbox, &["stop"]);
    Sandbox::kill(&sandbox.processes());

    let stored = |file: &PathBuf| !file.starts_with(sandbox.home.join("run")) && !file.is_symlink();
    let files = Vec::from_iter(Sandbox::files(&sandbox.home).into_iter().filter(stored));
    let files = Vec::from_iter(files.into_iter().map(|file| (fs::read(&file).unwrap(), file)));
    for (bytes, file) in files.iter().filter(|(bytes, _)| !bytes.is_empty()) {
        let is_log = file.extension().is_some_and(|extension| extension == "log");
        let part = if file.starts_with(sandbox.home.join("jobs")) { "jobs" } else { "pads" };
        for harm in Harm::ALL.repeat(if is_log { round.size(1, 4) } else { 1 }) {
            let at = round.rng.usize(..written_length(bytes));
            let _case = Case(format!("{harm:?} at byte {at} of {}", file.display()));
            harm.inflict(&*RealDisk.open_writable(file).unwrap(), at, &mut round.rng);
            let mut is_reported = false;
            for (_, question, right) in questions.iter().rev().filter(|(reads, ..)| *reads == part) {
                let (succeeded, stdout, stderr) = ask(question);
                is_reported |= stderr.contains("damaged");
                let is_right =
                    if succeeded { stdout == *right } else { stderr.contains("damaged") && right.starts_with(&stdout) };
                assert!(is_right, "a wrong answer to {question:?}: {stdout}{stderr}");
            }
            round.tally.add(harm.count(), 1);
            round.tally.add(Count::DamageReported, is_reported.into());
            round.tally.observe(&(at, is_reported));
            Sandbox::kill(&sandbox.processes());
            restore(&sandbox.home, &files, file);
        }
    }
    succeed(sandbox, &["check"]);
    succeed(sandbox, &["job", "rm", "job"]);
    succeed(sandbox, &["rm"]);
}

/// Writes in place, so that files which share their bytes still do.
fn restore(home: &Path, files: &[(Vec<u8>, PathBuf)], damaged: &Path) {
    for file in ["pads", "jobs"].iter().flat_map(|part| Sandbox::files(&home.join(part))) {
        if !files.iter().any(|(_, known)| *known == file) {
            fs::remove_file(file).unwrap();
        }
    }
    for (bytes, file) in files.iter().filter(|(_, file)| file == damaged || !file.starts_with(home.join("guests"))) {
        fs::write(file, bytes).unwrap();
    }
}
