//! What a proof is given, and what it adds to.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use cellkeep_testkit::Sandbox;
use fastrand::Rng;
use serde::{Serialize, Serializer};
use twox_hash::XxHash3_64;

/// One run of a proof.
pub(super) struct Round<'a> {
    pub(super) seed: u64,
    pub(super) rng: Rng,
    pub(super) is_quick: bool,
    pub(super) tally: &'a mut Tally,
    /// A proof's rounds share one store, because a new one copies the guest.
    pub(super) sandbox: &'a LazyLock<Sandbox>,
}

impl Round<'_> {
    pub(super) fn size<T>(&self, quick: T, full: T) -> T {
        if self.is_quick { quick } else { full }
    }
}

/// Something that proofs count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Count {
    PowerCuts,
    CutsInRecovery,
    FailedOperations,
    FailedReads,
    Kills,
    Cells,
    CrashedCells,
    Jobs,
    LostJobs,
    Programs,
    HeapWords,
    BitFlips,
    Truncations,
    ZeroedEnds,
    DamageReported,
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&serde_json::json!(self).as_str().unwrap_or_default().replace('_', " "))
    }
}

#[derive(Debug, Default, Serialize)]
pub(super) struct Tally {
    counts: BTreeMap<Count, u64>,
    /// Of all that the proof observed. It repeats with the seed, unless real processes race.
    #[serde(serialize_with = "as_hex")]
    hash: u64,
}

impl Tally {
    pub(super) fn add(&mut self, count: Count, amount: u64) {
        *self.counts.entry(count).or_default() += amount;
    }

    pub(super) fn of(&self, count: Count) -> u64 {
        self.counts.get(&count).copied().unwrap_or_default()
    }

    pub(super) fn observe(&mut self, value: &impl Hash) {
        let mut hasher = XxHash3_64::with_seed(self.hash);
        value.hash(&mut hasher);
        self.hash = hasher.finish();
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = Vec::from_iter(self.counts.iter().map(|(count, amount)| format!("{amount} {count}")));
        write!(f, "{:016x}  {}", self.hash, counts.join(", "))
    }
}

fn as_hex<S: Serializer>(hash: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{hash:016x}"))
}

/// Names what is being tried, if a check fails while this lives.
pub(super) struct Case(pub(super) String);

impl Drop for Case {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("  in the case of {}", self.0);
        }
    }
}
