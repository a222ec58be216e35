//! Ctrl-C, which cancels the cell that this process is waiting for.

use std::sync::Arc;
use std::{io, thread};

use cellkeep_engine::CellNumber;
use cellkeep_lifecycle::PadClient;
use parking_lot::Mutex;
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;

/// When Ctrl-C ends this process instead.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Leave {
    /// The first one holds for every later cell too.
    OnSecond,
    BetweenCells,
    Never,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Awaited {
    Nothing,
    /// A cell that has no number yet.
    Sent,
    Cell(CellNumber),
}

#[derive(Debug)]
pub(super) struct Interrupts(Arc<Mutex<State>>);

#[derive(Debug)]
struct State {
    client: PadClient,
    leave: Leave,
    awaited: Awaited,
    is_interrupted: bool,
}

impl Interrupts {
    pub(super) fn listen(client: PadClient, leave: Leave) -> io::Result<Self> {
        let state = Arc::new(Mutex::new(State { client, leave, awaited: Awaited::Nothing, is_interrupted: false }));
        let (mut signals, shared) = (Signals::new([SIGINT])?, state.clone());
        let listen = move || signals.forever().try_for_each(|_| shared.lock().interrupt());
        thread::Builder::new().name("interrupt".into()).spawn(listen)?;
        Ok(Self(state))
    }

    pub(super) fn set(&self, awaited: Awaited) {
        let mut state = self.0.lock();
        state.awaited = awaited;
        if awaited == Awaited::Sent && state.leave != Leave::OnSecond {
            state.is_interrupted = false;
        }
        state.cancel_if_due();
    }

    pub(super) fn has_come(&self) -> bool {
        self.0.lock().is_interrupted
    }
}

impl State {
    fn interrupt(&mut self) -> io::Result<()> {
        let must_leave = match self.leave {
            Leave::OnSecond => self.is_interrupted,
            Leave::BetweenCells => self.awaited == Awaited::Nothing,
            Leave::Never => false,
        };
        if must_leave {
            return signal_hook::low_level::emulate_default_handler(SIGINT);
        }
        self.is_interrupted = true;
        self.cancel_if_due();
        Ok(())
    }

    fn cancel_if_due(&self) {
        if let (true, Awaited::Cell(cell)) = (self.is_interrupted, self.awaited) {
            let mut client = self.client.clone();
            // If the cancellation fails, the cell's own report still comes and says how it ended.
            thread::spawn(move || client.cancel(Some(cell)).is_ok());
        }
    }
}
