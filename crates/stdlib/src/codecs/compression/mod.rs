//! Deflate and Brotli.
//!
//! A whole buffer goes through one of the libraries' [`coders`], as a handle that is closed before the call returns.
//! A stream must outlive its guest, so it goes through [`batches`], [`inflater`] or the [`cache`].
//! The body of a response cannot, and [`content`] decodes it as it arrives.
//!
//! Each step gives a bounded piece of output. So whatever a bomb expands to piles up in the heap,
//! where the memory limit sees it, and never here.

mod batches;
mod cache;
mod coders;
mod content;
mod inflater;
mod trailer;

use cellkeep_guest::{Access, HandleId, OpError, OpResult, OpTable, OpValue};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

pub(crate) use self::content::ContentDecoder;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Format {
    Raw,
    Zlib,
    Gzip,
    Brotli,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Flush {
    None,
    Partial,
    Sync,
    Full,
    Finish,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    format: Format,
    compresses: bool,
    level: u32,
    window_bits: u8,
    dictionary: Option<ByteBuf>,
    /// Brotli's encoder parameters, by their numbers.
    parameters: Vec<(usize, u32)>,
}

impl Settings {
    /// zlib-rs panics outside this range.
    fn window_bits(&self) -> u8 {
        self.window_bits.clamp(9, 15)
    }
}

#[derive(Debug, Default)]
struct Progress {
    read: usize,
    written: usize,
    has_ended: bool,
}

trait Coder: Send {
    fn step(&mut self, input: &[u8], output: &mut [u8], flush: Flush) -> OpResult<Progress>;

    /// A step as JavaScript takes it: the output, how much was read, and whether the data has ended.
    fn answer(&mut self, input: &[u8], room: usize, flush: Flush) -> OpResult<OpValue> {
        let mut output = vec![0; room];
        let Progress { read, written, has_ended } = self.step(input, &mut output, flush)?;
        output.truncate(written);
        Ok(OpValue::List(vec![output.into(), read.into(), has_ended.into()]))
    }
}

fn failure(message: impl std::fmt::Display, code: impl Into<OpValue>, errno: i32) -> OpError {
    OpError::new(message).with("errno", errno).with("code", code)
}

fn bad_data(message: Option<&str>) -> OpError {
    failure(message.unwrap_or("invalid compressed data"), "Z_DATA_ERROR", -3)
}

/// Answers a header that asks for a dictionary.
fn supply_dictionary<T, E>(dictionary: Option<&ByteBuf>, set: impl FnOnce(&[u8]) -> Result<T, E>) -> OpResult<T> {
    let dictionary = dictionary.ok_or_else(|| failure("Missing dictionary", "Z_NEED_DICT", 2))?;
    set(dictionary).map_err(|_| failure("Bad dictionary", "Z_NEED_DICT", 2))
}

/// State as bytes, for the heap to hold between two steps.
fn save(state: &impl Serialize) -> OpResult<Vec<u8>> {
    bincode::serde::encode_to_vec(state, bincode::config::legacy()).map_err(OpError::new)
}

fn restore<T: DeserializeOwned>(bytes: &[u8]) -> OpResult<T> {
    Ok(bincode::serde::decode_from_slice(bytes, bincode::config::legacy()).map_err(OpError::new)?.0)
}

pub(super) fn register(table: &mut OpTable) {
    batches::register(table);
    cache::register(table);
    inflater::register(table);

    table.call("zlib.open", Access::Pure, |context, (description, settings): (String, Settings)| {
        Ok(context.open(description, Mutex::new(coders::coder(settings)?)))
    });
    table.call("zlib.step", Access::Pure, |context, (id, input, room, flush): (HandleId, ByteBuf, usize, Flush)| {
        context.resource::<Mutex<Box<dyn Coder>>>(id)?.lock().answer(&input, room, flush)
    });
    table.call("zlib.crc32", Access::Pure, |_, (data, sum): (ByteBuf, u32)| {
        let mut hasher = crc32fast::Hasher::new_with_initial(sum);
        hasher.update(&data);
        Ok(hasher.finalize())
    });
}
