//! What may happen to a stored file.

use cellkeep_disk::DiskFile;
use fastrand::Rng;

use super::round::Count;

#[derive(Debug, Clone, Copy)]
pub(super) enum Harm {
    BitFlip,
    Truncation,
    /// The file keeps its length, as when a file system loses its blocks.
    ZeroedEnd,
}

impl Harm {
    pub(super) const ALL: [Self; 3] = [Self::BitFlip, Self::Truncation, Self::ZeroedEnd];

    pub(super) fn inflict(self, file: &dyn DiskFile, at: usize, rng: &mut Rng) {
        let (at, mut byte) = (at as u64, [0]);
        let inflicted = match self {
            Self::BitFlip => file.read_at(&mut byte, at).and_then(|_| file.write_at(&[byte[0] ^ 1 << rng.u8(..8)], at)),
            Self::Truncation => file.truncate(at),
            Self::ZeroedEnd => file.size().and_then(|size| file.write_at(&vec![0; (size - at) as usize], at)),
        };
        inflicted.unwrap();
    }

    pub(super) fn count(self) -> Count {
        match self {
            Self::BitFlip => Count::BitFlips,
            Self::Truncation => Count::Truncations,
            Self::ZeroedEnd => Count::ZeroedEnds,
        }
    }
}
