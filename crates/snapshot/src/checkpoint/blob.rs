//! Blobs: runs of bytes packed into log records, each found and checked through a [`BlobRef`].

use cellkeep_disk::{Log, LogError, LogReader, Position};
use serde::{Deserialize, Serialize};

/// The tag of a record that holds blobs.
const BLOBS: u64 = 1;

/// Blobs are written once this many bytes of them wait.
const RECORD_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct BlobRef {
    pub(super) position: Position,
    pub(super) length: u32,
    checksum: u32,
}

impl BlobRef {
    pub(super) const BYTES: usize = 16;

    pub(super) fn to_bytes(self) -> [u8; Self::BYTES] {
        let bits =
            u128::from(self.position.to_bits()) | u128::from(self.length) << 64 | u128::from(self.checksum) << 96;
        bits.to_le_bytes()
    }

    pub(super) fn from_bytes(bytes: [u8; Self::BYTES]) -> Self {
        let bits = u128::from_le_bytes(bytes);
        Self { position: Position::from_bits(bits as u64), length: (bits >> 64) as u32, checksum: (bits >> 96) as u32 }
    }

    pub(super) fn read(self, log: &mut LogReader) -> Result<Vec<u8>, LogError> {
        log.part(self.position, self.length as usize, self.checksum)
    }

    /// The error for a blob that passes its checksum and still cannot be decoded.
    pub(super) fn damage(self, log: &LogReader) -> LogError {
        log.damage_at(self.position).into()
    }
}

/// Packs blobs into records. A blob can be read once it has been flushed.
#[derive(Debug)]
pub(super) struct BlobWriter {
    pub(super) log: Log,
    waiting: Vec<u8>,
    pub(super) churn_bytes: u64,
}

impl BlobWriter {
    pub(super) fn new(log: Log) -> Self {
        Self { log, waiting: Vec::new(), churn_bytes: 0 }
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<BlobRef, LogError> {
        if self.waiting.len() >= RECORD_BYTES {
            self.flush()?;
        }
        let position = self.log.next_payload()?.after(self.waiting.len());
        self.waiting.extend_from_slice(bytes);
        self.churn_bytes += bytes.len() as u64;
        let length = u32::try_from(bytes.len()).expect("a blob is under 4 GiB");
        Ok(BlobRef { position, length, checksum: crc32fast::hash(bytes) })
    }

    pub(super) fn flush(&mut self) -> Result<(), LogError> {
        let waiting = std::mem::take(&mut self.waiting);
        if waiting.is_empty() { Ok(()) } else { self.log.append(BLOBS, &waiting).map(drop) }
    }
}
