//! Compressing a stream in batches, each with a new coder.
//!
//! A batch ends at a flush, so on a byte. The next one has no header, and its coder is primed with the
//! input that came just before. Together they are one ordinary stream.

use cellkeep_guest::{Access, OpResult, OpTable, OpValue};
use serde_bytes::ByteBuf;

use super::coders::{brotli_encoder, coder};
use super::trailer::Trailer;
use super::{Coder, Flush, Format, Settings, restore, save};

/// The least history that Brotli is primed with. Priming costs much, so beyond this it is no longer than the batch.
const BROTLI_HISTORY_BYTES: usize = 4 << 10;

fn continuing_coder(settings: Settings, history: ByteBuf, batch_bytes: usize) -> OpResult<Box<dyn Coder>> {
    if settings.format != Format::Brotli {
        let dictionary = (!history.is_empty()).then_some(history);
        return coder(Settings { format: Format::Raw, dictionary, ..settings });
    }
    let mut encoder = brotli_encoder(&settings.parameters)?;
    // It writes no header, and assumes nothing about the state of the decoder.
    (encoder.params.bare_stream, encoder.params.catable) = (true, true);
    let history = &history[history.len().saturating_sub(batch_bytes.max(BROTLI_HISTORY_BYTES))..];
    encoder.set_custom_dictionary(history.len(), history);
    Ok(Box::new(encoder))
}

fn compress_all(coder: &mut dyn Coder, mut input: &[u8], flush: Flush) -> OpResult<Vec<u8>> {
    let (mut output, mut piece) = (Vec::new(), vec![0; input.len() + 64]);
    loop {
        let progress = coder.step(input, &mut piece, flush)?;
        input = &input[progress.read..];
        output.extend_from_slice(&piece[..progress.written]);
        if progress.has_ended || (input.is_empty() && progress.written < piece.len()) {
            return Ok(output);
        }
    }
}

/// The settings, the state that the last batch left, the history, the batch, and whether it is the last.
type Arguments = (Settings, Option<ByteBuf>, ByteBuf, ByteBuf, bool);

pub(super) fn register(table: &mut OpTable) {
    table.call("zlib.compressBatch", Access::Pure, |_, (settings, state, history, batch, is_last): Arguments| {
        // A Brotli encoder that goes on with a stream ends it only at some qualities, so it is never asked to.
        let finishes = is_last && (state.is_none() || settings.format != Format::Brotli);
        let (mut trailer, mut coder) = match &state {
            None => (Trailer::new(settings.format), coder(settings)?),
            Some(state) => (restore(state)?, continuing_coder(settings, history, batch.len())?),
        };
        let mut output = compress_all(&mut *coder, &batch, if finishes { Flush::Finish } else { Flush::Sync })?;
        trailer.count(&batch);
        // The first batch's coder writes its own.
        if is_last && state.is_some() {
            output.extend(trailer.bytes());
        }
        Ok(OpValue::from_iter([output, save(&trailer)?]))
    });
}
