//! Cells whose effects, output, outcome and state can be checked against each other.

use std::collections::BTreeSet;
use std::path::Path;

use cellkeep_engine::{CellReport, CellStatus};
use cellkeep_lifecycle::Delivery;
use cellkeep_testkit::Sandbox;
use serde_json::json;

use crate::prove::round::{Count, Tally};

const CELL: &str = include_str!("../../../js/entry.js");

/// The ids of the effects that have happened. It is kept in a file outside the store.
#[derive(Debug, Clone, Default)]
pub(in crate::prove) struct Ledger(BTreeSet<String>);

impl Ledger {
    pub(in crate::prove) const FILE: &str = "ledger";

    /// Adds a file's lines, none of which may have been seen before.
    pub(in crate::prove) fn take_in(&mut self, file: &Path) {
        for id in std::fs::read_to_string(file).unwrap_or_default().lines() {
            assert!(self.0.insert(id.to_owned()), "{id} has run twice");
        }
    }

    pub(super) fn of(sandbox: &Sandbox, name: &str) -> Self {
        let mut ledger = Self::default();
        ledger.take_in(&sandbox.path(name));
        ledger
    }

    pub(super) fn has(&self, id: &str) -> bool {
        self.0.contains(id)
    }
}

/// A cell that adds its id to the pad's trail, and gives the trail as its result.
#[derive(Debug, Clone)]
pub(in crate::prove) struct Entry {
    pub(in crate::prove) id: String,
    pub(in crate::prove) has_effect: bool,
    pub(in crate::prove) prints: bool,
}

impl Entry {
    pub(super) fn doing_all(id: &str) -> Self {
        Self { id: id.to_owned(), has_effect: true, prints: true }
    }

    pub(in crate::prove) fn code(&self, ledger: &str) -> String {
        let entry = json!({ "id": self.id, "ledger": self.has_effect.then_some(ledger), "prints": self.prints });
        format!("const entry = {entry};\n{CELL}")
    }

    /// Sends it to the pad with `cellkeep exec`. The pad's ledger has the pad's name.
    pub(super) fn command(&self, sandbox: &Sandbox, pad: &str) -> std::process::Command {
        let mut command = sandbox.command(&["exec", "--json", "-p", pad, "--id", &self.id, &self.code(pad)]);
        command.env("CELLKEEP_HISTORY_CELLS", "1000000");
        command
    }

    pub(in crate::prove) fn after(&self, trail: &str) -> String {
        format!("{trail}<{}>", self.id)
    }

    pub(in crate::prove) fn trail(report: &CellReport) -> &str {
        report.result.as_deref().unwrap_or_else(|| panic!("a cell failed: {report:?}")).trim_matches('\'')
    }

    pub(in crate::prove) fn trail_before<'a>(&self, report: &'a CellReport) -> &'a str {
        Self::trail(report).strip_suffix(&self.after("")).expect("a cell has another's result")
    }

    /// All of its lines if it ended well, and otherwise the first few.
    pub(in crate::prove) fn check_output(&self, report: &CellReport) {
        let lines =
            ["begins", "ends"].map(|word| if self.prints { format!("{} {word}\n", self.id) } else { String::new() });
        let least = if report.status == CellStatus::Ok { lines.len() } else { 0 };
        assert!(
            (least..=lines.len()).any(|count| report.stdout == lines[..count].concat()),
            "wrong output: {report:?}"
        );
    }
}

/// Checks a pad that has run these cells and no others, each of whose clients was given that report.
pub(super) fn audit(sandbox: &Sandbox, pad: &str, answered: &[(Entry, CellReport)], tally: &mut Tally) {
    let (mut client, ledger, mut trail) = (sandbox.pad(pad).client, Ledger::of(sandbox, pad), "");
    let history = client.history().unwrap();
    assert_eq!(history.len(), answered.len(), "each id has one cell");
    for cell in history {
        let (entry, report) = answered.iter().find(|(entry, _)| cell.id.as_ref() == Some(&entry.id)).unwrap();
        assert_eq!(&client.wait(cell.cell, Delivery::Report, &mut |_| Ok(())).unwrap(), report, "a report has changed");
        entry.check_output(report);
        let has_passed_effect = report.succeeded() || report.stdout.contains("ends");
        assert!(ledger.has(&entry.id) || !(entry.has_effect && has_passed_effect), "an effect is missing: {report:?}");
        if report.succeeded() {
            assert_eq!(entry.trail_before(report), trail, "the state is not that of the cells that ended well");
            trail = Entry::trail(report);
        } else {
            assert!(report.status == CellStatus::Crashed && !report.saved && report.notice.is_some(), "{report:?}");
            tally.add(Count::CrashedCells, 1);
        }
    }
    tally.add(Count::Cells, answered.len() as u64);
    tally.observe(&trail);
    assert_eq!(held_trail(sandbox, pad), trail, "the pad does not hold its last state");
}

pub(super) fn held_trail(sandbox: &Sandbox, pad: &str) -> String {
    sandbox.pad(pad).ok("var trail; trail ?? ''").trim_matches('\'').to_owned()
}
