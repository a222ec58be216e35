//! What follows a stream's last block.

use serde::{Deserialize, Serialize};

use super::Format;

/// The running checksum and length of the plain data.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Trailer {
    format: Format,
    sum: u32,
    length: u32,
}

impl Trailer {
    pub(super) fn new(format: Format) -> Self {
        Self { format, sum: (format == Format::Zlib).into(), length: 0 }
    }

    pub(super) fn count(&mut self, data: &[u8]) {
        self.sum = match self.format {
            Format::Zlib => zlib_rs::adler32::adler32(self.sum, data),
            Format::Gzip => zlib_rs::crc32::crc32(self.sum, data),
            Format::Raw | Format::Brotli => return,
        };
        self.length = self.length.wrapping_add(data.len() as u32);
    }

    /// As RFCs 1950, 1952 and 7932 have it. Brotli's is an empty last block.
    pub(super) fn bytes(&self) -> Vec<u8> {
        match self.format {
            Format::Raw => Vec::new(),
            Format::Zlib => self.sum.to_be_bytes().to_vec(),
            Format::Gzip => [self.sum.to_le_bytes(), self.length.to_le_bytes()].concat(),
            Format::Brotli => vec![0b11],
        }
    }
}
