//! SIGKILL of clients, keepers and guests at random moments, while several clients send cells.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use cellkeep_engine::CellReport;
use cellkeep_testkit::{Sandbox, until};
use fastrand::Rng;

use super::ledger::audit;
use super::victims::{Role, kill_at_random};
use super::{Entry, succeed};
use crate::prove::round::{Count, Round};

const CLIENTS: usize = 3;

/// Far more than there are kills to get in a client's way.
const MOST_TRIES: usize = 200;

const ANY: [&[Role]; 4] = [&[Role::Client], &[Role::Keeper], &[Role::Deputy], &[Role::Keeper, Role::Deputy]];

pub(in crate::prove) fn kill_pads(round: &mut Round<'_>) {
    let reports = kill_in_pad(round, &[&[Role::Client]], round.size(8, 15));
    assert!(reports.iter().all(CellReport::succeeded), "the death of a client has cost a cell");
    kill_in_pad(round, &ANY, round.size(25, 50));
}

/// Returns the reports that the clients got, which have passed the audit.
fn kill_in_pad(round: &mut Round<'_>, choices: &[&[Role]], kills: u64) -> Vec<CellReport> {
    let (sandbox, pad) = (&**round.sandbox, &format!("pad-{}-{kills}", round.seed));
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
                    || (answers.load(Ordering::Relaxed) >= awaited
                        && !kill_at_random(sandbox, choices, &mut round.rng).is_empty())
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
    answered.into_iter().map(|(_, report)| report).collect()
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
