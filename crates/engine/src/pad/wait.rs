//! What the thread that drives a pad sleeps on, so that callers wake it only when they must.

use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::time::Instant;

use cellkeep_process::Alarm;

use super::Pad;
use super::deadlines::MAKE_WAY_AFTER;

#[derive(Debug, Clone, Default)]
pub(crate) struct Wait {
    guest: Option<Arc<OwnedFd>>,
    has_unsent_bytes: bool,
    until: Option<Instant>,
}

impl Pad {
    /// What the next step needs to wait for.
    pub(crate) fn wait(&self) -> Wait {
        Wait {
            guest: self.guest.as_ref().map(|guest| guest.readiness.clone()),
            has_unsent_bytes: self.guest.as_ref().is_some_and(|guest| guest.messages.queued_bytes() > 0),
            until: self.deadline(),
        }
    }
}

impl Wait {
    /// Makes a wait that has no deadline end in time for the first one of any cell that comes soon after `last_work`.
    pub(crate) fn lingering(self, last_work: Instant) -> Self {
        let soon = Some(last_work + MAKE_WAY_AFTER).filter(|&soon| soon > Instant::now());
        Self { until: self.until.or(soon), ..self }
    }

    /// Whether a thread in this wait will wake for all that `needed` asks.
    pub(crate) fn covers(&self, needed: &Self) -> bool {
        self.guest.as_ref().map(Arc::as_ptr) == needed.guest.as_ref().map(Arc::as_ptr)
            && self.has_unsent_bytes >= needed.has_unsent_bytes
            && needed.until.is_none_or(|needed| self.until.is_some_and(|until| until <= needed))
    }

    pub(crate) fn block(self, alarm: &Alarm) {
        let timeout = self.until.map(|until| until.saturating_duration_since(Instant::now()));
        match &self.guest {
            Some(socket) if self.has_unsent_bytes => alarm.wait_or_transfer(socket.as_fd(), timeout),
            Some(socket) => drop(alarm.wait_or_read(socket.as_fd(), timeout)),
            None => alarm.wait(timeout),
        }
    }
}
