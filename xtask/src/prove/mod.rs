//! `cargo xtask prove`. A proof is a function of a seed, which panics if a promise is broken.

mod harm;
mod real;
mod round;
mod sabotage;
mod simulated;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;
use std::time::Instant;

use cellkeep_faults::Bug;
use cellkeep_testkit::Sandbox;
use clap::builder::PossibleValuesParser;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;

pub(crate) use self::real::FEATURES;
use self::round::{Count, Round, Tally};
use self::simulated::{Branches, Checkpoints, Compactions, Logs, Pads, Snapshots, Spools, crashes, damage};
pub(crate) use self::simulated::{assert_whole_or_named, read_file, sample_snapshot, written_length};
use crate::workspace;

/// A full run fails if it has covered less.
const LEAST_COVERED: [(Count, u64); 2] = [(Count::PowerCuts, 100_000), (Count::Kills, 2000)];

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// Run only this proof
    #[arg(value_parser = PossibleValuesParser::new(PROOFS.iter().map(|proof| proof.name)))]
    layer: Option<String>,
    /// The seed of each proof's first round. Later rounds count on from it
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many rounds each proof runs
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    rounds: Option<u64>,
    /// Run one short round of each proof
    #[arg(long)]
    quick: bool,
    /// Plant known bugs one at a time, each of which a proof must catch
    #[arg(long, conflicts_with = "rounds")]
    sabotage: bool,
}

struct Proof {
    name: &'static str,
    /// In a full run.
    rounds: u64,
    round: fn(&mut Round<'_>),
    /// The planted bugs that its quick form must catch. Each proof has at least one.
    catches: &'static [Bug],
}

/// The slowest come first, so that the threads end together.
const PROOFS: &[Proof] = &[
    Proof { name: "kills", rounds: 40, round: real::kill_pads, catches: &[Bug::ForgetIds] },
    Proof { name: "pad", rounds: 1, round: crashes::<Pads>, catches: &[Bug::EffectBeforeSync] },
    Proof {
        name: "fault-points",
        rounds: 3,
        round: real::fault_points,
        catches: &[Bug::ForgetIds, Bug::RelaunchLostJob],
    },
    Proof { name: "store-damage", rounds: 6, round: real::damage_store, catches: &[Bug::IgnoreMark] },
    Proof { name: "transparency", rounds: 20, round: real::transparency, catches: &[Bug::MissTouchedPage] },
    Proof { name: "job-kills", rounds: 20, round: real::kill_jobs, catches: &[Bug::RelaunchLostJob] },
    Proof { name: "heap", rounds: 5, round: real::audit_heap, catches: &[Bug::StrayPointer] },
    Proof { name: "compaction", rounds: 3, round: crashes::<Compactions>, catches: &[Bug::CompactHistory] },
    Proof { name: "branches", rounds: 5, round: crashes::<Branches>, catches: &[Bug::SkipSync] },
    Proof { name: "checkpoints", rounds: 6, round: crashes::<Checkpoints>, catches: &[Bug::SkipSync] },
    Proof {
        name: "spool",
        rounds: 25,
        round: crashes::<Spools>,
        catches: &[Bug::PublishBeforeSync, Bug::PublishHalfALine, Bug::IgnoreQuota],
    },
    Proof { name: "log", rounds: 8, round: crashes::<Logs>, catches: &[Bug::SkipSync] },
    Proof { name: "snapshot", rounds: 15, round: crashes::<Snapshots>, catches: &[Bug::SkipSync] },
    Proof { name: "log-damage", rounds: 4, round: damage::<Logs>, catches: &[Bug::IgnoreMark] },
    Proof { name: "spool-damage", rounds: 4, round: damage::<Spools>, catches: &[Bug::IgnoreMark] },
    Proof { name: "checkpoint-damage", rounds: 4, round: damage::<Checkpoints>, catches: &[Bug::TrustDamagedBytes] },
    Proof { name: "compacted-damage", rounds: 1, round: damage::<Compactions>, catches: &[Bug::TrustDamagedBytes] },
    Proof { name: "snapshot-damage", rounds: 2, round: damage::<Snapshots>, catches: &[Bug::TrustDamagedBytes] },
];

#[derive(Debug, Serialize)]
struct Evidence {
    proof: &'static str,
    seeds: Vec<u64>,
    #[serde(flatten)]
    tally: Tally,
    seconds: f64,
    /// The command that replays the round that failed.
    failure: Option<String>,
}

pub(crate) fn run(options: &Options) -> bool {
    workspace::build_executables();
    let (commit, changes) = (workspace::git(&["rev-parse", "HEAD"]), workspace::git(&["status", "--porcelain"]));
    let is_chosen = |proof: &&Proof| options.layer.as_ref().is_none_or(|layer| layer == proof.name);
    let (proofs, start) = (Vec::from_iter(PROOFS.iter().filter(is_chosen)), Instant::now());
    // A failure under sabotage means something only if the same round holds without it.
    let evidence = in_parallel(&proofs, |proof| proof.run(options));
    let mut holds = evidence.iter().all(|evidence| evidence.failure.is_none());
    if Bug::ALL.iter().any(|bug| bug.is_planted()) {
        return holds;
    }
    let planted = if options.sabotage && holds { sabotage::run(&proofs, options.seed) } else { Vec::new() };
    holds &= planted.iter().all(|planted| planted.caught.is_some());

    let total = |count| evidence.iter().map(|evidence| evidence.tally.of(count)).sum::<u64>();
    let is_full = !options.is_quick() && options.layer.is_none() && options.rounds.is_none();
    for (count, least) in LEAST_COVERED {
        let is_short = is_full && total(count) < least;
        println!("{count}: {}{}", total(count), if is_short { format!(", short of {least}") } else { String::new() });
        holds &= !is_short;
    }
    let seconds = start.elapsed().as_secs_f64();
    let report = json!({
        "commit": commit, "dirty": changes.map(|changes| !changes.is_empty()), "quick": options.is_quick(),
        "holds": holds, "seconds": seconds, "proofs": evidence, "sabotage": planted,
    });
    let path = workspace::write_evidence("prove.json", format!("{report:#}\n").as_bytes());
    println!("{} after {seconds:.1} s; see {}", if holds { "All hold" } else { "FAILED" }, path.display());
    holds
}

impl Options {
    fn is_quick(&self) -> bool {
        self.quick || self.sabotage
    }
}

impl Proof {
    /// Runs its rounds up to the first that fails, and prints its line of the table.
    fn run(&self, options: &Options) -> Evidence {
        let (is_quick, start) = (options.is_quick(), Instant::now());
        let sandbox: LazyLock<_> = LazyLock::new(|| Sandbox::new(&workspace::executable("cellkeep")));
        let (mut tally, mut seeds, mut failure) = (Tally::default(), Vec::new(), None);
        for index in 0..options.rounds.unwrap_or(if is_quick { 1 } else { self.rounds }) {
            let seed = options.seed.wrapping_add(index);
            seeds.push(seed);
            // The log draws its salts from this.
            fastrand::seed(seed);
            let mut round =
                Round { seed, rng: fastrand::Rng::with_seed(seed), is_quick, tally: &mut tally, sandbox: &sandbox };
            if catch_unwind(AssertUnwindSafe(|| (self.round)(&mut round))).is_err() {
                let quick = if is_quick { " --quick" } else { "" };
                failure = Some(format!("cargo xtask prove {} --seed {seed} --rounds 1{quick}", self.name));
                break;
            }
        }
        let seconds = start.elapsed().as_secs_f64();
        match &failure {
            None => println!("{:<18} holds  {seconds:>6.1} s  {tally}", self.name),
            Some(replay) => println!("{:<18} FAILS  {seconds:>6.1} s  replay with: {replay}", self.name),
        }
        Evidence { proof: self.name, seeds, tally, seconds, failure }
    }
}

/// Maps the items on every core, and keeps their order.
fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let mut results = Vec::from_iter(items.iter().map(|_| None));
    let queue = Mutex::new(items.iter().zip(&mut results));
    let next = || queue.lock().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| std::iter::from_fn(next).for_each(|(item, result)| *result = Some(work(item))));
        }
    });
    results.into_iter().flatten().collect()
}
