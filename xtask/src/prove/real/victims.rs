//! Choosing processes to kill, and knowing what each one was.

use cellkeep_process::{KEEPER_NAME, ProcessId, Signal};
use cellkeep_testkit::Sandbox;
use fastrand::Rng;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Client,
    /// A keeper, or a process that is about to become a keeper or its deputy.
    Keeper,
    /// A pad's guest, or a job's reaper.
    Deputy,
    /// What a deputy has started.
    Command,
}

impl Role {
    /// Between its fork and its exec a process has its parent's name, so the name alone would take
    /// a job's command for its reaper, and a keeper for a client.
    fn of(process: ProcessId) -> Option<Self> {
        let is_deputy = |name: &str| name.ends_with("cellkeep-guest") || name == "cellkeep-reaper";
        match (process.ancestors().next()?, process.name()) {
            (parent, _) if is_deputy(&parent.name()) => Some(Self::Command),
            (parent, _) if parent.pid == std::process::id() => Some(Self::Client),
            (_, name) if is_deputy(&name) => Some(Self::Deputy),
            (_, name) if name == KEEPER_NAME || name.ends_with("cellkeep") => Some(Self::Keeper),
            _ => None,
        }
    }
}

/// Picks one of the choices, and kills a process of the sandbox in each of its roles. Returns those that it found.
pub(super) fn kill_at_random(sandbox: &Sandbox, choices: &[&[Role]], rng: &mut Rng) -> Vec<Role> {
    let mut processes = sandbox.processes();
    rng.shuffle(&mut processes);
    let find = |&role| Some((role, processes.iter().copied().find(|&process| Role::of(process) == Some(role))?));
    let victims = Vec::from_iter(choices[rng.usize(..choices.len())].iter().filter_map(find));
    victims.into_iter().filter(|(_, victim)| victim.signal(Signal::KILL)).map(|(role, _)| role).collect()
}
