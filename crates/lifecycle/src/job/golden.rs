//! A job's keeper outlives an upgrade, so what it says and stores is held still here. No line of a
//! golden file may change: a new call, answer or event adds one.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use cellkeep_protocol::{Decoder, Nonce, encode};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::journal::{Manifest, StoredEvent};
use super::*;
use crate::wire::Reply;

fn process() -> ProcessId {
    serde_json::from_value(json!({ "pid": 300, "started_ticks": 70_000 })).unwrap()
}

/// One line for each message: its envelope, and what that is read as.
fn envelopes<T: Serialize + DeserializeOwned + std::fmt::Debug>(messages: &[T]) -> String {
    let line = |message| {
        let (mut bytes, mut decoder) = (Vec::new(), Decoder::new());
        encode(message, Nonce([7; 16]), &mut bytes).unwrap();
        decoder.push(&bytes);
        let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        format!("{hex} {:?}\n", decoder.next_message::<T>().unwrap().unwrap())
    };
    messages.iter().map(line).collect()
}

#[test]
fn calls_keep_their_bytes() {
    let caller = Caller::new("/d".into(), [("A".into(), "b".into())]);
    let command = vec!["ls".into(), "-l".into()];
    insta::assert_snapshot!(envelopes(&[
        Call::Start(JobRequest { command, caller, quota_bytes: 8 << 20, takes_input: true }),
        Call::Subscribe,
        Call::Lease { controller: process() },
        Call::Input { epoch: Epoch(2), bytes: vec![10, 255], close: true },
        Call::Cancel { epoch: Some(Epoch(2)), controller: process() },
        Call::Cancel { epoch: None, controller: process() },
    ]));
}

#[test]
fn answers_keep_their_bytes() {
    let answers = [
        Ok(Epoch(2)),
        Err(JobError::CannotStart("ls".into())),
        Err(JobError::NotRunning),
        Err(JobError::WrongEpoch { given: Epoch(1), current: Epoch(2) }),
        Err(JobError::InputClosed),
        Err(JobError::Unrecorded("full".into())),
    ];
    let replies = answers.iter().map(Reply::value).chain([Reply::Done(Err("refused".into()))]);
    insta::assert_snapshot!(envelopes(&Vec::from_iter(replies)));
}

#[test]
fn records_keep_their_text() {
    let ended = |state, status: Option<i32>| JobOutcome::new(state, status.map(ExitStatus::from_raw));
    let failed =
        |reason| JobOutcome { reason: Some(reason), error: Some("why".into()), ..ended(JobState::Failed, Some(9)) };
    let kinds = [
        EventKind::Start { worker: process(), keeper: process() },
        EventKind::Lease { controller: process() },
        EventKind::Input { bytes: 5, close: true },
        EventKind::Cancel,
        EventKind::End(ended(JobState::Exited, Some(3 << 8))),
        EventKind::End(ended(JobState::Cancelled, Some(15))),
        EventKind::End(ended(JobState::Lost, None)),
        EventKind::End(failed(FailureReason::Quota)),
        EventKind::End(failed(FailureReason::Io)),
    ];
    let manifest = Manifest { command: vec!["ls".into()], keeper: process(), tree_mark: "mark".into(), started_ms: 1 };
    let events = kinds.map(|kind| StoredEvent {
        output: matches!(kind, EventKind::End(_)).then(Default::default),
        event: JobEvent { event: EventCursor(4), kind, epoch: Epoch(2), time_ms: 1 },
    });
    let events = events.map(|event| serde_json::to_string(&event).unwrap()).join("\n");
    insta::assert_snapshot!(format!("{}\n{events}", serde_json::to_string(&manifest).unwrap()));
}
