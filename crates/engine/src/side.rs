//! Guests that answer one request and go. They never delay the live guest, and work when it is stuck.

use std::time::Duration;

use cellkeep_protocol::{FromGuest, GuestRequest, Stream, ToGuest, Transport};
use cellkeep_snapshot::CheckpointStore;
use serde::de::DeserializeOwned;

use crate::guest::{Death, Guest};
use crate::pager::HeapSource;
use crate::{EngineError, GuestBuild, GuestLauncher, Limits};

pub(crate) fn request(name: &str, input: &impl serde::Serialize, save: bool) -> GuestRequest {
    let input = serde_json::to_string(input).expect("plain data encodes");
    GuestRequest { name: name.to_owned(), input, memory_bytes: Limits::default().memory_bytes, save, caller: None }
}

/// Reads a guest's JSON.
pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> Result<T, EngineError> {
    serde_json::from_str(json).map_err(|error| EngineError::Guest(error.to_string()))
}

/// How long a request may take, unless its caller says.
pub(crate) fn patience() -> Duration {
    Limits::default().timeout
}

/// A request that only has the guest save.
pub(crate) fn save_request() -> GuestRequest {
    request("nothing", &(), true)
}

/// Stages a message if it is part of a save, and otherwise gives it back.
pub(crate) fn stage(store: &mut dyn CheckpointStore, message: FromGuest) -> Option<FromGuest> {
    match message {
        FromGuest::Released(chunks) => chunks.into_iter().for_each(|chunk| store.stage_release(chunk)),
        FromGuest::Pages(pages) => store.stage_pages(pages.chunk, pages.mask, &pages.bytes),
        other => return Some(other),
    }
    None
}

/// Wakes a guest from a checkpoint for one request, and returns its JSON answer.
pub(crate) fn ask(
    launcher: &dyn GuestLauncher,
    build: &GuestBuild,
    heap: HeapSource,
    request: GuestRequest,
) -> Result<String, EngineError> {
    ask_and_listen(launcher, build, heap, request).map(|(answer, _)| answer)
}

/// [`ask`], which also returns what the guest printed.
pub(crate) fn ask_and_listen(
    launcher: &dyn GuestLauncher,
    build: &GuestBuild,
    heap: HeapSource,
    request: GuestRequest,
) -> Result<(String, Vec<u8>), EngineError> {
    let mut printed = Vec::new();
    let hear = |message| match message {
        FromGuest::Answer(answer) => Some(answer),
        FromGuest::Output(_, Stream::Stdout, bytes) => {
            printed.extend(bytes);
            None
        }
        _ => None,
    };
    let answer = converse(Guest::start(launcher, build, Some(heap))?, request, hear)?;
    Ok((answer.map_err(EngineError::Refused)?, printed))
}

/// Boots a guest for one request that saves. Returns its JSON answer, and the messages that [`stage`] its whole heap.
pub(crate) fn boot_and_ask(
    launcher: &dyn GuestLauncher,
    build: &GuestBuild,
    request: GuestRequest,
) -> Result<(String, Vec<FromGuest>), EngineError> {
    let (mut answer, mut save) = (None, Vec::new());
    let hear = |message| {
        match message {
            FromGuest::Saved { .. } => return answer.take(),
            FromGuest::Answer(given) => answer = Some(given),
            other => save.push(other),
        }
        None
    };
    let answer = converse(Guest::start(launcher, build, None)?, request, hear)?;
    Ok((answer.map_err(EngineError::Refused)?, save))
}

/// Boots a guest, and stages its whole heap in `store`.
pub(crate) fn boot(
    launcher: &dyn GuestLauncher,
    build: &GuestBuild,
    store: &mut dyn CheckpointStore,
) -> Result<(), EngineError> {
    let saved = |message| matches!(stage(store, message), Some(FromGuest::Saved { .. })).then_some(());
    converse(Guest::start(launcher, build, None)?, save_request(), saved)
}

fn converse<T>(
    mut guest: Guest,
    request: GuestRequest,
    mut hear: impl FnMut(FromGuest) -> Option<T>,
) -> Result<T, EngineError> {
    guest.messages.stream().set_read_timeout(Some(patience()))?;
    guest.tell(&ToGuest::Request(request));
    loop {
        match guest.messages.receive().map(&mut hear) {
            Ok(Some(done)) => return Ok(done),
            Ok(None) => {}
            Err(error) => {
                return Err(match guest.end() {
                    Death::NoHeap(reason) => EngineError::Damaged(reason),
                    Death::Other(ending) => EngineError::Guest(format!("{error} ({ending})")),
                });
            }
        }
    }
}
