//! A batch is one log record: whole lines of one channel, which the record's tag names.
//!
//! It holds three little-endian `u64`s (the cursor before it, the cursor after it, and the channel's
//! bytes after it), then runs. A run is a flags byte, a `u32` length and that many bytes of one stream.

use std::ops::Range;

use crate::entries::measure;
use crate::{Channel, OutputCursor, Stream};

const HEADER_BYTES: usize = 24;
const RUN_HEADER_BYTES: usize = 5;
const STDERR: u8 = 1;
const CONTINUED: u8 = 2;

#[derive(Debug)]
pub(crate) struct BatchBuilder {
    pub(crate) channel: Channel,
    after: OutputCursor,
    payload: Vec<u8>,
    /// Where the last run starts, if it ends in a newline and so can grow.
    growing_run: Option<usize>,
}

impl BatchBuilder {
    pub(crate) fn new(channel: Channel, after: OutputCursor) -> Self {
        Self { channel, after, payload: vec![0; HEADER_BYTES], growing_run: None }
    }

    pub(crate) fn size(&self) -> usize {
        self.payload.len()
    }

    /// Adds the parts as one stretch of a stream, and returns how many entries they make.
    pub(crate) fn push(&mut self, stream: Stream, parts: [&[u8]; 2], continued: bool) -> u64 {
        let stream_flag = if stream == Stream::Stderr { STDERR } else { 0 };
        let run = self.growing_run.filter(|&run| self.payload[run] == stream_flag).unwrap_or_else(|| {
            self.payload.extend([0; RUN_HEADER_BYTES]);
            self.payload.len() - RUN_HEADER_BYTES
        });
        let start = self.payload.len();
        parts.iter().for_each(|part| self.payload.extend_from_slice(part));
        let length = (self.payload.len() - run - RUN_HEADER_BYTES) as u32;
        self.payload[run] = stream_flag | if continued { CONTINUED } else { 0 };
        self.payload[run + 1..run + RUN_HEADER_BYTES].copy_from_slice(&length.to_le_bytes());
        self.growing_run = self.payload.ends_with(b"\n").then_some(run);
        measure(&self.payload[start..], u64::MAX).1
    }

    pub(crate) fn finish(mut self, cursor: OutputCursor, channel_bytes: u64) -> Vec<u8> {
        let header = [self.after.0, cursor.0, channel_bytes].map(u64::to_le_bytes);
        self.payload[..HEADER_BYTES].copy_from_slice(header.as_flattened());
        self.payload
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Run {
    pub(crate) stream: Stream,
    pub(crate) continued: bool,
    /// Its bytes in the batch's payload.
    pub(crate) range: Range<usize>,
}

#[derive(Debug)]
pub(crate) struct Batch {
    pub(crate) after: OutputCursor,
    pub(crate) cursor: OutputCursor,
    pub(crate) channel_bytes: u64,
    pub(crate) runs: std::collections::VecDeque<Run>,
    pub(crate) payload: Vec<u8>,
}

impl Batch {
    pub(crate) fn decode(payload: Vec<u8>) -> Option<Self> {
        let number = |index: usize| Some(u64::from_le_bytes(*payload.get(index * 8..)?.first_chunk()?));
        let (after, cursor, channel_bytes) = (OutputCursor(number(0)?), OutputCursor(number(1)?), number(2)?);
        let (mut runs, mut at) = (std::collections::VecDeque::new(), HEADER_BYTES);
        while at < payload.len() {
            let [flags, length @ ..]: [u8; RUN_HEADER_BYTES] = *payload[at..].first_chunk()?;
            let start = at + RUN_HEADER_BYTES;
            at = start + u32::from_le_bytes(length) as usize;
            let stream = if flags & STDERR == 0 { Stream::Stdout } else { Stream::Stderr };
            runs.push_back(Run { stream, continued: flags & CONTINUED != 0, range: start..at });
        }
        (at == payload.len()).then_some(Self { after, cursor, channel_bytes, runs, payload })
    }
}
