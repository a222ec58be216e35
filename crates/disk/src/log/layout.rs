//! The bytes of segment and record headers. All numbers are little-endian.

use super::{Format, Position};

pub(super) const SEGMENT_HEADER_BYTES: usize = 36;
pub(super) const RECORD_HEADER_BYTES: usize = 36;

/// Starts each record, so that one can be found from any offset. It is not valid UTF-8.
pub(super) const RECORD_MARKER: [u8; 4] = [0xC1, 0x6B, 0xF8, 0x1E];

const SEGMENT_MAGIC: [u8; 8] = *b"cellkeep";
const PACKED_MAGIC: [u8; 8] = *b"cellpack";
pub(super) const LAYOUT_VERSION: u16 = 1;

fn field<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    std::array::from_fn(|index| bytes[offset + index])
}

#[derive(Debug, Clone, Copy)]
pub(super) struct SegmentHeader {
    pub(super) is_packed: bool,
    pub(super) layout_version: u16,
    pub(super) format: Format,
    /// Makes record checksums particular to this file, so no payload can pass for a record.
    pub(super) salt: u64,
    /// Where the log stood when this segment was made. Later bytes in older segments do not count.
    pub(super) previous_end: Position,
}

impl SegmentHeader {
    pub(super) fn encode(&self) -> Vec<u8> {
        let mut bytes = [
            &(if self.is_packed { PACKED_MAGIC } else { SEGMENT_MAGIC })[..],
            &self.layout_version.to_le_bytes(),
            &self.format.name,
            &self.format.version.to_le_bytes(),
            &self.salt.to_le_bytes(),
            &self.previous_end.to_bits().to_le_bytes(),
        ]
        .concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    pub(super) fn decode(bytes: &[u8; SEGMENT_HEADER_BYTES]) -> Option<Self> {
        let is_packed = bytes.starts_with(&PACKED_MAGIC);
        let whole = (is_packed || bytes.starts_with(&SEGMENT_MAGIC))
            && crc32fast::hash(&bytes[..32]).to_le_bytes() == field(bytes, 32);
        whole.then(|| Self {
            is_packed,
            layout_version: u16::from_le_bytes(field(bytes, 8)),
            format: Format { name: field(bytes, 10), version: u16::from_le_bytes(field(bytes, 14)) },
            salt: u64::from_le_bytes(field(bytes, 16)),
            previous_end: Position::from_bits(u64::from_le_bytes(field(bytes, 24))),
        })
    }
}

/// A record whose header has passed its checksum. [`LogReader::payload`](super::LogReader::payload)
/// reads and checks the rest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Record {
    /// Where its header starts.
    pub position: Position,
    /// The number that its writer gave it.
    pub tag: u64,
    pub(super) payload_bytes: u32,
    /// The offset up to which its segment was synced when it was written.
    pub(super) synced: u64,
    /// The checksum of the record before it, or 0 in a seal and at the start of a segment.
    pub(super) chain: u32,
    pub(super) payload_checksum: u32,
}

impl Record {
    /// The position just past this record.
    pub fn end(&self) -> Position {
        self.payload_start().after(self.payload_bytes as usize)
    }

    pub(super) fn payload_start(&self) -> Position {
        self.position.after(RECORD_HEADER_BYTES)
    }

    pub(super) fn is_seal(&self) -> bool {
        self.payload_bytes == 0
    }

    pub(super) fn checksum(&self, salt: u64) -> u32 {
        u32::from_le_bytes(field(&self.encode(salt), 32))
    }

    pub(super) fn encode(&self, salt: u64) -> [u8; RECORD_HEADER_BYTES] {
        let mut bytes = [0; RECORD_HEADER_BYTES];
        bytes[0..4].copy_from_slice(&RECORD_MARKER);
        bytes[4..8].copy_from_slice(&self.payload_bytes.to_le_bytes());
        bytes[8..16].copy_from_slice(&self.tag.to_le_bytes());
        bytes[16..24].copy_from_slice(&self.synced.to_le_bytes());
        bytes[24..28].copy_from_slice(&self.chain.to_le_bytes());
        bytes[28..32].copy_from_slice(&self.payload_checksum.to_le_bytes());
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&salt.to_le_bytes());
        hasher.update(&self.position.to_bits().to_le_bytes());
        hasher.update(&bytes[..32]);
        bytes[32..].copy_from_slice(&hasher.finalize().to_le_bytes());
        bytes
    }

    /// The record that `bytes` start with, if it was written at `position` with this salt.
    pub(super) fn decode(bytes: &[u8], position: Position, salt: u64) -> Option<Self> {
        let bytes: &[u8; RECORD_HEADER_BYTES] = bytes.first_chunk()?;
        let record = Self {
            position,
            payload_bytes: u32::from_le_bytes(field(bytes, 4)),
            tag: u64::from_le_bytes(field(bytes, 8)),
            synced: u64::from_le_bytes(field(bytes, 16)),
            chain: u32::from_le_bytes(field(bytes, 24)),
            payload_checksum: u32::from_le_bytes(field(bytes, 28)),
        };
        (record.encode(salt) == *bytes).then_some(record)
    }
}
