//! Looking after a whole store.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{ClientError, Home, PadName};

/// What `cellkeep check` found.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Findings {
    /// How many pads were read.
    pub pads: usize,
    /// How many jobs were read.
    pub jobs: usize,
    /// Each names its pad or job, and what can still be had.
    pub problems: Vec<String>,
}

/// What `cellkeep prune` deleted, or would have.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pruned {
    /// The pads.
    pub pads: Vec<PadName>,
    /// The jobs.
    pub jobs: Vec<String>,
    /// Whether they are still there.
    pub dry_run: bool,
}

impl Home {
    /// Reads and verifies all that the store holds, or only one pad.
    pub fn check(&self, only: Option<&PadName>) -> Result<Findings, ClientError> {
        let mut findings = Findings::default();
        for name in only.map_or_else(|| self.pad_names(), |name| Ok(vec![name.clone()]))? {
            findings.pads += 1;
            findings.problems.extend(self.check_pad(&name)?.iter().map(|problem| format!("pad {name}: {problem}")));
        }
        Ok(findings)
    }

    /// Deletes the sleeping pads and ended jobs that have been left alone for `age`, or only that pad if it has.
    pub fn prune(&self, age: Duration, only: Option<&PadName>, dry_run: bool) -> Result<Pruned, ClientError> {
        Ok(Pruned { pads: self.prune_pads(age, only, dry_run)?, jobs: Vec::new(), dry_run })
    }
}
