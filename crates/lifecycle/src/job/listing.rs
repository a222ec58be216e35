//! The jobs in a store.

use std::io;

use cellkeep_disk::{Disk, LogError, RealDisk};
use serde::Serialize;

use super::{JobClient, JobError, JobStatus};
use crate::{ClientError, Home, JobId};

/// One line of `cellkeep job ls`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum JobListing {
    /// A job, with its state and the time of its end.
    Readable(JobStatus),
    /// A job that can only be removed.
    Unreadable {
        /// Its id.
        id: JobId,
        /// Why it cannot be read.
        problem: String,
    },
}

impl Home {
    pub(crate) fn job_ids(&self) -> Result<Vec<JobId>, ClientError> {
        let names = match RealDisk.list(&self.jobs()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            names => names.map_err(LogError::at(&self.jobs()))?,
        };
        Ok(names.into_iter().filter_map(|name| name.try_into().ok()).collect())
    }

    /// Every job, oldest first. This starts nothing.
    pub fn list_jobs(&self) -> Result<Vec<JobListing>, ClientError> {
        let listing = |id: JobId| match JobClient::new(self.clone(), id.clone()).status() {
            Ok(status) => Some(JobListing::Readable(status)),
            Err(ClientError::Job(JobError::NoSuchJob(_))) => None,
            Err(error) => Some(JobListing::Unreadable { id, problem: error.to_string() }),
        };
        let mut jobs: Vec<_> = self.job_ids()?.into_iter().filter_map(listing).collect();
        jobs.sort_by_cached_key(|job| match job {
            JobListing::Readable(status) => (status.started_ms, status.id.clone()),
            JobListing::Unreadable { id, .. } => (0, id.clone()),
        });
        Ok(jobs)
    }
}
