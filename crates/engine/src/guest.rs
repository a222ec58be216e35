//! The engine's side of one running guest.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use cellkeep_faults::Point;
use cellkeep_protocol::{Control, Start, StreamTransport, ToGuest, Transport};

use crate::pager::{HeapSource, Pager};
use crate::{EngineError, GuestBuild, GuestConnection, GuestLauncher, GuestProcess};

/// Why a guest is no more.
#[derive(Debug)]
pub(crate) enum Death {
    /// A part of its heap could not be read.
    NoHeap(String),
    Other(String),
}

#[derive(Debug)]
pub(crate) struct Guest {
    pub(crate) messages: StreamTransport<UnixStream>,
    /// A second descriptor of `messages`, to wait on without holding the pad.
    pub(crate) readiness: Arc<OwnedFd>,
    control: StreamTransport<UnixStream>,
    process: Box<dyn GuestProcess>,
    pub(crate) pager: Arc<Pager>,
    pub(crate) tree_mark: String,
}

impl Guest {
    /// Starts a guest on a checkpoint, or on a new heap.
    pub(crate) fn start(
        launcher: &dyn GuestLauncher,
        build: &GuestBuild,
        heap: Option<HeapSource>,
    ) -> Result<Self, EngineError> {
        let GuestConnection { messages, paging, control, tree_mark, process } = launcher.launch(build)?;
        Point::GuestLaunched.reach();
        control.set_nonblocking(true)?;
        let start = if heap.is_some() { Start::Wake } else { Start::Boot };
        let mut guest = Self {
            readiness: Arc::new(messages.try_clone()?.into()),
            messages: StreamTransport::initiate(messages)?,
            control: StreamTransport::initiate(control)?,
            process,
            pager: Pager::start(paging, heap)?,
            tree_mark,
        };
        guest.tell(&ToGuest::Hello(start));
        Ok(guest)
    }

    pub(crate) fn pid(&self) -> u32 {
        self.process.pid()
    }

    /// A failure to send means that the guest has died, which the next read finds out.
    pub(crate) fn tell(&mut self, message: &ToGuest) {
        let _ = self.messages.send(message);
    }

    /// A guest that does not take the order is killed when its grace is over.
    pub(crate) fn order(&mut self, order: &Control) {
        let _ = self.control.send(order);
    }

    pub(crate) fn end(mut self) -> Death {
        let ending = self.process.end();
        self.pager.failure().map_or(Death::Other(ending), |failure| Death::NoHeap(failure.to_string()))
    }
}
