//! Jobs whose processes die: the command runs at most once, and output that was read stays.

use std::time::Duration;

use cellkeep_testkit::{Sandbox, until};

use super::kills::kill_at_random;
use super::{Ledger, succeed};
use crate::prove::round::{Count, Round, Tally};

const LINES: usize = 3000;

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

/// Checks a job against what an earlier reader saw, and returns whether it was lost.
pub(super) fn audit(sandbox: &Sandbox, id: &str, seen: &[u8], tally: &mut Tally) -> bool {
    let status = sandbox.json(&["job", "wait", id]);
    assert!(start(sandbox, id).status.success());
    assert_eq!(sandbox.json(&["job", "status", id]), status, "a job has changed since its end");
    let (output, count) = (sandbox.run(&["job", "output", id]).stdout, status["cursor"].as_u64().unwrap() as usize);
    assert!(output == String::from_iter((1..=count).map(|line| format!("{line}\n"))).as_bytes(), "wrong output");
    assert!(output.starts_with(seen), "output that was read is lost");
    let is_lost = status["state"] == "lost";
    assert!(is_lost || (status["state"] == "exited" && status["exit_code"] == 0 && count == LINES), "{status}");
    assert!(Ledger::of(sandbox, id).has(id) || count == 0, "a job has output and never ran");
    succeed(sandbox, &["job", "rm", id]);
    tally.add(Count::Jobs, 1);
    tally.add(Count::LostJobs, is_lost.into());
    tally.observe(&(is_lost, count));
    is_lost
}

pub(in crate::prove) fn kill_jobs(round: &mut Round<'_>) {
    let sandbox = &**round.sandbox;
    for index in 0..round.size(6, 10) {
        let id = format!("job-{}-{index}", round.seed);
        let seen = std::thread::scope(|scope| {
            let client = scope.spawn(|| start_and_follow(sandbox, &id));
            let mut kills = 0;
            while kills < 2 && !client.is_finished() {
                std::thread::sleep(Duration::from_micros(round.rng.u64(..20_000)));
                kills += u64::from(kill_at_random(sandbox, &mut round.rng));
            }
            round.tally.add(Count::Kills, kills);
            client.join().unwrap()
        });
        audit(sandbox, &id, &seen, round.tally);
        until("no process is left", || sandbox.processes().is_empty());
    }
}
