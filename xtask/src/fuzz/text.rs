//! The parsers of messages, snapshots and source.

use cellkeep_protocol::{
    Caller, CellError, CellNumber, Decoder, Ending, FromGuest, Nonce, Pages, ProtocolError, Run, Stream, ToGuest,
    encode,
};
use cellkeep_snapshot::{Caps, Snapshot};
use cellkeep_transform::{CellTransform, ModuleOptions, OxcTransform, transform_module};
use oxc::allocator::Allocator;
use oxc::parser::Parser;
use oxc::semantic::SemanticBuilder;
use oxc::span::SourceType;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde::ser::SerializeTuple;

use crate::prove::{FEATURES, assert_whole_or_named, sample_snapshot};

const SNAPSHOT_COMMIT: u64 = 3;

pub(super) fn to_bincode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard()).unwrap()
}

pub(super) fn payloads() -> Vec<Vec<u8>> {
    let (cell, caller) = (CellNumber(300), Caller::new("/d".into(), [("A".into(), "b".into())]));
    let error = CellError { line: Some(2), stack: vec!["f".into()], ..CellError::new("E", "m") };
    vec![
        to_bincode(&ToGuest::Run(Run { cell, code: "1".into(), caller, memory_bytes: 1 << 31 })),
        to_bincode(&FromGuest::Output(cell, Stream::Stderr, b"line\n".into())),
        to_bincode(&FromGuest::Finished(Ending::Error(error), std::time::Duration::from_millis(1))),
        to_bincode(&FromGuest::Released(vec![1, 70_000])),
        to_bincode(&FromGuest::Pages(Pages { chunk: 2, mask: 1, bytes: vec![1, 2] })),
    ]
}

/// Encodes as exactly these bytes.
struct Verbatim<'a>(&'a [u8]);

impl Serialize for Verbatim<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tuple = serializer.serialize_tuple(self.0.len())?;
        self.0.iter().try_for_each(|byte| tuple.serialize_element(byte))?;
        tuple.end()
    }
}

/// The input is tried as a payload in a whole envelope, and as what is written over that envelope's start.
pub(super) fn envelope(input: &[u8]) -> bool {
    fn decode<T: DeserializeOwned>(bytes: &[u8], step: usize) -> Result<Option<T>, ProtocolError> {
        let mut decoder = Decoder::new();
        let mut messages = bytes.chunks(step).map(|part| {
            decoder.push(part);
            decoder.next_message()
        });
        messages.find_map(Result::transpose).transpose()
    }
    let (mut whole, step) = (Vec::new(), 1 + input.len() % 7);
    encode(&Verbatim(input), Nonce([7; 16]), &mut whole).unwrap();
    let overwritten = [input, &whole[input.len()..]].concat();
    assert!(overwritten == whole || !matches!(decode::<()>(&overwritten, step), Ok(Some(()))), "a bad header passed");
    let (to, from) = (decode::<ToGuest>(&whole, step), decode::<FromGuest>(&whole, step));
    assert!(!matches!(to, Ok(None)) && !matches!(from, Ok(None)), "a whole envelope is waited for");
    to.is_ok() || from.is_ok()
}

pub(super) fn snapshots() -> Vec<Vec<u8>> {
    let text = sample_snapshot(SNAPSHOT_COMMIT).encode(None);
    let indented = format!("{:#}", serde_json::from_str::<serde_json::Value>(&text).unwrap());
    vec![text.into(), indented.into()]
}

pub(super) fn snapshot(input: &[u8]) -> bool {
    let read =
        Snapshot::read_text(input, Caps::default()).and_then(|text| Snapshot::decode(&text, Caps::default(), None));
    read.inspect(|read| assert_whole_or_named(read, SNAPSHOT_COMMIT)).is_ok()
}

pub(super) fn sources() -> Vec<Vec<u8>> {
    let typed = include_str!("../../js/syntax.ts").split("\n\n");
    FEATURES.split("\n\n").chain(typed).map(Vec::from).collect()
}

/// The transform leaves some errors for QuickJS to report.
fn is_valid(source: &str) -> bool {
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, source, SourceType::ts().with_module(true)).parse();
    parsed.diagnostics.is_empty()
        && SemanticBuilder::new().with_check_syntax_error(true).build(&parsed.program).diagnostics.is_empty()
}

/// A valid source must come out as JavaScript, the same each time, with a map that can be asked anything.
pub(super) fn transform(input: &[u8]) -> bool {
    let source = String::from_utf8_lossy(input);
    let assert_parses = |code: &str| {
        let allocator = Allocator::default();
        let parsed = Parser::new(&allocator, code, SourceType::cjs()).parse();
        assert!(
            parsed.diagnostics.is_empty() || !is_valid(&source),
            "the script does not parse: {:?}\n{code}",
            parsed.diagnostics
        );
    };
    let options = ModuleOptions { is_typescript: true, is_es_module: true };
    if let Ok(module) = transform_module(&source, options) {
        assert_parses(&module.code);
    }
    let Ok(script) = OxcTransform.transform(&source) else { return false };
    assert_parses(&script.code);
    assert!(OxcTransform.transform(&source).is_ok_and(|again| again.code == script.code), "the script varies");
    for (line, column) in (0..4).zip(input.iter().rev()) {
        script.map.locate(line, (*column).into());
        script.map.callees(line, (*column).into());
    }
    true
}
