//! The Encoding Standard.
//!
//! A `Decoder` cannot be saved. So between chunks JavaScript keeps the bytes that came after the
//! decoder was last in its first state, and a new decoder reads them again.

use std::borrow::Cow;

use cellkeep_guest::{Access, OpError, OpResult, OpTable, record};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_16BE, UTF_16LE};
use serde_bytes::ByteBuf;

/// How far from a chunk's end to look for a place at which a new decoder can start.
const SEARCHED_BYTES: usize = 32;

#[derive(Debug, Clone, Copy)]
struct Codec {
    encoding: &'static Encoding,
    is_fatal: bool,
}

/// The text of an unfinished stream, and the lengths of the input and of that text at the last place
/// from which a new decoder can carry on.
#[derive(Debug, Default)]
struct Progress {
    text: String,
    settled_input: usize,
    settled_text: usize,
}

impl Codec {
    fn new(label: &str, is_fatal: bool) -> OpResult<Self> {
        let encoding = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            OpError::of_kind("RangeError", format_args!("The \"{label}\" encoding is not supported"))
                .with("code", "ERR_ENCODING_NOT_SUPPORTED")
        })?;
        Ok(Self { encoding, is_fatal })
    }

    fn name(self) -> String {
        self.encoding.name().to_ascii_lowercase()
    }

    fn malformed(self) -> OpError {
        OpError::of_kind("TypeError", format_args!("The encoded data was not valid for encoding {}", self.name()))
            .with("code", "ERR_ENCODING_INVALID_ENCODED_DATA")
    }

    fn decode(self, bytes: &[u8]) -> OpResult<Cow<'_, str>> {
        let (text, is_malformed) = self.encoding.decode_without_bom_handling(bytes);
        if is_malformed && self.is_fatal { Err(self.malformed()) } else { Ok(text) }
    }

    fn decode_unfinished(self, bytes: &[u8]) -> OpResult<Progress> {
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        let mut progress = Progress::default();
        let mut start = 0;
        for end in bytes.len().saturating_sub(SEARCHED_BYTES)..=bytes.len() {
            progress.text += &self.feed(&mut decoder, &bytes[start..end])?;
            if self.is_settled(&decoder, &bytes[..end]) {
                (progress.settled_input, progress.settled_text) = (end, progress.text.len());
            }
            start = end;
        }
        Ok(progress)
    }

    fn feed(self, decoder: &mut Decoder, bytes: &[u8]) -> OpResult<String> {
        let capacity =
            decoder.max_utf8_buffer_length(bytes.len()).ok_or_else(|| OpError::new("the text is too long"))?;
        let mut text = String::with_capacity(capacity);
        if !self.is_fatal {
            _ = decoder.decode_to_string(bytes, &mut text, false);
        } else if decoder.decode_to_string_without_replacement(bytes, &mut text, false).0 != DecoderResult::InputEmpty {
            return Err(self.malformed());
        }
        Ok(text)
    }

    /// Whether a decoder that has read those bytes is back in its first state.
    fn is_settled(self, decoder: &Decoder, read: &[u8]) -> bool {
        let ends_character = |high_byte: u8| read.len().is_multiple_of(2) && !(0xD8..0xDC).contains(&high_byte);
        match *read {
            [.., _, high_byte] if self.encoding == UTF_16LE => ends_character(high_byte),
            [.., high_byte, _] if self.encoding == UTF_16BE => ends_character(high_byte),
            // For every other encoding, this has an answer just when the decoder is in its first state.
            _ => decoder.latin1_byte_compatible_up_to(&[]).is_some(),
        }
    }
}

pub(crate) fn register(table: &mut OpTable) {
    table.call("text.encodingName", Access::Pure, |_, (label,): (String,)| Ok(Codec::new(&label, false)?.name()));
    table.call("text.encode", Access::Pure, |_, (text,): (String,)| Ok(text.into_bytes()));
    table.call("text.encodePrefix", Access::Pure, |_, (text, most_bytes): (String, usize)| {
        let prefix = &text[..text.floor_char_boundary(most_bytes)];
        Ok(record! { "read": prefix.encode_utf16().count(), "bytes": prefix.as_bytes().to_vec() })
    });
    // `repeated` is the length of the text that an earlier call has already given for the first of these bytes.
    table.call("text.decode", Access::Pure, |_, (bytes, label, is_fatal, repeated): (ByteBuf, String, bool, usize)| {
        Ok(Codec::new(&label, is_fatal)?.decode(&bytes)?.get(repeated..).unwrap_or_default().to_owned())
    });
    table.call(
        "text.decodeUnfinished",
        Access::Pure,
        |_, (bytes, label, is_fatal, repeated): (ByteBuf, String, bool, usize)| {
            let Progress { text, settled_input, settled_text } =
                Codec::new(&label, is_fatal)?.decode_unfinished(&bytes)?;
            Ok(record! {
                "text": text.get(repeated..).unwrap_or_default(),
                "settled": settled_input,
                "repeated": text.len() - settled_text,
            })
        },
    );
}
