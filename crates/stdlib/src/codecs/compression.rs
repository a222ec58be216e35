//! Deflate and Brotli. Their state cannot be serialised, so a coder is a handle.
//!
//! Each step gives a bounded piece of output. So whatever a bomb expands to piles up in the heap,
//! where the memory limit sees it, and never here.

use brotli::enc::StandardAlloc;
use brotli::enc::encode::{BrotliEncoderOperation, BrotliEncoderParameter, BrotliEncoderStateStruct};
use brotli::{BrotliDecompressStream, BrotliResult, BrotliState};
use cellkeep_guest::{Access, HandleId, OpError, OpResult, OpTable, OpValue};
use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_bytes::ByteBuf;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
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

#[derive(Debug, Deserialize)]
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

const BROTLI_PARAMETERS: [BrotliEncoderParameter; 7] = [
    BrotliEncoderParameter::BROTLI_PARAM_MODE,
    BrotliEncoderParameter::BROTLI_PARAM_QUALITY,
    BrotliEncoderParameter::BROTLI_PARAM_LGWIN,
    BrotliEncoderParameter::BROTLI_PARAM_LGBLOCK,
    BrotliEncoderParameter::BROTLI_PARAM_DISABLE_LITERAL_CONTEXT_MODELING,
    BrotliEncoderParameter::BROTLI_PARAM_SIZE_HINT,
    BrotliEncoderParameter::BROTLI_PARAM_LARGE_WINDOW,
];

#[derive(Debug, Default)]
struct Progress {
    read: usize,
    written: usize,
    has_ended: bool,
}

trait Coder: Send {
    fn step(&mut self, input: &[u8], output: &mut [u8], flush: Flush) -> OpResult<Progress>;
}

fn failure(message: impl std::fmt::Display, code: impl Into<OpValue>, errno: i32) -> OpError {
    OpError::new(message).with("errno", errno).with("code", code)
}

fn misuse(message: impl std::fmt::Display) -> OpError {
    failure(message, "Z_STREAM_ERROR", -2)
}

impl Coder for Compress {
    fn step(&mut self, input: &[u8], output: &mut [u8], flush: Flush) -> OpResult<Progress> {
        let flush = match flush {
            Flush::None => FlushCompress::None,
            Flush::Partial => FlushCompress::Partial,
            Flush::Sync => FlushCompress::Sync,
            Flush::Full => FlushCompress::Full,
            Flush::Finish => FlushCompress::Finish,
        };
        let (read, written) = (self.total_in(), self.total_out());
        let has_ended = self.compress(input, output, flush).map_err(misuse)? == Status::StreamEnd;
        Ok(Progress {
            read: (self.total_in() - read) as usize,
            written: (self.total_out() - written) as usize,
            has_ended,
        })
    }
}

struct Inflater {
    stream: Decompress,
    dictionary: Option<ByteBuf>,
}

impl Coder for Inflater {
    fn step(&mut self, input: &[u8], output: &mut [u8], _: Flush) -> OpResult<Progress> {
        let Self { stream, dictionary } = self;
        let (read, written) = (stream.total_in(), stream.total_out());
        let has_ended = match stream.decompress(input, output, FlushDecompress::None) {
            Ok(status) => status == Status::StreamEnd,
            Err(error) if error.needs_dictionary().is_some() => {
                let dictionary = dictionary.as_ref().ok_or_else(|| failure("Missing dictionary", "Z_NEED_DICT", 2))?;
                stream.set_dictionary(dictionary).map_err(|_| failure("Bad dictionary", "Z_NEED_DICT", 2))?;
                false
            }
            Err(error) => return Err(failure(error.message().unwrap_or("invalid data"), "Z_DATA_ERROR", -3)),
        };
        Ok(Progress {
            read: (stream.total_in() - read) as usize,
            written: (stream.total_out() - written) as usize,
            has_ended,
        })
    }
}

impl Coder for BrotliEncoderStateStruct<StandardAlloc> {
    fn step(&mut self, input: &[u8], output: &mut [u8], flush: Flush) -> OpResult<Progress> {
        let operation = match flush {
            Flush::None => BrotliEncoderOperation::BROTLI_OPERATION_PROCESS,
            Flush::Partial | Flush::Sync | Flush::Full => BrotliEncoderOperation::BROTLI_OPERATION_FLUSH,
            Flush::Finish => BrotliEncoderOperation::BROTLI_OPERATION_FINISH,
        };
        let (mut unread, mut room, mut read, mut written) = (input.len(), output.len(), 0, 0);
        let succeeded = self.compress_stream(
            operation,
            &mut unread,
            input,
            &mut read,
            &mut room,
            output,
            &mut written,
            &mut None,
            &mut |_, _, _, _| (),
        );
        if !succeeded {
            return Err(failure("Compression failed", "ERR_BROTLI_COMPRESSION_FAILED", -1));
        }
        Ok(Progress { read, written, has_ended: self.is_finished() })
    }
}

impl Coder for BrotliState<StandardAlloc, StandardAlloc, StandardAlloc> {
    fn step(&mut self, input: &[u8], output: &mut [u8], _: Flush) -> OpResult<Progress> {
        let (mut unread, mut room, mut read, mut written) = (input.len(), output.len(), 0, 0);
        match BrotliDecompressStream(&mut unread, &mut read, input, &mut room, &mut written, output, &mut 0, self) {
            BrotliResult::ResultFailure => {
                let code = format!("{:?}", self.error_code).replace("BROTLI_DECODER", "ERR_");
                Err(failure("Decompression failed", code, self.error_code as i32))
            }
            result => Ok(Progress { read, written, has_ended: matches!(result, BrotliResult::ResultSuccess) }),
        }
    }
}

fn coder(settings: Settings) -> OpResult<Box<dyn Coder>> {
    let Settings { format, compresses, level, window_bits, dictionary, parameters } = settings;
    // flate2 panics outside these ranges.
    let (level, window_bits) = (Compression::new(level.min(9)), window_bits.clamp(9, 15));
    let allocator = StandardAlloc::default;
    Ok(match (format, compresses) {
        (Format::Gzip, true) => Box::new(Compress::new_gzip(level, window_bits)),
        (Format::Gzip, false) => Box::new(Inflater { stream: Decompress::new_gzip(window_bits), dictionary: None }),
        (Format::Raw | Format::Zlib, true) => {
            let mut stream = Compress::new_with_window_bits(level, format == Format::Zlib, window_bits);
            dictionary.map(|dictionary| stream.set_dictionary(&dictionary)).transpose().map_err(misuse)?;
            Box::new(stream)
        }
        (Format::Raw | Format::Zlib, false) => {
            let mut stream = Decompress::new_with_window_bits(format == Format::Zlib, window_bits);
            // Without a header, nothing asks for the dictionary.
            if let (Format::Raw, Some(dictionary)) = (format, &dictionary) {
                stream.set_dictionary(dictionary).map_err(misuse)?;
            }
            Box::new(Inflater { stream, dictionary })
        }
        (Format::Brotli, true) => {
            let mut stream = BrotliEncoderStateStruct::new(allocator());
            for (number, value) in parameters {
                if !BROTLI_PARAMETERS.get(number).is_some_and(|&parameter| stream.set_parameter(parameter, value)) {
                    let message = format!("the Brotli parameter {number} cannot be set to {value}");
                    return Err(OpError::new(message).with("code", "ERR_ZLIB_INITIALIZATION_FAILED"));
                }
            }
            Box::new(stream)
        }
        // Only the standard window, of 16 MiB at most: a large one is 1 GiB that the memory limit would not see.
        (Format::Brotli, false) => Box::new(BrotliState::new_strict(allocator(), allocator(), allocator())),
    })
}

pub(super) fn register(table: &mut OpTable) {
    table.call("zlib.open", Access::Pure, |context, (description, settings): (String, Settings)| {
        Ok(context.open(description, Mutex::new(coder(settings)?)))
    });
    table.call("zlib.step", Access::Pure, |context, (id, input, room, flush): (HandleId, ByteBuf, usize, Flush)| {
        let mut output = vec![0; room];
        let coder = context.resource::<Mutex<Box<dyn Coder>>>(id)?;
        let Progress { read, written, has_ended } = coder.lock().step(&input, &mut output, flush)?;
        output.truncate(written);
        Ok(OpValue::List(vec![output.into(), read.into(), has_ended.into()]))
    });
    table.call("zlib.crc32", Access::Pure, |_, (data, sum): (ByteBuf, u32)| {
        let mut hasher = crc32fast::Hasher::new_with_initial(sum);
        hasher.update(&data);
        Ok(hasher.finalize())
    });
}
