//! Making a new input out of known ones.

use fastrand::Rng;

const MOST_BYTES: usize = 64 << 10;

/// Lengths and offsets at their limits, in fixed and in variable width.
const EDGES: [&[u8]; 6] = [&[0; 8], &[0xFF; 8], &[0xFF; 4], &[0xFC, 0xFF, 0xFF, 0xFF, 0x7F], &[0xFD; 9], b"\n"];

/// One of the first `choices` inputs, with a few changes.
pub(super) fn mutate(corpus: &[Vec<u8>], choices: usize, rng: &mut Rng) -> Vec<u8> {
    let mut input = corpus[rng.usize(..choices)].clone();
    for _ in 0..1 << rng.u8(..3) {
        let (at, edge) = (rng.usize(..=input.len()), EDGES[rng.usize(..EDGES.len())]);
        let other = &corpus[rng.usize(..corpus.len())];
        let (removed, added) = match rng.u8(..9) {
            0 => (1, vec![input.get(at).unwrap_or(&0) ^ 1 << rng.u8(..8)]),
            1 => (1, vec![rng.u8(..)]),
            2 => (edge.len(), edge.to_vec()),
            3 => (if rng.bool() { rng.usize(..16) } else { input.len() }, Vec::new()),
            4 => (0, other.iter().copied().skip(rng.usize(..=other.len())).take(rng.usize(..64)).collect()),
            // In text, changes to whole words and lines are far more often valid.
            kind => {
                input = swap_piece(&input, other, if kind < 7 { b' ' } else { b'\n' }, rng);
                continue;
            }
        };
        input.splice(at..input.len().min(at + removed), added);
    }
    input.truncate(MOST_BYTES);
    input
}

/// Puts one of `other`'s pieces before one of `input`'s, or in its place.
fn swap_piece(input: &[u8], other: &[u8], separator: u8, rng: &mut Rng) -> Vec<u8> {
    let [mut pieces, others] = [input, other].map(|bytes| Vec::from_iter(bytes.split(|&byte| byte == separator)));
    let at = rng.usize(..pieces.len());
    pieces.splice(at..at + usize::from(rng.bool()), rng.choice(others));
    pieces.join(&separator)
}
