//! Following a cell for one call: its progress, its cancellation, and an answer in time.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use cellkeep_engine::{CellNumber, CellReport, CellRequest};
use cellkeep_lifecycle::{CellEvent, ClientError, Delivery, PadClient, PadName};
use cellkeep_spool::OutputCursor;
use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::{OwnedMutexGuard, oneshot};
use tokio::time::{Instant, interval_at, sleep};

use super::Server;
use super::advice::Advice;
use super::reply::{Reply, Transcript};
use super::tools::Introduced;
use crate::failure::Failure;

const PROGRESS_PERIOD: Duration = Duration::from_secs(1);

type Context = RequestContext<RoleServer>;
type Handler<'a> = &'a mut dyn FnMut(CellEvent) -> io::Result<()>;

/// A cell's output so far, and its report when it has one.
struct Watch {
    transcript: Arc<Mutex<Transcript>>,
    report: oneshot::Receiver<Result<CellReport, Failure>>,
    advice: Advice,
}

impl Server {
    /// `turn` is given up when the cell has its number. Cancelling the call cancels the cell.
    pub(super) async fn run_cell(
        &self,
        pad: &PadName,
        request: CellRequest,
        turn: OwnedMutexGuard<Introduced>,
        context: &Context,
    ) -> Result<Reply, Failure> {
        let (accept, accepted) = oneshot::channel();
        let mut accept = Some(accept);
        let mut watch = self.watch(pad, OutputCursor(0), move |client, on_event| {
            client.exec(request, Delivery::Stream, &mut |event| {
                if let (&CellEvent::Accepted(cell), Some(accept)) = (&event, accept.take()) {
                    let _ = accept.send(cell);
                }
                on_event(event)
            })
        })?;
        let Ok(cell) = accepted.await else { return watch.end().await };
        drop(turn);
        tokio::select! {
            reply = self.follow(cell, watch, context) => reply,
            () = context.ct.cancelled() => {
                // A client that has gone does not stop its cell.
                if !self.has_input_ended.load(Ordering::Relaxed) {
                    self.on(pad, move |client| client.cancel(Some(cell))).await?;
                }
                Ok(Reply::failure("the call was cancelled"))
            }
        }
    }

    /// Cancelling this call leaves the cell running.
    pub(super) async fn wait_for_cell(
        &self,
        pad: &PadName,
        cell: CellNumber,
        after: OutputCursor,
        context: &Context,
    ) -> Result<Reply, Failure> {
        let watch = self.watch(pad, after, move |client, on_event| client.wait(cell, Delivery::Stream, on_event))?;
        let followed = context.ct.run_until_cancelled(self.follow(cell, watch, context)).await;
        followed.unwrap_or_else(|| Ok(Reply::failure("the call was cancelled")))
    }

    /// The thread stays with the cell to its end, even if the call is answered sooner.
    fn watch(
        &self,
        pad: &PadName,
        after: OutputCursor,
        wait: impl FnOnce(&mut PadClient, Handler<'_>) -> Result<CellReport, ClientError> + Send + 'static,
    ) -> io::Result<Watch> {
        let (transcript, advice) = (Arc::new(Mutex::new(Transcript::after(after))), self.advice(pad));
        let (server, pad, written, (sender, report)) =
            (self.clone(), pad.clone(), transcript.clone(), oneshot::channel());
        let mut on_event = move |event| {
            if let CellEvent::Output(piece) = event {
                written.lock().push(&piece);
            }
            Ok(())
        };
        let work = move || drop(sender.send(server.clients.with(&pad, |client| wait(client, &mut on_event))));
        std::thread::Builder::new().name("cell".into()).spawn(work)?;
        Ok(Watch { transcript, report, advice })
    }

    async fn follow(&self, cell: CellNumber, mut watch: Watch, context: &Context) -> Result<Reply, Failure> {
        let transcript = watch.transcript.clone();
        tokio::select! {
            biased;
            reply = watch.end() => return reply,
            () = sleep(self.answer_after) => {}
            () = report_progress(cell, &transcript, context) => {}
        }
        Ok(Reply::running(cell, &transcript.lock(), &watch.advice))
    }
}

impl Watch {
    async fn end(&mut self) -> Result<Reply, Failure> {
        let report = (&mut self.report).await.map_err(io::Error::other)??;
        Ok(Reply::ended(report, &self.transcript.lock(), &self.advice))
    }
}

/// Tells a client that has asked for progress the seconds so far and the latest line. It never returns.
async fn report_progress(cell: CellNumber, transcript: &Mutex<Transcript>, context: &Context) {
    let Some(token) = context.meta.get_progress_token() else { return std::future::pending().await };
    let mut ticks = interval_at(Instant::now() + PROGRESS_PERIOD, PROGRESS_PERIOD);
    for seconds in 1u32.. {
        ticks.tick().await;
        let message = transcript.lock().last_line().map_or_else(|| format!("cell {cell} is running"), str::to_owned);
        let progress = ProgressNotificationParam::new(token.clone(), seconds.into()).with_message(message);
        let _ = context.peer.notify_progress(progress).await;
    }
}
