//! Threads that encode chunks during a large save, when compression is what it waits for.

use std::sync::mpsc::{self, Receiver, SyncSender};

use cellkeep_disk::{LogError, LogReader};

use super::blob::BlobRef;
use super::chunk::Version;

/// The store's own thread also receives, checksums and writes, so it could not keep more than this busy.
const MOST_THREADS: usize = 3;
const QUEUED_FOR_EACH: usize = 8;

/// New pages for a chunk.
#[derive(Debug)]
pub(super) struct Job {
    pub(super) chunk: u32,
    pub(super) old: Option<BlobRef>,
    pub(super) mask: u64,
    pub(super) pages: Vec<u8>,
}

/// A chunk, and the blob to store for it.
pub(super) type Encoded = Result<(u32, Vec<u8>), LogError>;

/// Dropping it ends the threads and loses what they have not handed over.
#[derive(Debug)]
pub(super) struct Encoders {
    queues: Vec<SyncSender<Job>>,
    results: Receiver<Encoded>,
}

impl Encoders {
    /// One thread for each spare core. There may be none.
    pub(super) fn start(log: &LogReader) -> Self {
        let spare_cores = std::thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
        let (results_in, results) = mpsc::channel();
        let start = |_| {
            let ((queue, jobs), results, mut log) =
                (mpsc::sync_channel::<Job>(QUEUED_FOR_EACH), results_in.clone(), log.clone());
            let mut encode = move |Job { chunk, old, mask, pages }| {
                Ok((chunk, Version::read(&mut log, old)?.change(&mut log, chunk, mask, &pages)?.stored))
            };
            let work = move || jobs.into_iter().try_for_each(|job| results.send(encode(job))).is_ok();
            std::thread::Builder::new().name("encoder".into()).spawn(work).ok().map(|_| queue)
        };
        Self { queues: (0..spare_cores.min(MOST_THREADS)).filter_map(start).collect(), results }
    }

    /// Hands the job to a thread that has room for it, and says whether one had.
    pub(super) fn offer(&self, job: Job) -> bool {
        let refused = |job, queue: &SyncSender<Job>| match queue.try_send(job) {
            Ok(()) => None,
            Err(mpsc::TrySendError::Full(job) | mpsc::TrySendError::Disconnected(job)) => Some(job),
        };
        self.queues.iter().try_fold(job, refused).is_none()
    }

    /// What is ready now.
    pub(super) fn ready(&self) -> Vec<Encoded> {
        self.results.try_iter().collect()
    }

    /// Waits for all the rest.
    pub(super) fn finish(self) -> Vec<Encoded> {
        drop(self.queues);
        self.results.into_iter().collect()
    }
}
