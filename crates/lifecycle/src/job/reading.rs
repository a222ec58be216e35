//! Reading a job's status, output and events, straight from its files.

use std::io;
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use cellkeep_disk::RealDisk;
use cellkeep_spool::{Extent, LogSpool, OutputCursor, Piece, Replay, SpoolError, SpoolReader};

use super::client::{Subscription, unreachable};
use super::journal::{End, Journal, Summary, now_ms};
use super::{CHANNEL, EventCursor, EventPage, JobClient, JobError, JobOutcome, JobState, JobStatus};
use crate::rendezvous::{Claim, Found};
use crate::{ClientError, OutputEnd};

/// Which part of a job's output or events to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Paging<Cursor> {
    /// The entry or event before the first that is wanted.
    pub after: Cursor,
    /// How many at most.
    pub limit: u64,
    /// Whether to go on until the job has ended.
    pub follow: bool,
}

impl<Cursor: Default> Default for Paging<Cursor> {
    /// All that there is now.
    fn default() -> Self {
        Self { after: Cursor::default(), limit: u64::MAX, follow: false }
    }
}

impl JobClient {
    /// How the job stands. This costs the same for a job of any size.
    pub fn status(&self) -> Result<JobStatus, ClientError> {
        self.describe(self.look()?.0)
    }

    /// Waits until the job has ended and its processes have gone.
    pub fn wait(&self) -> Result<JobStatus, ClientError> {
        self.wait_with(|_| Ok(()))
    }

    /// The same, showing each connection to `before_wait`. To give up, shut it down and fail the next call.
    pub(crate) fn wait_with(
        &self,
        before_wait: impl Fn(&UnixStream) -> io::Result<()>,
    ) -> Result<JobStatus, ClientError> {
        loop {
            match self.look()? {
                (_, Some(keeper)) => {
                    before_wait(&keeper).map_err(ClientError::Handler)?;
                    Subscription::new(keeper)?.wait_for_exit();
                }
                (job, None) => return self.describe(job),
            }
        }
    }

    /// Reads the job's output. However long `on_piece` takes, the job is not slowed.
    pub fn output(
        &self,
        paging: Paging<OutputCursor>,
        on_piece: &mut dyn FnMut(Piece) -> io::Result<()>,
    ) -> Result<OutputEnd, ClientError> {
        let (last, mut replay) = (paging.after.0.saturating_add(paging.limit), None::<Replay>);
        self.read_on(|job| {
            let extent = self.extent(job)?;
            let replay = match &mut replay {
                Some(replay) => replay,
                none => none.insert(self.spool().replay(CHANNEL, extent, paging.after)?),
            };
            replay.extend(extent);
            while let Some(piece) = replay.next_piece(last - replay.cursor().0)? {
                on_piece(piece).map_err(ClientError::Handler)?;
            }
            let end = OutputEnd { cursor: replay.cursor(), more: replay.has_more() };
            Ok((!paging.follow || job.end.is_some() || end.cursor.0 == last).then_some(end))
        })
    }

    /// At most `limit` of the events that follow `after`.
    pub fn events(&self, after: EventCursor, limit: u64) -> Result<EventPage, ClientError> {
        page(&mut self.look()?.0, after, limit)
    }

    /// The same, a page at a time as they happen, until the job has ended. No page is empty.
    pub fn follow_events(
        &self,
        mut after: EventCursor,
        mut limit: u64,
        on_page: &mut dyn FnMut(EventPage) -> io::Result<()>,
    ) -> Result<(), ClientError> {
        self.read_on(|job| {
            let page = page(job, after, limit)?;
            if let Some(last) = page.events.last() {
                (after, limit) = (last.event, limit - page.events.len() as u64);
                on_page(page).map_err(ClientError::Handler)?;
            }
            Ok((job.end.is_some() || limit == 0).then_some(()))
        })
    }

    /// Calls `read` now and after each change, until it gives a value, as it must for a job that has ended.
    fn read_on<T>(
        &self,
        mut read: impl FnMut(&mut Summary) -> Result<Option<T>, ClientError>,
    ) -> Result<T, ClientError> {
        loop {
            let (mut job, keeper) = self.look()?;
            if let Some(value) = read(&mut job)? {
                return Ok(value);
            }
            let subscription = Subscription::new(keeper.ok_or(JobError::NotRunning)?)?;
            while subscription.wait_for_change() {
                if let Some(value) = read(&mut self.read()?)? {
                    return Ok(value);
                }
            }
        }
    }

    pub(super) fn read(&self) -> Result<Summary, ClientError> {
        Summary::read(&self.folder)?.ok_or_else(|| self.missing())
    }

    /// The job, with a connection to its keeper unless it has ended.
    pub(super) fn look(&self) -> Result<(Summary, Option<UnixStream>), ClientError> {
        match Summary::read(&self.folder)? {
            Some(job) if job.end.is_some() => return Ok((job, None)),
            None if !self.folder.events().exists() => return Err(self.missing()),
            _ => {}
        }
        let seat = self.seat()?;
        match seat.find().map_err(unreachable)? {
            Found::Keeper(keeper) => self.read().map(|job| {
                let keeper = job.end.is_none().then_some(keeper);
                (job, keeper)
            }),
            Found::Vacancy(claim) => {
                let settled = self.settle(&claim);
                seat.vacate(claim);
                Ok((settled?.ok_or_else(|| self.missing())?, None))
            }
        }
    }

    /// Reads a job that has no keeper. If it never ended, this kills what is left of it and records it as lost.
    pub(super) fn settle(&self, _: &Claim) -> Result<Option<Summary>, ClientError> {
        // Opening a log commits what was synced but not yet sealed, which a power cut may leave.
        let mut journal = Journal::open(&self.folder)?;
        let mut job = match Summary::read(&self.folder)? {
            Some(job) if job.end.is_none() => job,
            settled => return Ok(settled),
        };
        cellkeep_process::end_marked(&job.manifest.tree_mark);
        LogSpool::open(Arc::new(RealDisk), &self.folder.output())?;
        let (outcome, output) = (JobOutcome::new(JobState::Lost, None), self.spool().published(CHANNEL)?);
        if journal.record_end(outcome.clone(), output).is_ok() {
            return Ok(Summary::read(&self.folder)?);
        }
        // On a full disk the job can still be read, and a later client records its end.
        job.end = Some(End { outcome, output, time_ms: now_ms() });
        Ok(Some(job))
    }

    pub(super) fn describe(&self, job: Summary) -> Result<JobStatus, ClientError> {
        let (Extent { cursor, bytes, .. }, is_running) = (self.extent(&job)?, job.end.is_none());
        Ok(JobStatus {
            id: self.id().clone(),
            cursor,
            bytes,
            epoch: job.head.epoch,
            event: job.head.event,
            worker_pid: job.worker.filter(|_| is_running).map(|worker| worker.pid),
            keeper_pid: is_running.then_some(job.manifest.keeper.pid),
            command: job.manifest.command.iter().map(|word| word.to_string_lossy().into_owned()).collect(),
            started_ms: job.manifest.started_ms,
            ended_ms: job.end.as_ref().map(|end| end.time_ms),
            outcome: job.end.map_or(JobOutcome::new(JobState::Running, None), |end| end.outcome),
        })
    }

    fn extent(&self, job: &Summary) -> Result<Extent, SpoolError> {
        job.end.as_ref().map_or_else(|| self.spool().published(CHANNEL), |end| Ok(end.output))
    }

    fn spool(&self) -> SpoolReader {
        SpoolReader::new(Arc::new(RealDisk), &self.folder.output())
    }

    fn missing(&self) -> ClientError {
        JobError::NoSuchJob(self.id().clone()).into()
    }
}

fn page(job: &mut Summary, after: EventCursor, limit: u64) -> Result<EventPage, ClientError> {
    let end = job.head.event;
    let left = end.0.checked_sub(after.0).ok_or(JobError::PastTheEnd { asked: after, end })?;
    Ok(EventPage { events: job.events(after, limit)?, more: left > limit })
}
