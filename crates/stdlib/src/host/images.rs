//! `display`.

use std::fs;
use std::path::PathBuf;

use cellkeep_guest::{Image, OpContext, OpError, OpResult, OpValue, record};

/// The kinds that models accept, by their first bytes.
fn mime_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xFF, 0xD8, 0xFF, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

/// Shows bytes, or the file that a string names, if they fit in `room` bytes.
pub(super) fn display(
    context: &OpContext<'_>,
    (bytes, path, directory, room): (Option<serde_bytes::ByteBuf>, Option<String>, PathBuf, u64),
) -> OpResult<OpValue> {
    let ensure_fits = |size: u64| {
        let message = || format!("the image takes {size} bytes, and this cell has room for {room}; scale it down");
        if size <= room { Ok(()) } else { Err(OpError::of_kind("RangeError", message())) }
    };
    let bytes = match path {
        None => bytes.unwrap_or_default().into_vec(),
        Some(path) => {
            let unreadable = |error| OpError::new(format_args!("cannot display the file {path:.200}: {error}"));
            let file = directory.join(&path);
            let stat = file.metadata().map_err(unreadable)?;
            ensure_fits(stat.len())?;
            if stat.is_file() { fs::read(file).map_err(unreadable)? } else { Vec::new() }
        }
    };
    ensure_fits(bytes.len() as u64)?;
    let mime_type = mime_type(&bytes).ok_or_else(|| {
        OpError::of_kind("TypeError", "display takes a PNG, JPEG, GIF or WebP image, and this is none")
    })?;
    context.display(Image { mime_type: mime_type.to_owned(), data: base64_simd::STANDARD.encode_to_string(&bytes) });
    Ok(record! { "mimeType": mime_type, "size": bytes.len() })
}
