//! Looking after a whole store.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::{ClientError, EventCursor, Home, JobClient, JobId, JobListing, PadName, Paging};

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
    pub jobs: Vec<JobId>,
    /// Whether they are still there.
    pub dry_run: bool,
}

impl Home {
    /// Reads and verifies all that the store holds, or only one pad.
    pub fn check(&self, only: Option<&PadName>) -> Result<Findings, ClientError> {
        let (mut findings, mut guests) = (Findings::default(), Default::default());
        for name in only.map_or_else(|| self.pad_names(), |name| Ok(vec![name.clone()]))? {
            findings.pads += 1;
            findings
                .problems
                .extend(self.check_pad(&name, &mut guests)?.iter().map(|problem| format!("pad {name}: {problem}")));
        }
        for id in if only.is_none() { self.job_ids()? } else { Vec::new() } {
            let job = JobClient::new(self.clone(), id.clone());
            let read =
                job.events(EventCursor(0), u64::MAX).and_then(|_| job.output(Paging::default(), &mut |_| Ok(())));
            findings.jobs += 1;
            findings.problems.extend(read.err().map(|error| format!("job {id}: {error}")));
        }
        Ok(findings)
    }

    /// Deletes the sleeping pads and ended jobs that have been left alone for `age`, or only that pad if it has.
    pub fn prune(&self, age: Duration, only: Option<&PadName>, dry_run: bool) -> Result<Pruned, ClientError> {
        let mut pruned = Pruned { pads: self.prune_pads(age, only, dry_run)?, jobs: Vec::new(), dry_run };
        for job in if only.is_none() { self.list_jobs()? } else { Vec::new() } {
            if let JobListing::Readable(job) = job
                && job.ended_ms.is_some_and(|ended_ms| is_older(ended_ms, age))
            {
                if !dry_run {
                    JobClient::new(self.clone(), job.id.clone()).remove()?;
                }
                pruned.jobs.push(job.id);
            }
        }
        Ok(pruned)
    }
}

/// Whether that time, in milliseconds since 1970, is at least `age` ago.
pub(crate) fn is_older(unix_ms: u64, age: Duration) -> bool {
    (SystemTime::UNIX_EPOCH + Duration::from_millis(unix_ms)).elapsed().is_ok_and(|elapsed| elapsed >= age)
}
