//! `cargo xtask fuzz`: seeded mutation of valid input, on stable Rust. A target panics if its parser misbehaves.

mod mutate;
mod storage;
mod text;

use std::panic::catch_unwind;
use std::time::{Duration, Instant};

use clap::builder::PossibleValuesParser;
use fastrand::Rng;

use crate::workspace;

/// Inputs that a parser accepts are mutated further, up to this many.
const MOST_KEPT: usize = 256;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// Fuzz only this parser
    #[arg(value_parser = PossibleValuesParser::new(TARGETS.iter().map(|target| target.name)))]
    target: Option<String>,
    /// How long to fuzz each one
    #[arg(long, default_value_t = 10)]
    seconds: u64,
    /// Try exactly this many inputs on each instead
    #[arg(long, conflicts_with = "seconds")]
    runs: Option<u64>,
    /// The same seed gives the same inputs
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

struct Target {
    name: &'static str,
    /// Valid inputs.
    corpus: fn() -> Vec<Vec<u8>>,
    /// Returns whether the input was accepted.
    parse: fn(&[u8]) -> bool,
}

const TARGETS: &[Target] = &[
    Target { name: "envelope", corpus: text::payloads, parse: text::envelope },
    Target { name: "log", corpus: storage::segments, parse: storage::log },
    Target { name: "framing", corpus: storage::outputs, parse: storage::framing },
    Target { name: "batch", corpus: storage::batches, parse: storage::batch },
    Target { name: "root", corpus: storage::roots, parse: storage::root },
    Target { name: "blob", corpus: storage::blobs, parse: storage::blob },
    Target { name: "snapshot", corpus: text::snapshots, parse: text::snapshot },
    Target { name: "transform", corpus: text::sources, parse: text::transform },
];

pub(crate) fn run(options: &Options) -> bool {
    let chosen = TARGETS.iter().filter(|target| options.target.as_ref().is_none_or(|name| name == target.name));
    chosen.filter(|target| !target.fuzz(options)).count() == 0
}

impl Target {
    fn fuzz(&self, options: &Options) -> bool {
        let (name, seed) = (self.name, options.seed);
        // The log draws its salts from this.
        fastrand::seed(seed);
        let (mut rng, mut corpus) = (Rng::with_seed(seed), (self.corpus)());
        assert!(corpus.iter().all(|input| (self.parse)(input)), "{name} refuses a valid input");
        let (valid, start, mut runs, mut accepted) = (corpus.len(), Instant::now(), 0, 0);
        while options.runs.map_or(start.elapsed() < Duration::from_secs(options.seconds), |most| runs < most) {
            let input = mutate::mutate(&corpus, if rng.bool() { valid } else { corpus.len() }, &mut rng);
            runs += 1;
            match catch_unwind(|| (self.parse)(&input)) {
                Ok(false) => {}
                Ok(true) => {
                    accepted += 1;
                    if corpus.len() < valid + MOST_KEPT {
                        corpus.push(input);
                    } else {
                        corpus[valid + rng.usize(..MOST_KEPT)] = input;
                    }
                }
                Err(_) => {
                    let path = workspace::write_evidence(&format!("{name}.input"), &input);
                    let replay = format!("cargo xtask fuzz {name} --seed {seed} --runs {runs}");
                    println!("{name:<10} FAILS  on {}; replay with: {replay}", path.display());
                    return false;
                }
            }
        }
        println!("{name:<10} holds  {runs} inputs, {accepted} of them accepted");
        true
    }
}
