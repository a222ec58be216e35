//! The portable snapshot's file, which each step replaces.

use std::io::ErrorKind;
use std::path::Path;

use cellkeep_disk::SimulatedDisk;
use cellkeep_snapshot::{Caps, Origin, Part, Snapshot, SnapshotError};
use fastrand::Rng;

use super::{Model, Outcome, read_file};

const PATH: &str = "/snapshot.json";

/// Snapshots go by their commit. At 0 there is no file.
#[derive(Debug, Clone, Default, Hash)]
pub(in crate::prove) struct Snapshots {
    acknowledged: u64,
    tried: Vec<u64>,
}

pub(crate) fn sample_snapshot(commit: u64) -> Snapshot {
    let part = |(name, needs): (&str, &[&str])| Part {
        name: name.to_owned(),
        needs: needs.iter().map(|&need| need.to_owned()).collect(),
        redacted: false,
        body: serde_json::value::to_raw_value(&(name, commit, "é \\\" ".repeat(commit as usize % 40))).unwrap(),
    };
    let parts = [("a", &[][..]), ("b", &["a"]), ("c", &[])].map(part).into();
    Snapshot { origin: Origin { pad: "pad".into(), commit, ..Origin::default() }, parts, failed: Vec::new() }
}

/// Panics unless each variable is as it was written, or is named as lost.
pub(crate) fn assert_whole_or_named(read: &Snapshot, commit: u64) {
    let written = sample_snapshot(commit);
    assert_eq!((&read.origin, read.parts.len() + read.failed.len()), (&written.origin, written.parts.len()));
    let content = |part: &Part| (part.needs.clone(), serde_json::from_str::<serde_json::Value>(part.body.get()).ok());
    for part in &written.parts {
        match read.parts.iter().find(|found| found.name == part.name) {
            Some(found) => assert_eq!(content(found), content(part), "a variable has the wrong value"),
            None => assert!(read.failed.iter().any(|loss| loss.name == part.name), "a variable is lost in silence"),
        }
    }
}

impl Model for Snapshots {
    const STEPS: usize = 4;

    fn live(&mut self, disk: &SimulatedDisk, rng: &mut Rng, steps: usize) -> Outcome {
        let (path, caps) = (Path::new(PATH), Caps::default());
        match read_file(disk, path) {
            Err(error) if error.kind() == ErrorKind::NotFound => assert_eq!(self.acknowledged, 0, "the file is lost"),
            bytes => {
                let read = match Snapshot::decode(&Snapshot::read_text(&bytes?[..], caps)?, caps, None) {
                    // A flipped bit may change the version, and no release can tell that from a later one's file.
                    Err(SnapshotError::LaterVersion(_)) => Err(SnapshotError::Damaged),
                    read => read,
                }?;
                let commit = read.origin.commit;
                assert!(commit == self.acknowledged || self.tried.contains(&commit), "{commit} is not in {self:?}");
                assert_whole_or_named(&read, commit);
                if let Some(loss) = read.failed.first() {
                    return Err(loss.reason.clone().into());
                }
            }
        }
        for _ in 0..steps {
            let commit = rng.u64(1..1 << 32);
            match sample_snapshot(commit).write(disk, path, caps, None) {
                Ok(()) => *self = Self { acknowledged: commit, tried: Vec::new() },
                Err(_) => self.tried.push(commit),
            }
        }
        Ok(())
    }
}
