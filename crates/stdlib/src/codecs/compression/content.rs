//! Undoing an HTTP response's `Content-Encoding`. The HTTP client's own decoders stop after one gzip member
//! without a word, and know neither raw deflate, `x-gzip`, capitals nor a list of codings.

use cellkeep_guest::{OpError, OpResult};

use super::coders::coder;
use super::{Coder, Flush, Format, Settings, failure};

/// As in Node. Each has a window of its own.
const MOST_CODINGS: usize = 5;
const PIECE_BYTES: usize = 64 << 10;
const GZIP_FIRST_BYTE: u8 = 0x1f;
/// The low bits of a zlib header's first byte (RFC 1950).
const DEFLATE_METHOD: u8 = 8;

/// One coding, with the input that it has yet to read.
struct Layer {
    format: Format,
    input: Vec<u8>,
    read: usize,
    /// There is one only while there is unfinished data.
    coder: Option<Box<dyn Coder>>,
    has_ended: bool,
    /// Something other than a gzip member has followed the end. None of the rest is data, wherever it is cut.
    is_in_padding: bool,
}

impl Layer {
    fn named(name: &str) -> Option<Self> {
        let format = match name {
            "gzip" | "x-gzip" => Format::Gzip,
            "deflate" => Format::Zlib,
            "br" => Format::Brotli,
            _ => return None,
        };
        Some(Self { format, input: Vec::new(), read: 0, coder: None, has_ended: false, is_in_padding: false })
    }

    fn feed(&mut self, bytes: &[u8]) {
        self.input.drain(..std::mem::take(&mut self.read));
        self.input.extend_from_slice(bytes);
    }

    /// The coder for data that starts with that byte, unless it is only padding after the end.
    fn coder_for(&self, first: u8) -> OpResult<Option<Box<dyn Coder>>> {
        let format = match self.format {
            Format::Gzip if first == GZIP_FIRST_BYTE => Format::Gzip,
            _ if self.has_ended => return Ok(None),
            // Some servers leave out the header.
            Format::Zlib if first & 0x0f != DEFLATE_METHOD => Format::Raw,
            format => format,
        };
        coder(Settings { format, compresses: false, level: 0, window_bits: 15, dictionary: None, parameters: vec![] })
            .map(Some)
    }

    fn step(&mut self) -> OpResult<Option<Vec<u8>>> {
        if let (None, false, Some(&first)) = (&self.coder, self.is_in_padding, self.input.get(self.read)) {
            self.coder = self.coder_for(first)?;
            self.is_in_padding = self.coder.is_none();
        }
        let Some(coder) = &mut self.coder else {
            self.read = self.input.len();
            return Ok(None);
        };
        let mut output = vec![0; PIECE_BYTES];
        let progress = coder.step(&self.input[self.read..], &mut output, Flush::None)?;
        output.truncate(progress.written);
        self.read += progress.read;
        if progress.has_ended {
            (self.coder, self.has_ended) = (None, true);
        }
        Ok((progress.has_ended || progress.read + progress.written > 0).then_some(output))
    }
}

/// The codings of one body, in the order in which they are undone.
pub(crate) struct ContentDecoder(Vec<Layer>);

impl ContentDecoder {
    /// There is none if the header names no coding, or an unknown one.
    pub(crate) fn new(header: &str) -> OpResult<Option<Self>> {
        let header = header.to_ascii_lowercase();
        let names = header.rsplit(',').map(str::trim).filter(|name| !matches!(*name, "" | "identity"));
        match names.map(Layer::named).collect::<Option<Vec<_>>>() {
            Some(layers) if layers.len() > MOST_CODINGS => {
                Err(OpError::new(format_args!("the response has more than {MOST_CODINGS} content codings")))
            }
            layers => Ok(layers.filter(|layers| !layers.is_empty()).map(Self)),
        }
    }

    pub(crate) fn feed(&mut self, bytes: &[u8]) {
        self.0[0].feed(bytes);
    }

    /// Does a bounded amount of work, and gives the plain bytes that came of it, or `None` if it needs more input.
    pub(crate) fn step(&mut self) -> OpResult<Option<Vec<u8>>> {
        // The last layer goes first, so that no layer holds more than a piece.
        for index in (0..self.0.len()).rev() {
            let Some(piece) = self.0[index].step()? else { continue };
            let Some(next) = self.0.get_mut(index + 1) else { return Ok(Some(piece)) };
            next.feed(&piece);
            return Ok(Some(Vec::new()));
        }
        Ok(None)
    }

    /// Fails if the body has ended inside compressed data.
    pub(crate) fn finish(self) -> OpResult<()> {
        let is_whole = self.0.iter().all(|layer| layer.coder.is_none());
        is_whole.then_some(()).ok_or_else(|| failure("unexpected end of file", "Z_BUF_ERROR", -5))
    }
}
