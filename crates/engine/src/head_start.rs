//! Starting a pad's guest while the pad is still being made or opened, which takes about as long.

use std::sync::Arc;
use std::thread::JoinHandle;

use parking_lot::Mutex;

use crate::{EngineError, GuestConnection};

type Launched = Result<GuestConnection, EngineError>;

/// Where a guest that was started early waits. Clones are the same place.
#[derive(Debug, Clone, Default)]
pub(crate) struct EarlyGuest(Arc<Mutex<Option<JoinHandle<Launched>>>>);

/// Dropping it ends the guest that was started early, unless an engine has taken that.
#[derive(Debug)]
#[must_use]
pub struct HeadStart(EarlyGuest);

impl EarlyGuest {
    pub(crate) fn start(&self, launch: impl FnOnce() -> Launched + Send + 'static) -> HeadStart {
        *self.0.lock() = std::thread::Builder::new().name("head start".into()).spawn(launch).ok();
        HeadStart(self.clone())
    }

    /// After a failure there is none, and an ordinary launch finds out why.
    pub(crate) fn take(&self) -> Option<GuestConnection> {
        let launching = self.0.lock().take()?;
        launching.join().ok()?.ok()
    }
}

impl Drop for HeadStart {
    fn drop(&mut self) {
        drop(self.0.take());
    }
}
