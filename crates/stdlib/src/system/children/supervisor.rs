//! Following a child, and then its descendants, to their end.
//!
//! JavaScript hears of it in events: output to echo, the child's exit, and, if it left descendants, their end.

use std::future::pending;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::sync::Arc;
use std::time::Duration;

use cellkeep_guest::{OpResult, OpValue, record};
use cellkeep_process::{Family, ProcessId, Signal};
use serde::Deserialize;
use serde_bytes::ByteBuf;
use tokio::net::unix::pipe::Receiver;
use tokio::sync::mpsc::Sender;
use tokio::time::{sleep, timeout};
use tokio::{join, select, try_join};

use super::Stream;
use super::outputs::{Output, Overflow};
use crate::system::errno::system_error;
use crate::system::pipes::write_all;
use crate::system::text_or_bytes;

/// How long a child that has broken a limit gets to end by itself, after its signal.
const KILL_GRACE: Duration = Duration::from_secs(2);

/// How long after a child's exit its descendants' output still counts as its own.
const OUTPUT_GRACE: Duration = Duration::from_millis(50);

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Limits {
    timeout_ms: Option<u64>,
    /// For each output that is kept.
    most_bytes: usize,
    /// Whether an overflow gives what fitted, or nothing.
    truncates: bool,
    kill_signal: i32,
    /// Whether the exit is told only once the kept outputs have ended, which descendants can delay.
    waits_for_output: bool,
    as_text: bool,
}

#[derive(Debug)]
pub(super) struct Supervisor {
    pub(super) family: Arc<Family>,
    pub(super) limits: Limits,
    pub(super) events: Sender<OpResult<OpValue>>,
}

impl Supervisor {
    pub(super) async fn run(self, [stdin, stdout, stderr]: [Option<OwnedFd>; 3], streams: [Stream; 3], input: ByteBuf) {
        let feed = async {
            if let Some(pipe) = stdin {
                // A child need not read its input.
                let _ = write_all(pipe, &input).await;
            }
            pending().await
        };
        let follow = async {
            let output = |pipe, stream| Output::new(pipe, stream, self.limits.most_bytes, self.events.clone());
            self.follow(&mut [output(stdout, streams[1])?, output(stderr, streams[2])?]).await
        };
        let outcome: io::Result<()> = select! { outcome = follow => outcome, never = feed => never };
        if let Err(error) = outcome {
            let _ = self.events.send(Err(system_error(error, "wait", &[]))).await;
        }
    }

    async fn follow(&self, outputs: &mut [Output; 2]) -> io::Result<()> {
        let time_is_up = async {
            match self.limits.timeout_ms {
                Some(milliseconds) => sleep(Duration::from_millis(milliseconds)).await,
                None => pending().await,
            }
        };
        let mut broken_limit = select! {
            outcome = self.finish(outputs) => outcome?.err().map(|Overflow| "ENOBUFS"),
            () = time_is_up => Some("ETIMEDOUT"),
        };
        if broken_limit.is_some() {
            self.stop(outputs).await?;
        }
        if settle(outputs).await.is_err() {
            broken_limit.get_or_insert("ENOBUFS");
        }
        let status = self.family.reap()?.ok_or(io::ErrorKind::TimedOut)?;
        let mut orphans = self.family.orphans();
        let mut kept = outputs.each_mut().map(Output::take);
        if broken_limit == Some("ENOBUFS") && !self.limits.truncates {
            kept = Default::default();
        }
        let [stdout, stderr] = kept.map(|bytes| text_or_bytes(bytes, self.limits.as_text));
        let exit = record! {
            "exitCode": status.code(), "signal": status.signal(), "stdout": stdout, "stderr": stderr,
            "brokenLimit": broken_limit, "isLast": orphans.is_empty(),
        };
        let _ = self.events.send(Ok(exit)).await;
        if orphans.is_empty() {
            return Ok(());
        }
        while let Some(&orphan) = orphans.first() {
            while_reading(outputs, exit_of(orphan)).await.unwrap_or(Ok(()))?;
            orphans = self.family.orphans();
        }
        let _ = settle(outputs).await;
        let _ = self.events.send(Ok(record! { "isLast": true })).await;
        Ok(())
    }

    /// Waits for the child's own end.
    async fn finish(&self, outputs: &mut [Output; 2]) -> io::Result<Result<(), Overflow>> {
        match while_reading(outputs, exit_of(self.family.id())).await {
            Ok(exited) => exited?,
            Err(overflow) => return Ok(Err(overflow)),
        }
        let wait_for = async |output: &mut Output| {
            if self.limits.waits_for_output && output.is_kept() { output.read_to_end().await } else { Ok(()) }
        };
        let [stdout, stderr] = outputs;
        Ok(try_join!(wait_for(stdout), wait_for(stderr)).map(drop))
    }

    async fn stop(&self, outputs: &mut [Output; 2]) -> io::Result<()> {
        self.family.signal(Signal::from_named_raw(self.limits.kill_signal).unwrap_or(Signal::TERM), true);
        let _ = timeout(KILL_GRACE, while_reading(outputs, exit_of(self.family.id()))).await;
        let family = self.family.clone();
        Ok(tokio::task::spawn_blocking(move || family.end()).await?)
    }
}

async fn exit_of(process: ProcessId) -> io::Result<()> {
    let Some(descriptor) = process.descriptor() else { return Ok(()) };
    Receiver::from_owned_fd_unchecked(descriptor)?.readable().await
}

async fn while_reading<T>([stdout, stderr]: &mut [Output; 2], work: impl Future<Output = T>) -> Result<T, Overflow> {
    select! {
        done = work => Ok(done),
        Err(overflow) = async { try_join!(stdout.read_to_end(), stderr.read_to_end()) } => Err(overflow),
    }
}

/// Reads all that has been written so far, and what follows within a moment.
async fn settle([stdout, stderr]: &mut [Output; 2]) -> Result<(), Overflow> {
    let settle = async |output: &mut Output| {
        output.catch_up().await?;
        timeout(OUTPUT_GRACE, output.read_to_end()).await.unwrap_or(Ok(()))
    };
    let (first, second) = join!(settle(stdout), settle(stderr));
    first.and(second)
}
