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
use super::harm::Harm;
use super::round::{Case, Count, Round};

type Outcome = Result<(), Box<dyn Error>>;

const NO_DAMAGE: &str = "a crash must not look like damage";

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

    /// Checks that write to the disk, and so come after all else.
    fn check_last(&self, _disk: &SimulatedDisk) -> Outcome {
        Ok(())
    }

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
    FailedRead,
}

/// `ErrorKind` has no name for EIO.
const FAILURES: [Fault; 2] = [Fault::Failure(ErrorKind::StorageFull), Fault::Failure(ErrorKind::Other)];

impl Fault {
    /// Lets a process live on a copy of the disk, with this fault at that operation or read. Returns what both are then.
    fn strike<M: Model>(
        self,
        operation: u64,
        (disk, model): (&SimulatedDisk, &M),
        rng: &mut Rng,
        steps: usize,
    ) -> (SimulatedDisk, M) {
        let (disk, mut model) = (disk.duplicate(), model.clone());
        match self {
            Self::PowerCut => disk.cut_power_at(operation),
            Self::Failure(kind) => disk.fail(operation..operation + 1, kind),
            Self::FailedRead => disk.fail_read(operation),
        }
        let _ = model.live(&disk, rng, steps);
        (disk.duplicate(), model)
    }
}

/// Runs the workload with each fault at each of its operations and reads, and recovers from each.
pub(super) fn crashes<M: Model>(round: &mut Round<'_>) {
    let prepared = M::prepare().restart(0);
    let (_, operations, reads) = run_workload::<M>(&prepared.duplicate(), round.seed);
    let stride = round.size(M::QUICK_STRIDE, 1);
    for (index, fault) in [Fault::PowerCut].into_iter().chain(FAILURES).enumerate() {
        for operation in ((index % stride) as u64..operations).step_by(stride) {
            let _case = Case(format!("{fault:?} at operation {operation}"));
            let mut rng = Rng::with_seed(round.seed);
            let (disk, model) = fault.strike(operation, (&prepared, &M::default()), &mut rng, M::STEPS);
            if let Fault::Failure(_) = fault {
                round.tally.add(Count::FailedOperations, 1);
                assert!(model.lost_steps() <= 1, "one failure has cost several steps");
            }
            for _ in 0..round.size(1, M::FATES) {
                recover(&restart(&disk, round), &model, round);
            }
            // If only the process has died, the next one can read what was never synced.
            recover(&disk, &model, round);
        }
    }
    // There are several reads to each operation.
    for read in (0..reads).step_by(round.size(7 * stride, 1)) {
        let _case = Case(format!("a failure of read {read}"));
        let mut rng = Rng::with_seed(round.seed);
        let (disk, model) = Fault::FailedRead.strike(read, (&prepared, &M::default()), &mut rng, M::STEPS);
        round.tally.add(Count::FailedReads, 1);
        go_on(Fault::FailedRead, disk, model, round);
    }
}

/// Recovers with each of some faults.
fn recover<M: Model>(disk: &SimulatedDisk, model: &M, round: &mut Round<'_>) {
    for (fault, operation) in faults_in_recovery(disk, model, round) {
        let _case = Case(format!("{fault:?} at operation {operation} of the next process"));
        let (disk, model) = fault.strike(operation, (disk, model), &mut round.rng, 1);
        go_on(fault, disk, model, round);
    }
}

/// After that fault it recovers and writes, and after one more power cut must still have all that it has seen.
fn go_on<M: Model>(fault: Fault, mut disk: SimulatedDisk, mut model: M, round: &mut Round<'_>) {
    for steps in [1, 0] {
        // After a failure it is only the process that dies.
        if matches!(fault, Fault::PowerCut) || steps == 0 {
            disk = restart(&disk, round);
        }
        model.live(&disk, &mut round.rng, steps).expect(NO_DAMAGE);
    }
    model.check_last(&disk).expect(NO_DAMAGE);
    round.tally.observe(&model);
}

/// A power cut at each operation of recovery and at one of the step that follows, a failure at one of either,
/// and a failed read in recovery. A quick round has one power cut.
fn faults_in_recovery<M: Model>(disk: &SimulatedDisk, model: &M, round: &mut Round<'_>) -> Vec<(Fault, u64)> {
    /// About as many as one step takes.
    const STEP: u64 = 8;
    if round.is_quick {
        return vec![(Fault::PowerCut, round.rng.u64(..STEP + STEP / 2))];
    }
    let undisturbed = disk.duplicate();
    model.clone().live(&undisturbed, &mut round.rng, 0).expect(NO_DAMAGE);
    let recovery = undisturbed.operations();
    round.tally.add(Count::CutsInRecovery, recovery);
    round.tally.add(Count::FailedOperations, 1);
    round.tally.add(Count::FailedReads, 1);
    let cuts = (0..recovery).chain([recovery + round.rng.u64(..STEP)]);
    let failure = (FAILURES[round.rng.usize(..FAILURES.len())], round.rng.u64(..recovery + STEP));
    let failed_read = (Fault::FailedRead, round.rng.u64(..undisturbed.reads()));
    cuts.map(|operation| (Fault::PowerCut, operation)).chain([failure, failed_read]).collect()
}

fn restart(disk: &SimulatedDisk, round: &mut Round<'_>) -> SimulatedDisk {
    round.tally.add(Count::PowerCuts, 1);
    disk.restart(round.rng.u64(..))
}

/// Without a fault. Returns the counts of operations and of reads too.
fn run_workload<M: Model>(disk: &SimulatedDisk, seed: u64) -> (M, u64, u64) {
    let mut model = M::default();
    model.live(disk, &mut Rng::with_seed(seed), M::STEPS).unwrap();
    let (operations, reads) = (disk.operations(), disk.reads());
    assert!(M::is_thorough(disk), "the workload leaves out what it is meant to try");
    model.live(disk, &mut Rng::with_seed(seed), 0).and_then(|()| model.check_last(disk)).unwrap();
    (model, operations, reads)
}

/// Harms each file that the workload leaves, in each way, at many places in turn.
pub(super) fn damage<M: Model>(round: &mut Round<'_>) {
    let whole = M::prepare();
    let (model, ..) = run_workload::<M>(&whole, round.seed);
    for (path, bytes) in &files(&whole, Path::new("/")) {
        for at in places(written_length(bytes), round) {
            for harm in Harm::ALL {
                let _case = Case(format!("{harm:?} at byte {at} of {}", path.display()));
                let (disk, mut model) = (whole.duplicate(), model.clone());
                harm.inflict(&*disk.open_writable(path).unwrap(), at, &mut round.rng);
                let error = model.live(&disk, &mut round.rng, 0).err().map(|error| error.to_string());
                assert!(error.as_ref().is_none_or(|error| error.contains("damaged")), "an unclear error: {error:?}");
                round.tally.add(harm.count(), 1);
                round.tally.add(Count::DamageReported, error.is_some().into());
                round.tally.observe(&(model, error));
            }
        }
    }
}

/// Every byte of a small file. In a large one, the headers at its start, the last seal at its end, and samples.
fn places(length: usize, round: &mut Round<'_>) -> Vec<usize> {
    const SMALL_BYTES: usize = 2 << 10;
    if length <= SMALL_BYTES {
        return (0..length).collect();
    }
    let (edge, samples) = round.size((40, 60), (200, 1000));
    (0..edge).chain(length - edge..length).chain((0..samples).map(|_| round.rng.usize(..length))).collect()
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
