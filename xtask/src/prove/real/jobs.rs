//! Jobs whose processes die: the command runs at most once, and output that was read stays.

use std::time::Duration;

use cellkeep_testkit::{Sandbox, until};

use super::victims::{Role, kill_at_random};
use super::{Ledger, succeed};
use crate::prove::round::{Count, Round, Tally};

const LINES: usize = 3000;

const CHOICES: [&[Role]; 5] =
    [&[Role::Client], &[Role::Keeper], &[Role::Deputy], &[Role::Keeper, Role::Deputy], &[Role::Command]];

/// Its arguments are the job's id and the count of lines.
const SCRIPT: &str = r#"echo "$0" >> "$0"; i=0; while [ $i -lt "$1" ]; do echo $((i += 1)); done"#;

fn start(sandbox: &Sandbox, id: &str) -> std::process::Output {
    sandbox.run(&["job", "start", "--id", id, "--", "sh", "-c", SCRIPT, id, &LINES.to_string()])
}

/// Starts a job until that is acknowledged, and returns what following it shows.
pub(super) fn start_and_follow(sandbox: &Sandbox, id: &str) -> Vec<u8> {
    until("the job starts", || start(sandbox, id).status.success());
    sandbox.run(&["job", "output", id, "--follow"]).stdout
}

/// Checks a job against what an earlier reader saw and what was killed, and returns whether it was lost.
pub(super) fn audit(sandbox: &Sandbox, id: &str, seen: &[u8], killed: &[Role], tally: &mut Tally) -> bool {
    let status = sandbox.json(&["job", "wait", id]);
    assert!(start(sandbox, id).status.success());
    assert_eq!(sandbox.json(&["job", "status", id]), status, "a job has changed since its end");
    let (output, count) = (sandbox.run(&["job", "output", id]).stdout, status["cursor"].as_u64().unwrap() as usize);
    assert!(output == String::from_iter((1..=count).map(|line| format!("{line}\n"))).as_bytes(), "wrong output");
    assert!(output.starts_with(seen), "output that was read is lost");
    let is_lost = status["state"] == "lost";
    let is_explained = match (status["state"].as_str(), status["signal"].as_str()) {
        (Some("lost"), _) => killed.contains(&Role::Keeper) || killed.contains(&Role::Deputy),
        (Some("exited"), Some("SIGKILL")) => killed.contains(&Role::Command),
        (Some("exited"), None) => status["exit_code"] == 0 && count == LINES,
        _ => false,
    };
    assert!(is_explained, "the deaths of {killed:?} do not explain {status}");
    assert!(Ledger::of(sandbox, id).has(id) || count == 0, "a job has output and never ran");
    succeed(sandbox, &["job", "rm", id]);
    tally.add(Count::Jobs, 1);
    tally.add(Count::LostJobs, is_lost.into());
    tally.observe(&(is_lost, count));
    is_lost
}

pub(in crate::prove) fn kill_jobs(round: &mut Round<'_>) {
    let (sandbox, mut jobs, mut any_is_lost) = (&**round.sandbox, 0, false);
    until("enough jobs have run, and one was lost", || {
        let id = format!("job-{}-{jobs}", round.seed);
        let (seen, killed) = std::thread::scope(|scope| {
            let client = scope.spawn(|| start_and_follow(sandbox, &id));
            let mut killed = Vec::new();
            while killed.len() < 2 && !client.is_finished() {
                std::thread::sleep(Duration::from_micros(round.rng.u64(..20_000)));
                killed.extend(kill_at_random(sandbox, &CHOICES, &mut round.rng));
            }
            (client.join().unwrap(), killed)
        });
        round.tally.add(Count::Kills, killed.len() as u64);
        any_is_lost |= audit(sandbox, &id, &seen, &killed, round.tally);
        until("no process is left", || sandbox.processes().is_empty());
        jobs += 1;
        jobs >= round.size(6, 10) && any_is_lost
    });
}
