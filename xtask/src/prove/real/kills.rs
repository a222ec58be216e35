//! SIGKILL of clients, keepers and guests at random moments, while several clients send cells.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use cellkeep_engine::CellReport;
use cellkeep_process::{KEEPER_NAME, ProcessId, Signal};
use cellkeep_testkit::{Sandbox, until};
use fastrand::Rng;

use super::ledger::audit;
use super::{Entry, succeed};
use crate::prove::round::{Count, Round};

const CLIENTS: usize = 3;

/// Far more than there are kills to get in a client's way.
const MOST_TRIES: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Client,
    Keeper,
    /// A pad's guest, or a job's reaper.
    Worker,
}

impl Role {
    fn of(process: ProcessId) -> Option<Self> {
        let arguments = std::fs::read_to_string(format!("/proc/{}/cmdline", process.pid)).ok()?;
        match arguments.split('\0').next()?.rsplit('/').next()? {
            "cellkeep" => Some(Self::Client),
            KEEPER_NAME => Some(Self::Keeper),
            "cellkeep-guest" | "cellkeep-reaper" => Some(Self::Worker),
            _ => None,
        }
    }
}

/// Kills one of the sandbox's processes, or a keeper together with its worker. Returns whether it found any.
pub(super) fn kill_at_random(sandbox: &Sandbox, rng: &mut Rng) -> bool {
    let choices: [&[Role]; 4] = [&[Role::Client], &[Role::Keeper], &[Role::Worker], &[Role::Keeper, Role::Worker]];
    let mut processes = sandbox.processes();
    rng.shuffle(&mut processes);
    let find = |&role| processes.iter().copied().find(|&process| Role::of(process) == Some(role));
    let victims = choices[rng.usize(..choices.len())].iter().filter_map(find);
    Vec::from_iter(victims).into_iter().filter(|victim| victim.signal(Signal::KILL)).count() > 0
}

pub(in crate::prove) fn kill_pads(round: &mut Round<'_>) {
    let (sandbox, pad, kills) = (&**round.sandbox, &format!("pad-{}", round.seed), round.size(25, 50));
    let (is_over, answers) = (&AtomicBool::new(false), &AtomicUsize::new(0));
    let client = |name: usize, mut rng: Rng| {
        let numbers = (0..).take_while(|_| !is_over.load(Ordering::Relaxed));
        let entries =
            numbers.map(|number| Entry { id: format!("{name}.{number}"), has_effect: rng.bool(), prints: rng.bool() });
        let answered = entries.map(|entry| (entry.clone(), send_until_answered(sandbox, pad, &entry)));
        Vec::from_iter(answered.inspect(|_| _ = answers.fetch_add(1, Ordering::Relaxed)))
    };
    let answered: Vec<_> = std::thread::scope(|scope| {
        let generators = Vec::from_iter((0..CLIENTS).map(|name| (name, round.rng.fork())));
        let clients = Vec::from_iter(generators.into_iter().map(|(name, rng)| scope.spawn(move || client(name, rng))));
        for _ in 0..kills {
            // Half of the kills wait for the pad to be at work again. The rest come during its recovery.
            let awaited = answers.load(Ordering::Relaxed) + if round.rng.bool() { CLIENTS + 1 } else { 0 };
            until("a kill", || {
                std::thread::sleep(Duration::from_micros(round.rng.u64(..10_000)));
                clients.iter().any(|client| client.is_finished())
                    || (answers.load(Ordering::Relaxed) >= awaited && kill_at_random(sandbox, &mut round.rng))
            });
        }
        is_over.store(true, Ordering::Relaxed);
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    round.tally.add(Count::Kills, kills);
    audit(sandbox, pad, &answered, round.tally);
    succeed(sandbox, &["check", "-p", pad]);
    succeed(sandbox, &["rm", "-p", pad]);
    until("no process is left", || sandbox.processes().is_empty());
}

/// As a careful caller does: it sends the same id again until it has a report.
pub(super) fn send_until_answered(sandbox: &Sandbox, pad: &str, entry: &Entry) -> CellReport {
    let mut complaint = String::new();
    for _ in 0..MOST_TRIES {
        let output = entry.command(sandbox, pad).stdin(Stdio::null()).output().unwrap();
        if let Ok(report) = serde_json::from_slice(&output.stdout) {
            return report;
        }
        complaint = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(!complaint.contains("damaged"), "a kill has left damage: {complaint}");
    }
    panic!("the pad no longer answers: {complaint}");
}
