//! Showing that the proofs can fail.

use std::process::Command;

use cellkeep_faults::{BUG_VARIABLE, Bug};
use serde::Serialize;

use super::{PROOFS, Proof, in_parallel};

const SHOWN_CHARACTERS: usize = 100;

#[derive(Debug, Serialize)]
pub(super) struct Planted {
    bug: &'static str,
    proof: &'static str,
    /// What the proof said.
    pub(super) caught: Option<String>,
}

/// Runs each proof again for each of its bugs, in a process where that bug is planted.
pub(super) fn run(proofs: &[&Proof], seed: u64) -> Vec<Planted> {
    for bug in Bug::ALL {
        assert!(PROOFS.iter().any(|proof| proof.catches.contains(bug)), "no proof is meant to catch {bug:?}");
    }
    assert!(PROOFS.iter().all(|proof| !proof.catches.is_empty()), "nothing shows that each proof can fail");
    let pairs = proofs.iter().flat_map(|proof| proof.catches.iter().map(|bug| (bug.name(), proof.name)));
    in_parallel(&Vec::from_iter(pairs), |&(bug, proof)| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["prove", proof, "--quick", "--seed", &seed.to_string()]).env(BUG_VARIABLE, bug);
        let output = command.output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        let complaint = said.lines().skip_while(|line| !line.contains("panicked at")).nth(1);
        let caught = complaint.filter(|_| output.status.code() == Some(1));
        let caught = caught.map(|line| line.chars().take(SHOWN_CHARACTERS).collect::<String>());
        match &caught {
            Some(complaint) => println!("{bug:<18} caught by {proof}: {complaint}"),
            None => println!(
                "{bug:<18} MISSED by {proof}; replay with: {BUG_VARIABLE}={bug} cargo xtask prove {proof} --quick --seed {seed}"
            ),
        }
        Planted { bug, proof, caught }
    })
}
