//! The one client API behind every front end.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use cellkeep_disk::{LogError, RealDisk};
use cellkeep_engine::{
    CallRecord, CellNumber, CellReport, CellRequest, GuestLibrary, HistoryEntry, HostTools, MAX_SOURCE_BYTES,
    PadSummary, Variable,
};
use cellkeep_process::wait_until_readable;
use cellkeep_protocol::{ProtocolError, Transport};
use cellkeep_spool::{OutputCursor, Piece};
use serde::de::DeserializeOwned;

use super::portable::PortableCall;
use super::relay::Loan;
use super::{Call, CellEvent, Delivery, Forked, KIND, OutputEnd, OutputQuery, PadState, PadStatus, Rewound, Stopped};
use crate::rendezvous::{Found, Seat};
use crate::wire::{Connection, Reply, read_value};
use crate::{Attempt, ClientError, Home, PadName};

/// How many keepers in a row may go away without a word before the client gives up.
const MOST_SILENT_KEEPERS: usize = 8;

const EXIT_PATIENCE: Duration = Duration::from_secs(10);

type Handler<'a> = &'a mut dyn FnMut(CellEvent) -> io::Result<()>;

/// A connection to one pad. It starts the keeper when it needs one, and if that dies it goes on
/// with the next, without running anything twice or repeating any output.
#[derive(Debug)]
pub struct PadClient {
    pub(super) home: Home,
    name: PadName,
    /// The attempt whose pad this is.
    pub(super) attempt: Option<Attempt>,
    connection: Option<Connection>,
    tools: Option<Arc<dyn HostTools>>,
    loan: Option<Loan>,
}

impl Clone for PadClient {
    /// Another client of the same pad, with a connection of its own.
    fn clone(&self) -> Self {
        Self {
            attempt: self.attempt.clone(),
            tools: self.tools.clone(),
            ..Self::new(self.home.clone(), self.name.clone())
        }
    }
}

pub(super) fn unreachable(error: io::Error) -> ClientError {
    ClientError::Unreachable(error.to_string())
}

impl PadClient {
    /// A client of that pad. Nothing is started or made yet.
    pub fn new(home: Home, name: PadName) -> Self {
        Self { home, name, attempt: None, connection: None, tools: None, loan: None }
    }

    /// A client of an attempt's pad. Nothing is started or made yet.
    pub fn for_attempt(home: Home, attempt: Attempt) -> Self {
        let name = attempt.task().pad_name();
        Self { attempt: Some(attempt), ..Self::new(home, name) }
    }

    /// The pad's name.
    pub fn name(&self) -> &PadName {
        &self.name
    }

    /// Offers `tools` to the cells that this client sends from now on, for as long as it lives.
    pub fn lend(&mut self, tools: Arc<dyn HostTools>) {
        if !self.tools.as_ref().is_some_and(|lent| Arc::ptr_eq(lent, &tools)) {
            (self.tools, self.loan) = (Some(tools), None);
        }
    }

    /// The tool calls of that cell, or of all that are kept, oldest first.
    pub fn calls(&mut self, cell: Option<CellNumber>) -> Result<Vec<CallRecord>, ClientError> {
        self.ask(Call::Calls(cell))
    }

    /// Runs a cell, making the pad if need be, and returns once its result is durable.
    pub fn run(&mut self, request: CellRequest) -> Result<CellReport, ClientError> {
        self.exec(request, Delivery::Report, &mut |_| Ok(()))
    }

    /// [`PadClient::run`], with a choice of how to wait.
    pub fn exec(
        &mut self,
        mut request: CellRequest,
        delivery: Delivery,
        on_event: Handler<'_>,
    ) -> Result<CellReport, ClientError> {
        // One character over the limit is enough for the engine to refuse it.
        request.code.truncate(request.code.ceil_char_boundary(MAX_SOURCE_BYTES + 1));
        self.call(Call::Exec { request, delivery, release: self.home.executables.release(), loan: None }, on_event)
    }

    /// The report of a cell that any client has sent.
    pub fn wait(
        &mut self,
        cell: CellNumber,
        delivery: Delivery,
        on_event: Handler<'_>,
    ) -> Result<CellReport, ClientError> {
        self.call(Call::Wait { cell, delivery, after: OutputCursor(0) }, on_event)
    }

    /// Reads a cell's output, late output included.
    pub fn output(
        &mut self,
        query: OutputQuery,
        on_piece: &mut dyn FnMut(Piece) -> io::Result<()>,
    ) -> Result<OutputEnd, ClientError> {
        self.call(Call::Output(query), &mut |event| {
            if let CellEvent::Output(piece) = event { on_piece(piece) } else { Ok(()) }
        })
    }

    /// Stops that cell or else the running one, and waits for its end. Returns its number, unless it had already ended.
    pub fn cancel(&mut self, cell: Option<CellNumber>) -> Result<Option<CellNumber>, ClientError> {
        self.ask(Call::Cancel(cell))
    }

    /// The pad's variables as of its last save.
    pub fn variables(&mut self) -> Result<Vec<Variable>, ClientError> {
        self.ask(Call::Variables)
    }

    /// Names for completion, as [`Engine::names`](cellkeep_engine::Engine::names) gives them. It makes the pad if need be.
    pub fn names(&mut self, path: Vec<String>, prefix: String) -> Result<Vec<String>, ClientError> {
        self.ask(Call::Names { path, prefix })
    }

    /// Where a line editor keeps what was typed, so that it goes with the pad. Only the keeper may make its folder.
    pub fn input_history_path(&self) -> PathBuf {
        self.home.pad(&self.name).join("repl-history")
    }

    /// Removes variables: all of them, or none if one is unknown.
    pub fn forget(&mut self, names: Vec<String>) -> Result<(), ClientError> {
        self.ask(Call::Forget(names))
    }

    /// The cells that have not expired, oldest first.
    pub fn history(&mut self) -> Result<Vec<HistoryEntry>, ClientError> {
        self.ask(Call::History)
    }

    /// Returns the pad's variables to their state after that cell.
    pub fn rewind(&mut self, cell: CellNumber) -> Result<Rewound, ClientError> {
        self.ask(Call::Rewind(cell))
    }

    /// Makes a new, independent pad with the state after that cell, or else the latest.
    pub fn fork(&mut self, new: PadName, at: Option<CellNumber>) -> Result<Forked, ClientError> {
        self.ask(Call::Fork { new, at })
    }

    /// The pad's processes. This starts nothing.
    pub fn status(&mut self) -> Result<PadStatus, ClientError> {
        self.ensure_exists()?;
        let old_guest = self.has_old_guest();
        if let Some(status) = self.ask_if_awake(Call::Status)? {
            return Ok(PadStatus { old_guest, ..status });
        }
        let cell = PadSummary::read(Arc::new(RealDisk), &self.home.pad(&self.name))?.last_cell;
        let cell = Some(cell).filter(|cell| cell.0 > 0);
        Ok(PadStatus {
            state: PadState::Asleep,
            cell,
            keeper_pid: None,
            guest_pid: None,
            handles: Vec::new(),
            old_guest,
        })
    }

    /// Puts the pad to sleep now, cancelling its cells, and returns when its processes have gone.
    pub fn stop(&mut self) -> Result<(), ClientError> {
        self.ensure_exists()?;
        self.while_asleep(|_, failure| {
            failure.map_or(Ok(()), |failure| {
                Err(ClientError::Refused(format!(
                    "the pad is asleep, but what changed since its last cell was not saved: {failure}"
                )))
            })
        })
    }

    /// Stops the pad and deletes it, with any guest that only it needed.
    pub fn remove(&mut self) -> Result<(), ClientError> {
        self.ensure_exists()?;
        self.while_asleep(|client, _| client.home.delete_pad(&client.name))?;
        Ok(GuestLibrary::remove_unused(&self.home.guests(), &self.home.pads())?)
    }

    /// Stops the keeper and keeps any other from starting while `work` runs, which is told if the last save failed.
    fn while_asleep<T>(
        &mut self,
        work: impl FnOnce(&Self, Option<String>) -> Result<T, ClientError>,
    ) -> Result<T, ClientError> {
        let (seat, mut failure) = (self.seat()?, None);
        loop {
            match seat.find().map_err(unreachable)? {
                Found::Keeper(stream) => self.connection = Some(Connection::initiate(stream).map_err(unreachable)?),
                Found::Vacancy(claim) => {
                    self.home.end_strays(&self.name);
                    let outcome = work(self, failure);
                    seat.vacate(claim);
                    return outcome;
                }
            }
            if let Some(stopped) = self.exchange::<Stopped>(&mut Call::Stop, &mut |_| Ok(()))? {
                stopped.keeper.wait_for_exit(EXIT_PATIENCE);
                failure = failure.or(stopped.failure);
            }
        }
    }

    pub(super) fn ensure_exists(&self) -> Result<(), ClientError> {
        if self.home.pad(&self.name).exists() { Ok(()) } else { Err(ClientError::NoSuchPad(self.name.clone())) }
    }

    fn seat(&self) -> Result<Seat, ClientError> {
        Ok(Seat::new(&self.home, KIND, self.name.as_str()).map_err(LogError::at(self.home.root()))?)
    }

    pub(super) fn ask<T: DeserializeOwned>(&mut self, call: Call) -> Result<T, ClientError> {
        self.call(call, &mut |_| Ok(()))
    }

    fn ask_if_awake<T: DeserializeOwned>(&mut self, mut call: Call) -> Result<Option<T>, ClientError> {
        self.connection = self
            .seat()?
            .connect()
            .and_then(|stream| stream.map(Connection::initiate).transpose())
            .map_err(unreachable)?;
        let answer = self.exchange(&mut call, &mut |_| Ok(()));
        // An attempt's other calls need a connection that began with its greeting.
        self.connection.take_if(|_| self.attempt.is_some());
        answer
    }

    fn call<T: DeserializeOwned>(&mut self, mut call: Call, on_event: Handler<'_>) -> Result<T, ClientError> {
        for _ in 0..MOST_SILENT_KEEPERS {
            if self.connection.is_none() {
                if !matches!(call, Call::Exec { .. } | Call::Names { .. } | Call::Portable(PortableCall::Import { .. }))
                {
                    self.ensure_exists()?;
                }
                (self.connection, self.loan) = (Some(self.connect()?), None);
                if let Some(mut greeting) = self.greeting()? {
                    self.exchange::<()>(&mut greeting, &mut |_| Ok(()))?;
                }
            }
            if let (Call::Exec { loan, .. }, Some(tools)) = (&mut call, &self.tools) {
                if self.loan.is_none() {
                    let stream = self.seat()?.connect().map_err(unreachable)?;
                    self.loan = stream.and_then(|stream| Loan::start(stream, tools.clone()).ok());
                }
                *loan = self.loan.as_ref().map(|loan| loan.id);
                // Only a keeper that is leaving takes no loan.
                self.connection.take_if(|_| loan.is_none());
            }
            if let Some(value) = self.exchange(&mut call, on_event)? {
                return Ok(value);
            }
        }
        Err(ClientError::Unreachable("it dies each time that it is started".to_owned()))
    }

    fn connect(&self) -> Result<Connection, ClientError> {
        let (seat, executables) = (self.seat()?, &self.home.executables);
        let stream = seat.find().and_then(|found| match found {
            Found::Keeper(stream) => Ok(stream),
            Found::Vacancy(claim) => {
                let arguments = [
                    KIND.as_ref(),
                    self.name.as_str().as_ref(),
                    executables.keeper.as_ref(),
                    executables.guest.as_ref(),
                ];
                seat.start_keeper(claim, &self.home, &arguments, None)
            }
        });
        stream.and_then(Connection::initiate).map_err(unreachable)
    }

    /// Makes the call once. If the keeper goes away, this gives `None` and leaves in `call` what remains to be asked.
    fn exchange<T: DeserializeOwned>(
        &mut self,
        call: &mut Call,
        on_event: Handler<'_>,
    ) -> Result<Option<T>, ClientError> {
        let Some(mut connection) = self.connection.take() else { return Ok(None) };
        let mut reply =
            connection.send(call).and_then(|()| connection.receive_after(|socket| wait_until_readable(socket)));
        loop {
            let event = match reply {
                Ok(Reply::Done(done)) => {
                    self.connection = Some(connection);
                    return read_value(done).map(Some);
                }
                Ok(Reply::Accepted(cell)) => CellEvent::Accepted(cell),
                Ok(Reply::Output(piece)) => CellEvent::Output(piece),
                Err(ProtocolError::Closed) => return Ok(None),
                Err(ProtocolError::Io(error)) => return Err(unreachable(error)),
                Err(error) => return Err(error.into()),
            };
            match (&mut *call, &event) {
                (&mut Call::Exec { delivery, .. }, &CellEvent::Accepted(cell)) => {
                    *call = Call::Wait { cell, delivery, after: OutputCursor(0) }
                }
                (Call::Wait { after, .. }, CellEvent::Output(piece)) => *after = piece.cursor,
                (Call::Output(query), CellEvent::Output(piece)) => {
                    query.limit -= piece.cursor.0 - piece.after.0;
                    query.after = piece.cursor;
                }
                _ => {}
            }
            on_event(event).map_err(ClientError::Handler)?;
            reply = connection.receive_after(|socket| wait_until_readable(socket));
        }
    }
}
