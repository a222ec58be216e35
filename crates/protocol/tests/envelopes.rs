//! The codec under any split and any damage, and the bytes that old guests depend on.

use cellkeep_protocol::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const NONCE: Nonce = Nonce([7; 16]);

fn stream(messages: &[impl serde::Serialize]) -> Vec<u8> {
    let mut bytes = Vec::new();
    messages.iter().for_each(|message| encode(message, NONCE, &mut bytes).unwrap());
    bytes
}

fn decode_all<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Result<Vec<Vec<u8>>, ProtocolError> {
    let (mut decoder, mut messages) = (Decoder::expecting(NONCE), Vec::new());
    for part in parts {
        decoder.push(part);
        while let Some(message) = decoder.next_message()? {
            messages.push(message);
        }
    }
    Ok(messages)
}

fn messages() -> impl Strategy<Value = Vec<Vec<u8>>> {
    prop::collection::vec(prop::collection::vec(any::<u8>(), 0..40), 1..5)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_split_decodes_the_same(messages in messages()) {
        let bytes = stream(&messages);
        for at in 1..=bytes.len() {
            prop_assert_eq!(&decode_all([&bytes[..at], &bytes[at..]]).unwrap(), &messages);
            prop_assert_eq!(&decode_all(bytes.chunks(at)).unwrap(), &messages);
        }
    }

    #[test]
    fn a_flipped_bit_in_length_nonce_checksum_or_payload_is_refused(messages in messages(), bit in 0..8u8) {
        let bytes = stream(&messages);
        for at in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[at] ^= 1u8 << bit;
            prop_assert!(matches!(decode_all([&damaged[..]]), Err(ProtocolError::Checksum)));
        }
    }

    #[test]
    fn a_whole_envelope_with_another_nonce_is_refused(other in any::<[u8; 16]>()) {
        let mut bytes = Vec::new();
        encode(&vec![1u8], Nonce(other), &mut bytes).unwrap();
        prop_assert!(matches!(decode_all([&bytes[..]]), Err(ProtocolError::Nonce)));
    }
}

#[test]
fn a_whole_header_with_a_huge_length_or_a_later_version_is_refused() {
    let with = |at: usize| {
        let mut bytes = stream(&[vec![1u8]]);
        bytes[at] = 0xFF;
        let checksum = crc32fast::hash(&bytes[..26]);
        bytes[26..30].copy_from_slice(&checksum.to_le_bytes());
        decode_all([&bytes[..]])
    };
    assert!(matches!(with(3), Err(ProtocolError::Length(_))));
    assert!(matches!(with(4), Err(ProtocolError::Version(255))));
}

/// One line for each message: its bytes may never change, and a new message adds a line.
fn golden(messages: &[impl serde::Serialize + std::fmt::Debug]) -> String {
    let line = |message| {
        let hex: String = stream(std::slice::from_ref(message)).iter().map(|byte| format!("{byte:02x}")).collect();
        format!("{} {} {message:?}\n", &hex[..60], &hex[60..])
    };
    messages.iter().map(line).collect()
}

#[test]
fn messages_to_the_guest_keep_their_bytes() {
    let caller = Caller::new("/d".into(), [("A".into(), "b".into())]);
    insta::assert_snapshot!(golden(&[
        ToGuest::Hello(Start::Boot),
        ToGuest::Hello(Start::Wake),
        ToGuest::Run(Run { cell: CellNumber(300), code: "1".into(), caller, memory_bytes: 1 << 31 }),
        ToGuest::Proceed(Err("no".into())),
        ToGuest::Confirm { committed: true },
        ToGuest::Request(GuestRequest {
            name: "vars".into(),
            input: "0".into(),
            memory_bytes: 1,
            save: true,
            caller: None
        }),
        ToGuest::Return { handle: 7, outcome: Ok("1".into()) },
    ]));
}

#[test]
fn control_messages_keep_their_bytes() {
    insta::assert_snapshot!(golden(&[
        Control::Stop(CellNumber(1), StopReason::Cancelled),
        Control::Stop(CellNumber(1), StopReason::TimedOut),
        Control::Stop(CellNumber(1), StopReason::Output),
        Control::MakeWay,
    ]));
}

#[test]
fn messages_from_the_guest_keep_their_bytes() {
    let error = CellError { line: Some(2), column: Some(3), stack: vec!["f".into()], ..CellError::new("E", "m") };
    let call = |request| FromGuest::Call { handle: 7, cell: CellNumber(1), request };
    insta::assert_snapshot!(golden(&[
        FromGuest::Started,
        FromGuest::Output(CellNumber(1), Stream::Stderr, vec![10]),
        FromGuest::WantEffect,
        FromGuest::Finished(Ending::Value(Some("1".into())), std::time::Duration::from_micros(1_000_300)),
        FromGuest::Finished(Ending::Error(error), std::time::Duration::from_micros(1_000_300)),
        FromGuest::Finished(Ending::Stopped(None), std::time::Duration::from_micros(1_000_300)),
        FromGuest::Answer(Ok("[]".into())),
        FromGuest::Released(vec![70_000]),
        FromGuest::Pages(Pages { chunk: 2, mask: 0x8001, bytes: vec![1, 2] }),
        FromGuest::Saved { handles: vec!["timer".into()] },
        FromGuest::Handles(vec!["timer".into()]),
        FromGuest::Notice("n".into()),
        call(HostRequest::Tool { name: "t".into(), input: "{}".into() }),
        call(HostRequest::Descriptions),
        call(HostRequest::Records(Some(CellNumber(2)))),
        call(HostRequest::Job { name: "wait".into(), input: "{}".into() }),
        FromGuest::Abandoned(CellNumber(1)),
        FromGuest::Image(Image { mime_type: "image/png".into(), data: "AA==".into() }),
    ]));
}
