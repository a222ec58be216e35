//! Answering one client's calls. Nothing that the client does or fails to do here reaches the engine.

use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use cellkeep_engine::{CellNumber, Engine, EngineError, Progress};
use cellkeep_process::{ProcessId, has_hung_up, wait_until_readable};
use cellkeep_protocol::{ProtocolError, Transport};
use cellkeep_spool::{OutputCursor, Replay};

use super::keeper::Keeper;
use super::portable::PortableCall;
use super::{Call, Delivery, Forked, OutputEnd, OutputQuery, PadState, PadStatus, Rewound, Stopped};
use crate::ClientError;
use crate::wire::{Connection, HANG_UP_CHECK, Reply};

pub(super) fn connection(keeper: &Arc<Keeper>, stream: UnixStream) -> Result<(), ProtocolError> {
    let mut client = Connection::accept(stream);
    loop {
        let call = match client.receive_after(|socket| wait_until_readable(socket)) {
            Err(ProtocolError::Message(_)) => {
                let refusal = "the pad's keeper is of an older release and cannot do that; run `cellkeep stop` first";
                return client.send(&Reply::Done(Err(refusal.to_owned())));
            }
            Ok(Call::Lend(loan)) => return keeper.loans.hold(loan, client),
            call => call?,
        };
        let Some(_visit) = keeper.visit(!matches!(call, Call::Status | Call::Portable(PortableCall::Join(_)))) else {
            return Ok(());
        };
        match answer(keeper, &mut client, call) {
            Ok(reply) => client.send(&reply)?,
            // Closing the connection sends the client on to the next keeper.
            Err(ClientError::Engine(EngineError::Stopped)) => return Ok(()),
            Err(ClientError::Protocol(error)) => return Err(error),
            Err(error) => client.send(&Reply::Done(Err(error.to_string())))?,
        }
    }
}

fn answer(keeper: &Arc<Keeper>, client: &mut Connection, call: Call) -> Result<Reply, ClientError> {
    Ok(match call {
        Call::Exec { request, delivery, release, loan } => {
            if release != keeper.release && keeper.close_if_unused() {
                return Err(EngineError::Stopped.into());
            }
            let (engine, head_start) = keeper.engine_for_cell()?;
            keeper.duties.prepare(&engine, &request.caller)?;
            // A loan to an earlier keeper is made again when the client comes back.
            let tools = loan.map(|loan| keeper.loans.get(loan).ok_or(EngineError::Stopped)).transpose()?;
            // A client that has gone does not stop its cell.
            let cell = engine.submit_with_tools(request, tools, |cell| drop(client.send(&Reply::Accepted(cell))))?;
            drop(head_start);
            deliver(&engine, client, cell, delivery, OutputCursor(0))?
        }
        Call::Wait { cell, delivery, after } => {
            let engine = keeper.engine(false)?;
            engine.ensure_kept(cell)?;
            deliver(&engine, client, cell, delivery, after)?
        }
        Call::Output(query) => Reply::value(&send_output(&*keeper.engine(false)?, client, query)?),
        Call::Cancel(cell) => {
            let engine = keeper.engine(false)?;
            let cancelled = engine.cancel(cell)?;
            cancelled.map(|cell| engine.watch(cell, None, None)).transpose()?;
            Reply::value(&cancelled)
        }
        Call::Variables => Reply::value(&keeper.engine(false)?.variables()?),
        Call::Names { path, prefix } => Reply::value(&keeper.engine(true)?.names(&path, &prefix)?),
        Call::Forget(names) => Reply::value(&keeper.engine(false)?.forget(&names)?),
        Call::History => Reply::value(&keeper.engine(false)?.history()?),
        Call::Rewind(cell) => Reply::value(&Rewound { cell, ended_handles: keeper.engine(false)?.rewind(cell)? }),
        Call::Fork { new, at } => Reply::value(&Forked { cell: keeper.fork(&new, at)?, pad: new }),
        Call::Calls(cell) => Reply::value(&keeper.engine(false)?.calls(cell)?),
        Call::Lend(_) => unreachable!("a loan takes over its connection before any visit"),
        Call::Portable(call) => keeper.answer_portable(call)?,
        Call::Status => {
            let activity = keeper.engine(false)?.activity();
            Reply::value(&PadStatus {
                state: if activity.running.is_some() { PadState::Running } else { PadState::Idle },
                cell: activity.running.or(Some(activity.last_cell)).filter(|cell| cell.0 > 0),
                keeper_pid: Some(std::process::id()),
                guest_pid: activity.guest_pid,
                handles: activity.handles,
                old_guest: false,
            })
        }
        Call::Stop => {
            let failure = keeper.open_engine().and_then(|engine| engine.stop().err()).map(|error| error.to_string());
            keeper.close();
            Reply::value(&Stopped { keeper: ProcessId::of(std::process::id()).map_err(EngineError::from)?, failure })
        }
    })
}

fn deliver(
    engine: &Engine,
    client: &mut Connection,
    cell: CellNumber,
    delivery: Delivery,
    after: OutputCursor,
) -> Result<Reply, ClientError> {
    let progress = match delivery {
        Delivery::Report => watch(engine, client, cell, None)?,
        Delivery::Detach => {
            // Taken first, so that a cell which has only just arrived reads as running, however short it is.
            let progress = engine.watch(cell, None, Some(Duration::ZERO))?;
            engine.sync_arrivals().inspect_err(|_| drop(engine.cancel(Some(cell))))?;
            progress
        }
        Delivery::Stream => {
            let mut progress = watch(engine, client, cell, Some(after))?;
            let mut replay = engine.replay(cell, progress.own_output(), after)?;
            loop {
                send_pieces(client, &mut replay, u64::MAX)?;
                if progress.has_ended() {
                    break progress;
                }
                progress = watch(engine, client, cell, Some(replay.cursor()))?;
                replay.extend(progress.own_output());
            }
        }
    };
    Ok(Reply::value(&engine.report(progress)?))
}

/// Waits until the cell has ended or has published past `seen`, for as long as the client is there to hear of it.
fn watch(
    engine: &Engine,
    client: &Connection,
    cell: CellNumber,
    seen: Option<OutputCursor>,
) -> Result<Progress, ClientError> {
    loop {
        let progress = engine.watch(cell, seen, Some(HANG_UP_CHECK))?;
        if progress.has_ended() || seen.is_some_and(|seen| progress.output.cursor > seen) {
            return Ok(progress);
        }
        if has_hung_up(client.stream()) {
            return Err(ProtocolError::Closed.into());
        }
    }
}

fn send_output(engine: &Engine, client: &mut Connection, query: OutputQuery) -> Result<OutputEnd, ClientError> {
    engine.ensure_output_kept(query.cell)?;
    let mut progress = engine.watch(query.cell, None, Some(Duration::ZERO))?;
    let mut replay = engine.replay(query.cell, progress.output, query.after)?;
    let last = query.after.0.saturating_add(query.limit);
    loop {
        send_pieces(client, &mut replay, last)?;
        if !query.follow || progress.has_ended() || replay.cursor().0 == last {
            return Ok(OutputEnd { cursor: replay.cursor(), more: replay.has_more() });
        }
        progress = watch(engine, client, query.cell, Some(replay.cursor()))?;
        replay.extend(progress.output);
    }
}

/// Sends what is published, up to the entry `last`.
fn send_pieces(client: &mut Connection, replay: &mut Replay, last: u64) -> Result<(), ClientError> {
    while let Some(piece) = replay.next_piece(last - replay.cursor().0).map_err(EngineError::from)? {
        client.send(&Reply::Output(piece))?;
    }
    Ok(())
}
