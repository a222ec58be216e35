//! A death at each named step. Every point must be reached, so none can fall out of use unseen.

use std::fs;
use std::path::PathBuf;

use cellkeep_faults::{POINTS_VARIABLE, Point};
use cellkeep_testkit::{Sandbox, until};

use super::kills::send_until_answered;
use super::ledger::{self, held_trail};
use super::victims::Role;
use super::{Entry, jobs, succeed};
use crate::prove::round::{Case, Count, Round, Tally};
use crate::workspace;

/// Overwrites enough that a compaction is due within a few cells.
const CHURN: &str = "var noise = Float64Array.from({ length: 1 << 18 }, Math.random); 0";

struct Trial<'a> {
    sandbox: &'a Sandbox,
    /// Of the pad or job.
    name: &'a str,
    trigger: PathBuf,
    tally: &'a mut Tally,
}

pub(in crate::prove) fn fault_points(round: &mut Round<'_>) {
    let mut sandbox = Sandbox::new(&workspace::executable("cellkeep"));
    let folder = sandbox.path("");
    sandbox.environment.insert(POINTS_VARIABLE.into(), folder.clone().into());
    for &point in Point::ALL {
        let (name, _case) = (point.name().to_lowercase(), Case(format!("a death at {point:?}")));
        let mut trial =
            Trial { sandbox: &sandbox, name: &name, trigger: folder.join(point.name()), tally: round.tally };
        match point {
            Point::CellArrived | Point::EffectAllowed | Point::OutputSynced | Point::SaveBegun => trial.cell(false),
            Point::OutputClosed | Point::GuestLaunched | Point::HeapMapped | Point::ChunksAsked => trial.cell(false),
            Point::CommitWritten | Point::CommitSynced | Point::CommitConfirmed | Point::LogsRecovered => {
                trial.cell(true)
            }
            Point::ChildStopped => trial.stuck_guest(),
            Point::RewindStaged => trial.rewind(),
            Point::ForkLinked => trial.fork(),
            Point::CompactionMarked | Point::SegmentRemoved => trial.compaction(),
            Point::SnapshotWritten | Point::SnapshotRenamed | Point::SnapshotFlushed => trial.flush(),
            Point::JobRecorded | Point::JobLaunched | Point::JobPublished | Point::JobEnding => trial.job(),
        }
        round.tally.add(Count::Kills, 1);
        Sandbox::kill(&sandbox.processes());
    }
    succeed(&sandbox, &["check"]);
}

impl Trial<'_> {
    fn arm(&self) {
        fs::write(&self.trigger, "").unwrap();
    }

    fn await_death(&self) {
        until("the point is reached", || !self.trigger.exists());
    }

    fn send(&self, id: &str) -> (Entry, cellkeep_engine::CellReport) {
        let entry = Entry::doing_all(id);
        let report = send_until_answered(self.sandbox, self.name, &entry);
        (entry, report)
    }

    /// A cell that wakes the pad, and is cut off or not.
    fn cell(&mut self, survives: bool) {
        let before = self.send("before");
        succeed(self.sandbox, &["stop", "-p", self.name]);
        self.arm();
        let during = self.send("during");
        self.await_death();
        assert_eq!(during.1.succeeded(), survives, "{:?}", during.1);
        let after = self.send("after");
        assert!(after.1.succeeded(), "the pad does not go on: {:?}", after.1);
        ledger::audit(self.sandbox, self.name, &[before, during, after], self.tally);
    }

    /// The keeper dies while it ends a guest that will not stop. No client comes afterwards to sweep.
    fn stuck_guest(&self) {
        let code = "require('node:child_process').spawn('sleep', ['600']); new Array(4e9).join('')";
        self.arm();
        succeed(self.sandbox, &["exec", "-p", self.name, "--detach", "--timeout", "1s", code]);
        self.await_death();
        until("no process is left", || self.sandbox.processes().is_empty());
        assert!(self.send("after").1.succeeded());
    }

    /// Runs a command on a pad that has two cells. The client may or may not try it again by itself.
    fn interrupt(&self, command: &[&str]) -> bool {
        assert!(["a", "b"].iter().all(|id| self.send(id).1.succeeded()));
        self.arm();
        let succeeded = self.sandbox.run(&[command, &["-p", self.name]].concat()).status.success();
        self.await_death();
        succeeded
    }

    fn rewind(&self) {
        let expected = if self.interrupt(&["rewind", "1"]) { "<a>" } else { "<a><b>" };
        assert_eq!(held_trail(self.sandbox, self.name), expected);
        succeed(self.sandbox, &["rewind", "1", "-p", self.name]);
        assert_eq!(held_trail(self.sandbox, self.name), "<a>");
    }

    fn fork(&self) {
        let command = ["fork", "branch", "--at", "1"];
        if !self.interrupt(&command) {
            succeed(self.sandbox, &[&command[..], &["-p", self.name]].concat());
        }
        assert_eq!(["branch", self.name].map(|pad| held_trail(self.sandbox, pad)), ["<a>", "<a><b>"]);
    }

    fn compaction(&self) {
        let exec =
            |code| self.sandbox.command(&["exec", "-p", self.name, code]).env("CELLKEEP_HISTORY_CELLS", "2").output();
        assert!(exec("var trail = 'kept'").unwrap().status.success());
        self.arm();
        until("a compaction reaches the point", || exec(CHURN).is_ok() && !self.trigger.exists());
        succeed(self.sandbox, &["check", "-p", self.name]);
        assert_eq!(held_trail(self.sandbox, self.name), "kept");
        assert_eq!(self.sandbox.pad(self.name).ok("noise.every((n) => n >= 0 && n < 1) && noise[9] > 0"), "true");
    }

    /// An attempt's second flush is cut off. Its file is whole at once, and up to date after the next.
    fn flush(&self) {
        let root = self.sandbox.path("artifacts");
        let file = root.join(format!("scratchpad/{}.attempt-0.snapshot.json", self.name));
        let as_worker = |arguments: &[&str]| {
            let mut command = self.sandbox.command(arguments);
            command.envs([("CELLKEEP_SCRATCHPAD", "1"), ("CELLKEEP_TASK_ID", self.name), ("CELLKEEP_ATTEMPT", "0")]);
            command.env("CELLKEEP_ARTIFACTS_ROOT", &root).output().unwrap().status.success()
        };
        let flushed = || {
            succeed(self.sandbox, &["import", "-p", "reader", file.to_str().unwrap()]);
            held_trail(self.sandbox, "reader")
        };
        assert!(as_worker(&["exec", "var trail = 'a'"]) && as_worker(&["stop"]));
        assert_eq!(flushed(), "a");
        assert!(as_worker(&["exec", "trail += 'b'"]));
        self.arm();
        // The periodic flush may have come first, and the next change is then the one that is cut off.
        as_worker(&["exec", "0"]);
        as_worker(&["stop"]);
        self.await_death();
        assert!(["a", "ab"].contains(&&*flushed()));
        assert!(as_worker(&["exec", "trail += 'c'"]) && as_worker(&["stop"]));
        assert_eq!(flushed(), "abc");
    }

    fn job(&mut self) {
        self.arm();
        let seen = jobs::start_and_follow(self.sandbox, self.name);
        self.await_death();
        let is_lost = jobs::audit(self.sandbox, self.name, &seen, &[Role::Keeper], self.tally);
        assert!(is_lost, "a job without a keeper or an end is lost");
    }
}
