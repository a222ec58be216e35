//! `Buffer`'s work on many bytes at once: encodings, comparing and searching.

use std::borrow::Cow;

use base64_simd::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use cellkeep_guest::{Access, OpTable};
use encoding_rs::UTF_16LE;
use hex_simd::AsciiCase;
use memchr::memmem;
use serde_bytes::ByteBuf;

pub(super) fn register(table: &mut OpTable) {
    let mut encoder = |name, encode: fn(String) -> Vec<u8>| {
        table.call(name, Access::Pure, move |_, (text,): (String,)| Ok(encode(text)));
    };
    encoder("buffer.fromUtf8", String::into_bytes);
    encoder("buffer.fromLatin1", |text| text.encode_utf16().map(|unit| unit as u8).collect());
    encoder("buffer.fromUtf16", |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect());
    table.convert("buffer.fromBase64", from_base64);
    table.convert("buffer.fromHex", from_hex);

    table.convert("buffer.toUtf8", |bytes| encoding_rs::UTF_8.decode_without_bom_handling(bytes).0.into_owned());
    table.convert("buffer.toLatin1", |bytes| encoding_rs::mem::decode_latin1(bytes).into_owned());
    table.convert("buffer.toAscii", |bytes| bytes.iter().map(|byte| char::from(byte & 0x7f)).collect::<String>());
    table.convert("buffer.toBase64", |bytes| STANDARD.encode_to_string(bytes));
    table.convert("buffer.toBase64Url", |bytes| URL_SAFE_NO_PAD.encode_to_string(bytes));
    table.convert("buffer.toHex", |bytes| hex_simd::encode_to_string(bytes, AsciiCase::Lower));

    // It gives `null` if there is a lone surrogate, which only JavaScript can hold.
    table.call("buffer.toUtf16", Access::Pure, |_, (bytes,): (ByteBuf,)| {
        let text = UTF_16LE.decode_without_bom_handling_and_without_replacement(&bytes[..bytes.len() & !1]);
        Ok(text.map(Cow::into_owned))
    });
    table.convert("buffer.utf8Length", <[u8]>::len);
    table.convert("buffer.isUtf8", |bytes| str::from_utf8(bytes).is_ok());
    table.convert("buffer.isAscii", <[u8]>::is_ascii);
    table.call("buffer.compare", Access::Pure, |_, (left, right): (ByteBuf, ByteBuf)| Ok(left.cmp(&right) as i32));
    table.call("buffer.find", Access::Pure, |_, (haystack, needle, forwards): (ByteBuf, ByteBuf, bool)| {
        Ok(if forwards { memmem::find(&haystack, &needle) } else { memmem::rfind(&haystack, &needle) })
    });
}

/// As lenient as Node: it takes both alphabets, skips what is in neither, and stops at padding.
fn from_base64(text: &[u8]) -> Vec<u8> {
    STANDARD.decode_to_vec(text).unwrap_or_else(|_| {
        let digit = |&byte: &u8| match byte {
            b'-' | b'+' => Some(b'+'),
            b'_' | b'/' => Some(b'/'),
            _ => byte.is_ascii_alphanumeric().then_some(byte),
        };
        let mut digits: Vec<u8> = text.iter().take_while(|&&byte| byte != b'=').filter_map(digit).collect();
        // Whole groups are always valid. The bytes that the filling adds are cut off again.
        let length = digits.len() * 3 / 4;
        digits.resize(digits.len().next_multiple_of(4), b'A');
        let mut bytes = STANDARD_NO_PAD.decode_to_vec(digits).unwrap_or_default();
        bytes.truncate(length);
        bytes
    })
}

/// Stops at the first pair that is not hexadecimal, as Node does.
fn from_hex(text: &[u8]) -> Vec<u8> {
    hex_simd::decode_to_vec(text).unwrap_or_else(|_| {
        let digits = text.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
        hex_simd::decode_to_vec(&text[..digits & !1]).unwrap_or_default()
    })
}
