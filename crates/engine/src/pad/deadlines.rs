//! Time-outs, and what happens to a guest that does not obey.

use std::time::{Duration, Instant};

use cellkeep_protocol::{Control, StopReason};

use super::{Pad, Phase, Stop, Work};
use crate::guest::Death;

/// How long work waits behind a task that spins between cells.
pub(super) const MAKE_WAY_AFTER: Duration = Duration::from_secs(2);

/// How long a guest has to obey an order, before it is killed.
const GRACE: Duration = Duration::from_millis(500);

/// A guest that was just started has nothing to be busy with, so only a slow disk can delay it.
pub(super) const FRESH_GUEST_PATIENCE: Duration = Duration::from_secs(30);

/// How long a guest may be silent in the middle of a save.
pub(super) const SAVE_PATIENCE: Duration = Duration::from_secs(30);

/// That long from now, or never if the clock cannot count so far.
pub(super) fn after(delay: Duration) -> Option<Instant> {
    Instant::now().checked_add(delay)
}

impl Pad {
    pub(super) fn enforce_deadline(&mut self) {
        let is_due = self.deadline().is_some_and(|deadline| deadline <= Instant::now());
        let (true, Some(active), Some(guest)) = (is_due, &mut self.active, &mut self.guest) else { return };
        match (&active.phase, &active.work) {
            (Phase::Sent, _) => {
                guest.order(&Control::MakeWay);
                (active.phase, active.deadline) = (Phase::MakingWay, after(GRACE));
            }
            (Phase::Running, &Work::Cell { timeout, .. }) => self.stop_active(Stop::TimedOut(timeout)),
            (Phase::Running, &Work::Request { timeout, .. }) => {
                self.kill_guest(&format!("it passed its time limit of {timeout:?}, and was killed"));
            }
            (Phase::Stopping, _) => self.kill_guest("it did not stop when it was told to, and was killed"),
            _ => self.kill_guest("it did not answer, and was killed"),
        }
    }

    /// Ends the active cell. The first reason stands.
    pub(super) fn stop_active(&mut self, stop: Stop) {
        let Some(active) = self.active.as_mut().filter(|active| active.stop.is_none()) else { return };
        let reason = match active.stop.insert(stop) {
            Stop::Cancelled => StopReason::Cancelled,
            Stop::TimedOut(_) => StopReason::TimedOut,
            Stop::Output(_) => StopReason::Output,
        };
        if let (Some(guest), Some(cell)) = (&mut self.guest, active.work.cell()) {
            guest.order(&Control::Stop(cell, reason));
        }
        if matches!(active.phase, Phase::Running) {
            (active.phase, active.deadline) = (Phase::Stopping, after(GRACE));
        }
    }

    /// The guest has taken up the active work.
    pub(super) fn start_clock(&mut self) {
        let Some(active) = &mut self.active else { return };
        active.started = Instant::now();
        (active.phase, active.deadline) = match (&active.stop, &active.work) {
            (Some(_), _) => (Phase::Stopping, after(GRACE)),
            (None, &(Work::Cell { timeout, .. } | Work::Request { timeout, .. })) => (Phase::Running, after(timeout)),
        };
    }

    /// A guest that sends pages is not stuck, whatever waits behind the save.
    pub(super) fn note_save_progress(&mut self) {
        if let Some(active) = &mut self.active {
            let patience =
                if matches!(active.phase, Phase::Sent | Phase::MakingWay) { MAKE_WAY_AFTER } else { SAVE_PATIENCE };
            active.deadline = after(patience);
        }
    }

    fn kill_guest(&mut self, why: &str) {
        if let Some(Death::NoHeap(reason)) = self.end_guest() {
            return self.survive(Death::NoHeap(reason));
        }
        self.survive(Death::Other(why.to_owned()));
    }
}
