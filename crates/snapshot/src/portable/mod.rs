//! Portable snapshots: named values in one JSON file, which any later release can read on any machine.
//!
//! Each variable is a part. What a part's body means is the guest's business.

mod caps;
mod file;
mod redaction;

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub use self::caps::{Caps, Trimmed};
pub use self::file::{SigningKey, SnapshotError};
pub use self::redaction::{Redactor, can_be_secret, is_secret_name, secret_values};

/// A pad's variables at one commit.
#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    /// Where it comes from.
    pub origin: Origin,
    /// The variables that it carries. Each needs only earlier ones.
    pub parts: Vec<Part>,
    /// Those that it does not.
    pub failed: Vec<Loss>,
}

/// One variable.
#[derive(Debug, Clone, Serialize)]
pub struct Part {
    /// Its name.
    pub name: String,
    /// The variables that hold objects which it refers to.
    pub needs: Vec<String>,
    /// Whether a secret in it was replaced.
    pub redacted: bool,
    /// Its value, and the objects that it was the first to reach.
    pub body: Box<RawValue>,
}

/// Something that cannot come back exactly.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loss {
    /// The variable.
    pub name: String,
    /// Why not.
    pub reason: String,
}

/// Which state of which pad a snapshot holds. It orders snapshots without any clock.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The pad's identity, which no other pad has.
    pub pad: String,
    /// How many times its state had been saved.
    pub commit: u64,
    /// The other pads whose snapshots it has taken in, each with the latest such commit.
    pub ancestors: BTreeMap<String, u64>,
}

impl Origin {
    /// Whether `other` holds nothing later than this does.
    pub fn covers(&self, other: &Self) -> bool {
        self.commit_of(&other.pad).is_some_and(|commit| commit >= other.commit)
    }

    /// Whether this is a state of `other`'s pad, or has taken one in.
    pub fn descends_from(&self, other: &Self) -> bool {
        self.commit_of(&other.pad).is_some()
    }

    /// Notes that the pad has imported a snapshot from `other`.
    pub fn take_in(&mut self, other: &Self) {
        for (pad, &commit) in other.ancestors.iter().chain([(&other.pad, &other.commit)]) {
            if *pad == self.pad {
                // Its store was put back to an earlier copy.
                self.commit = self.commit.max(commit);
            } else {
                let known = self.ancestors.entry(pad.clone()).or_default();
                *known = commit.max(*known);
            }
        }
    }

    fn commit_of(&self, pad: &str) -> Option<u64> {
        if pad == self.pad { Some(self.commit) } else { self.ancestors.get(pad).copied() }
    }
}

impl Snapshot {
    /// Moves variables to `failed`, with all that need them. Returns whether any did need them.
    fn leave_out(&mut self, losses: &[Loss]) -> bool {
        let reasons: HashMap<_, _> = losses.iter().map(|loss| (&loss.name, &loss.reason)).collect();
        let (mut kept, mut has_dependents) = (HashSet::new(), false);
        self.parts.retain(|part| {
            let reason = match (reasons.get(&part.name), part.needs.iter().find(|&need| !kept.contains(need))) {
                (Some(&reason), _) => reason.clone(),
                (None, Some(need)) => {
                    has_dependents = true;
                    format!("it shares objects with {need}")
                }
                (None, None) => {
                    kept.insert(part.name.clone());
                    return true;
                }
            };
            self.failed.push(Loss { name: part.name.clone(), reason });
            false
        });
        has_dependents
    }
}
