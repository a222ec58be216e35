//! The libraries' own coders, behind one trait. Their state cannot be serialised.

use brotli::enc::StandardAlloc;
use brotli::enc::encode::{BrotliEncoderOperation, BrotliEncoderParameter, BrotliEncoderStateStruct};
use brotli::{BrotliDecompressStream, BrotliResult, BrotliState};
use cellkeep_guest::{OpError, OpResult};
use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};
use serde_bytes::ByteBuf;

use super::{Coder, Flush, Format, Progress, Settings, bad_data, failure, supply_dictionary};

const BROTLI_PARAMETERS: [BrotliEncoderParameter; 7] = [
    BrotliEncoderParameter::BROTLI_PARAM_MODE,
    BrotliEncoderParameter::BROTLI_PARAM_QUALITY,
    BrotliEncoderParameter::BROTLI_PARAM_LGWIN,
    BrotliEncoderParameter::BROTLI_PARAM_LGBLOCK,
    BrotliEncoderParameter::BROTLI_PARAM_DISABLE_LITERAL_CONTEXT_MODELING,
    BrotliEncoderParameter::BROTLI_PARAM_SIZE_HINT,
    BrotliEncoderParameter::BROTLI_PARAM_LARGE_WINDOW,
];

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
                supply_dictionary(dictionary.as_ref(), |dictionary| stream.set_dictionary(dictionary))?;
                false
            }
            Err(error) => return Err(bad_data(error.message())),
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

pub(super) fn brotli_encoder(parameters: &[(usize, u32)]) -> OpResult<BrotliEncoderStateStruct<StandardAlloc>> {
    let mut stream = BrotliEncoderStateStruct::new(StandardAlloc::default());
    for &(number, value) in parameters {
        if !BROTLI_PARAMETERS.get(number).is_some_and(|&parameter| stream.set_parameter(parameter, value)) {
            let message = format!("the Brotli parameter {number} cannot be set to {value}");
            return Err(OpError::new(message).with("code", "ERR_ZLIB_INITIALIZATION_FAILED"));
        }
    }
    Ok(stream)
}

pub(super) fn coder(settings: Settings) -> OpResult<Box<dyn Coder>> {
    let window_bits = settings.window_bits();
    let Settings { format, compresses, level, dictionary, parameters, .. } = settings;
    let level = Compression::new(level.min(9));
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
        (Format::Brotli, true) => Box::new(brotli_encoder(&parameters)?),
        // Only the standard window, of 16 MiB at most: a large one is 1 GiB that the memory limit would not see.
        (Format::Brotli, false) => Box::new(BrotliState::new_strict(allocator(), allocator(), allocator())),
    })
}
