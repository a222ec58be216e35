//! Transforming cells of one line and of many.

use cellkeep_transform::{CellTransform, OxcTransform};
use criterion::{Criterion, Throughput};

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("transform");
    for lines in [1, 1000, 10_000] {
        let line = |index| format!("const f{index} = async (row: {{ id: number }}) => await load(row.id + {index});\n");
        let source: String = (0..lines).map(line).collect();
        group.throughput(Throughput::Bytes(source.len() as u64));
        group.bench_function(format!("lines/{lines}"), |bencher| {
            bencher.iter(|| OxcTransform.transform(&source).unwrap())
        });
    }
}
