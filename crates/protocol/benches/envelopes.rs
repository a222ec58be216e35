//! Encoding and decoding one envelope.

use std::hint::black_box;

use cellkeep_protocol::{Decoder, FromGuest, Nonce, Pages, encode};
use criterion::{Criterion, Throughput};

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("envelope");
    for length in [0, 64 << 10] {
        let (message, nonce) = (FromGuest::Pages(Pages { chunk: 1, mask: 1, bytes: vec![7; length] }), Nonce([1; 16]));
        let (mut bytes, mut decoder) = (Vec::new(), Decoder::expecting(nonce));
        group.throughput(Throughput::Bytes(length as u64)).bench_function(format!("round_trip/{length}"), |bencher| {
            bencher.iter(|| {
                bytes.clear();
                encode(&message, nonce, &mut bytes).unwrap();
                decoder.push(&bytes);
                black_box(decoder.next_message::<FromGuest>().unwrap())
            });
        });
    }
}
