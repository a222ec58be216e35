//! Inflating a stream, with state that is plain data, and of bounded size.
//!
//! miniz_oxide decodes the blocks. It knows neither gzip nor dictionaries, so zlib-rs reads the header.

use cellkeep_guest::{Access, OpResult, OpTable, OpValue};
use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::{TINFL_FLAG_HAS_MORE_INPUT, TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF};
use miniz_oxide::inflate::core::{DecompressorOxide, decompress};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use zlib_rs::{Inflate, InflateError, InflateFlush};

use super::trailer::Trailer;
use super::{Coder, Flush, Format, Progress, Settings, bad_data, restore, save, supply_dictionary};

const WINDOW_BYTES: usize = 32 << 10;
/// A header is read anew at each step. Only gzip's file name and comment have no limit of their own.
const MOST_HEADER_BYTES: usize = 1 << 20;
const CHECKSUM_BYTES: usize = 4;

#[derive(Serialize, Deserialize)]
enum Stage {
    Header { settings: Settings, held: ByteBuf },
    Blocks { decoder: Box<DecompressorOxide>, window: ByteBuf },
    Trailer { matched: usize },
}

impl Stage {
    fn blocks(dictionary: Option<&ByteBuf>) -> Self {
        let window = dictionary.map(|dictionary| window_of(dictionary)).unwrap_or_default();
        Self::Blocks { decoder: Box::default(), window }
    }
}

fn window_of(data: &[u8]) -> ByteBuf {
    ByteBuf::from(&data[data.len().saturating_sub(WINDOW_BYTES)..])
}

#[derive(Serialize, Deserialize)]
struct Inflater {
    stage: Stage,
    trailer: Trailer,
}

impl Inflater {
    fn new(settings: Settings) -> Self {
        let trailer = Trailer::new(settings.format);
        let stage = match settings.format {
            Format::Raw => Stage::blocks(settings.dictionary.as_ref()),
            _ => Stage::Header { settings, held: ByteBuf::new() },
        };
        Self { stage, trailer }
    }
}

/// The length of the header and the stage after it, or `None` if the bytes do not reach past it.
fn read_header(settings: &Settings, bytes: &[u8]) -> OpResult<Option<(usize, Stage)>> {
    let gzip_flag = if settings.format == Format::Gzip { 16 } else { 0 };
    let mut reader = Inflate::new(true, settings.window_bits() + gzip_flag);
    // This flush makes it stop before the first block.
    let dictionary = match reader.decompress(bytes, &mut [], InflateFlush::Block) {
        Ok(_) => None,
        Err(InflateError::NeedDict { .. }) => {
            supply_dictionary(settings.dictionary.as_ref(), |dictionary| reader.set_dictionary(dictionary))?;
            settings.dictionary.as_ref()
        }
        Err(_) => return Err(bad_data(reader.error_message())),
    };
    let length = reader.total_in() as usize;
    if length > MOST_HEADER_BYTES {
        return Err(bad_data(Some("the header is longer than 1 MiB")));
    }
    Ok((length < bytes.len()).then(|| (length, Stage::blocks(dictionary))))
}

impl Coder for Inflater {
    /// A step stays within one stage, so the last of the output is handed over before the trailer can fail.
    fn step(&mut self, input: &[u8], output: &mut [u8], _: Flush) -> OpResult<Progress> {
        let (read, written) = match &mut self.stage {
            Stage::Header { settings, held } => {
                let earlier = held.len();
                held.extend_from_slice(input);
                match read_header(settings, held)? {
                    Some((length, next)) => {
                        self.stage = next;
                        (length - earlier, 0)
                    }
                    None => (input.len(), 0),
                }
            }
            Stage::Blocks { decoder, window } => {
                let start = window.len();
                window.resize(start + output.len(), 0);
                let flags = TINFL_FLAG_HAS_MORE_INPUT | TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
                let (status, read, written) = decompress(decoder, input, window, start, flags);
                output[..written].copy_from_slice(&window[start..][..written]);
                self.trailer.count(&output[..written]);
                match status {
                    TINFLStatus::Done => self.stage = Stage::Trailer { matched: 0 },
                    TINFLStatus::NeedsMoreInput | TINFLStatus::HasMoreOutput => {
                        *window = window_of(&window[..start + written]);
                    }
                    _ => return Err(bad_data(None)),
                }
                (read, written)
            }
            Stage::Trailer { matched } => {
                let expected = &self.trailer.bytes()[*matched..];
                let read = input.iter().zip(expected).take_while(|(given, expected)| given == expected).count();
                *matched += read;
                if read < input.len().min(expected.len()) {
                    let is_sum = *matched < CHECKSUM_BYTES;
                    return Err(bad_data(Some(if is_sum { "incorrect data check" } else { "incorrect length check" })));
                }
                (read, 0)
            }
        };
        let has_ended = matches!(self.stage, Stage::Trailer { matched } if matched == self.trailer.bytes().len());
        Ok(Progress { read, written, has_ended })
    }
}

pub(super) fn register(table: &mut OpTable) {
    table.call("zlib.newInflater", Access::Pure, |_, (settings,): (Settings,)| save(&Inflater::new(settings)));
    table.call("zlib.inflate", Access::Pure, |_, (state, input, room): (ByteBuf, ByteBuf, usize)| {
        let mut inflater: Inflater = restore(&state)?;
        Ok(OpValue::List(vec![inflater.answer(&input, room, Flush::None)?, save(&inflater)?.into()]))
    });
}
