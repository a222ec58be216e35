//! Proofs on the simulated disk. Each layer has a model, and the same two trials are run on all.

mod checkpoints;
mod log;
mod pad;
mod snapshot;
mod spool;

use std::error::Error;
use std::hash::Hash;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use cellkeep_disk::{Disk, SimulatedDisk};
use fastrand::Rng;

pub(super) use self::checkpoints::{Branches, Checkpoints, Compactions};
pub(super) use self::log::Logs;
pub(super) use self::pad::Pads;
pub(super) use self::snapshot::Snapshots;
pub(crate) use self::snapshot::{assert_whole_or_named, sample_snapshot};
pub(super) use self::spool::Spools;
use super::round::{Case, Count, Round};

type Outcome = Result<(), Box<dyn Error>>;

/// What a layer's callers have been told, and what else they have tried.
pub(super) trait Model: Clone + Default + Hash {
    /// The length of the workload.
    const STEPS: usize;

    /// How many fates are tried for the unsynced writes at each fault.
    const FATES: usize = 8;

    /// A quick round has one fate for each fault, at one operation in this many.
    const QUICK_STRIDE: usize = 1;

    /// The disk that the workload starts from.
    fn prepare() -> SimulatedDisk {
        SimulatedDisk::new()
    }

    /// The life of one process: it recovers, panics unless it finds what the model allows, and takes
    /// some steps, going on after those that fail. It returns an error only if it cannot recover or read.
    fn live(&mut self, disk: &SimulatedDisk, rng: &mut Rng, steps: usize) -> Outcome;

    /// Whether the workload, without a fault, has done what it is meant to try.
    fn is_thorough(_disk: &SimulatedDisk) -> bool {
        true
    }

    /// How many steps of the workload were not acknowledged.
    fn lost_steps(&self) -> usize {
        0
    }
}

#[derive(Debug, Clone, Copy)]
enum Fault {
    PowerCut,
    Failure(ErrorKind),
}

/// `ErrorKind` has no name for EIO.
const FAULTS: [Fault; 3] = [Fault::PowerCut, Fault::Failure(ErrorKind::StorageFull), Fault::Failure(ErrorKind::Other)];

/// Runs the workload with each fault at each of its operations, and recovers from each.
pub(super) fn crashes<M: Model>(round: &mut Round<'_>) {
    let prepared = M::prepare();
    let operations = run_workload::<M>(&prepared.restart(0), round.seed).1;
    let stride = round.size(M::QUICK_STRIDE, 1);
    for (index, fault) in FAULTS.into_iter().enumerate() {
        for operation in ((index % stride) as u64..operations).step_by(stride) {
            let _case = Case(format!("{fault:?} at operation {operation}"));
            let (disk, mut model) = (prepared.restart(0), M::default());
            match fault {
                Fault::PowerCut => disk.cut_power_at(operation),
                Fault::Failure(kind) => {
                    disk.fail(operation..operation + 1, kind);
                    round.tally.add(Count::FailedOperations, 1);
                }
            }
            let _ = model.live(&disk, &mut Rng::with_seed(round.seed), M::STEPS);
            assert!(matches!(fault, Fault::PowerCut) || model.lost_steps() <= 1, "one failure has cost several steps");
            for _ in 0..round.size(1, M::FATES) {
                recover(&restart(&disk, round), model.clone(), round);
            }
            // If only the process has died, the next one can read what was never synced.
            disk.cut_power_at(u64::MAX);
            disk.fail(0..0, ErrorKind::Other);
            recover(&disk, model, round);
        }
    }
}

/// Recovers and is cut off, recovers again and writes, and then must still have all that it has seen.
fn recover(disk: &SimulatedDisk, mut model: impl Model, round: &mut Round<'_>) {
    /// About as many as a recovery and one step take.
    const OPERATIONS: u64 = 12;
    disk.cut_power_at(disk.operations() + round.rng.u64(..OPERATIONS));
    let _ = model.live(disk, &mut round.rng, 1);
    let mut disk = disk.clone();
    for steps in [1, 0] {
        disk = restart(&disk, round);
        model.live(&disk, &mut round.rng, steps).expect("a power cut must not look like damage");
    }
    round.tally.observe(&model);
}

fn restart(disk: &SimulatedDisk, round: &mut Round<'_>) -> SimulatedDisk {
    round.tally.add(Count::PowerCuts, 1);
    disk.restart(round.rng.u64(..))
}

/// Without a fault. Returns the count of operations too.
fn run_workload<M: Model>(disk: &SimulatedDisk, seed: u64) -> (M, u64) {
    let mut model = M::default();
    model.live(disk, &mut Rng::with_seed(seed), M::STEPS).unwrap();
    assert!(M::is_thorough(disk), "the workload leaves out what it is meant to try");
    let operations = disk.operations();
    model.live(disk, &mut Rng::with_seed(seed), 0).unwrap();
    (model, operations)
}

/// Flips a bit in each file that the workload leaves, or cuts it short, at many places in turn.
pub(super) fn damage<M: Model>(round: &mut Round<'_>) {
    let whole = M::prepare();
    let (model, _) = run_workload::<M>(&whole, round.seed);
    let files = files(&whole, Path::new("/"));
    for (path, _) in &files {
        // So that a restart is a plain copy.
        whole.open(path).and_then(|file| file.sync()).and_then(|()| whole.sync_folder(path.parent().unwrap())).unwrap();
    }
    for (path, bytes) in &files {
        let written = written_length(bytes);
        // Headers at the start and the last seal at the end are tried more densely than what lies between.
        let (edge, samples) = round.size((40, 60), (200, 1000));
        let sampled = Vec::from_iter((0..samples.min(written)).map(|_| round.rng.usize(..written)));
        for at in (0..edge.min(written)).chain(written.saturating_sub(edge)..written).chain(sampled) {
            for count in [Count::BitFlips, Count::Truncations] {
                let _case = Case(format!("{count} at byte {at} of {}", path.display()));
                let (disk, mut model) = (whole.restart(0), model.clone());
                let file = disk.open_writable(path).unwrap();
                if count == Count::BitFlips {
                    file.write_at(&[bytes[at] ^ 1 << round.rng.u8(..8)], at as u64).unwrap();
                } else {
                    file.truncate(at as u64).unwrap();
                }
                let error = model.live(&disk, &mut round.rng, 0).err().map(|error| error.to_string());
                assert!(error.as_ref().is_none_or(|error| error.contains("damaged")), "an unclear error: {error:?}");
                round.tally.add(count, 1);
                round.tally.add(Count::DamageReported, error.is_some().into());
                round.tally.observe(&(model, error));
            }
        }
    }
}

/// Leaves out the zeros with which a log makes room ahead of itself.
pub(crate) fn written_length(bytes: &[u8]) -> usize {
    bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)
}

fn files(disk: &SimulatedDisk, path: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    match disk.list(path) {
        Ok(names) => names.iter().flat_map(|name| files(disk, &path.join(name))).collect(),
        Err(_) => vec![(path.to_owned(), read_file(disk, path).unwrap())],
    }
}

pub(crate) fn read_file(disk: &SimulatedDisk, path: &Path) -> std::io::Result<Vec<u8>> {
    let file = disk.open(path)?;
    let mut bytes = vec![0; file.size()? as usize];
    file.read_at(&mut bytes, 0)?;
    Ok(bytes)
}
