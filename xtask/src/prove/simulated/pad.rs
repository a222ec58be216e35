//! A whole pad: the engine and a real guest, whose cells have real effects, on a disk that loses power.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cellkeep_disk::{Disk, SimulatedDisk};
use cellkeep_engine::{Caller, CellReport, CellRequest, CellStatus, Engine, EngineError};
use fastrand::Rng;

use super::{Model, Outcome};
use crate::prove::real::{BuiltGuest, Entry, Ledger};

const FOLDER: &str = "/pad";

/// A state goes by its trail: the ids of the cells that led to it.
#[derive(Debug, Clone)]
pub(in crate::prove) struct Pads {
    /// Every state that the pad may hold.
    possible: BTreeSet<String>,
    acknowledged: Vec<CellReport>,
    /// The cells that were not acknowledged. Their clients send them again.
    unanswered: Vec<Entry>,
    ledger: Ledger,
    /// Each fork, with the cell that it must end at and whether it must exist.
    forks: Vec<(PathBuf, CellReport, bool)>,
    sent: usize,
}

impl Default for Pads {
    fn default() -> Self {
        let (acknowledged, unanswered, ledger, forks) = Default::default();
        Self { possible: [String::new()].into(), acknowledged, unanswered, ledger, forks, sent: 0 }
    }
}

impl Hash for Pads {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.possible.hash(state);
    }
}

fn open(disk: &SimulatedDisk, folder: &Path) -> Result<Engine, EngineError> {
    Engine::open(Arc::new(disk.clone()), folder, Arc::new(BuiltGuest))
}

impl Model for Pads {
    const STEPS: usize = 4;
    const FATES: usize = 1;
    const QUICK_STRIDE: usize = 13;

    fn prepare() -> SimulatedDisk {
        let disk = SimulatedDisk::new();
        Engine::create(Arc::new(disk.clone()), Path::new(FOLDER), &BuiltGuest).unwrap();
        disk
    }

    fn live(&mut self, disk: &SimulatedDisk, rng: &mut Rng, steps: usize) -> Outcome {
        let (engine, directory) = (open(disk, Path::new(FOLDER))?, tempfile::tempdir()?);
        for report in &self.acknowledged {
            let stored = engine.report(engine.watch(report.cell, None, None)?)?;
            assert_eq!(&stored, report, "an acknowledged cell has changed");
        }
        if steps == 0 {
            return Ok(());
        }
        let unanswered = std::mem::take(&mut self.unanswered);
        unanswered.into_iter().for_each(|entry| self.send(&engine, entry, directory.path()));
        for step in 1..=steps {
            self.sent += 1;
            let entry = Entry { id: format!("c{}", self.sent), has_effect: step % 2 == 1, prints: rng.bool() };
            self.send(&engine, entry, directory.path());
            if step == 3 {
                self.branch(&engine, rng);
            }
        }
        drop(engine);
        self.ledger.take_in(&directory.path().join(Ledger::FILE));
        Ok(())
    }

    fn check_last(&self, disk: &SimulatedDisk) -> Outcome {
        let directory = tempfile::tempdir()?;
        for (folder, at, _) in
            self.forks.iter().filter(|(folder, _, must_exist)| *must_exist || disk.list(folder).is_ok())
        {
            let (fork, entry) = (open(disk, folder)?, Entry { id: "fork".into(), has_effect: false, prints: false });
            assert_eq!(&fork.report(fork.watch(at.cell, None, None)?)?, at, "a fork lacks its history");
            let report = fork.run(request(&entry, directory.path()))?;
            assert_eq!(entry.trail_before(&report), Entry::trail(at), "a fork has the wrong state");
        }
        Ok(())
    }

    fn lost_steps(&self) -> usize {
        self.unanswered.len()
    }
}

fn request(entry: &Entry, directory: &Path) -> CellRequest {
    let caller = Caller::new(directory.into(), []);
    CellRequest { code: entry.code(Ledger::FILE), id: Some(entry.id.clone()), caller, limits: Default::default() }
}

impl Pads {
    fn send(&mut self, engine: &Engine, entry: Entry, directory: &Path) {
        let last = engine.activity().last_cell;
        let report = match engine.run(request(&entry, directory)) {
            Err(error) if error.to_string().ends_with("the read failed") => {
                self.allow_for(&entry);
                return self.unanswered.push(entry);
            }
            report => report.unwrap(),
        };
        entry.check_output(&report);
        if report.cell > last && report.status == CellStatus::Ok {
            let before = entry.trail_before(&report);
            assert!(self.possible.contains(before), "a cell found the state {before:?}, and not {:?}", self.possible);
        }
        if report.cell > last && report.succeeded() {
            self.possible = [Entry::trail(&report).to_owned()].into();
        } else if report.cell > last {
            self.allow_for(&entry);
        } else if report.status == CellStatus::Crashed {
            self.possible.retain(|trail| !trail.contains(&entry.after("")));
        }
        if report.succeeded() { self.acknowledged.push(report) } else { self.unanswered.push(entry) }
    }

    /// The cell may or may not have changed the state.
    fn allow_for(&mut self, entry: &Entry) {
        self.possible.extend(self.possible.clone().iter().map(|trail| entry.after(trail)));
    }

    /// Forks at an earlier cell, and rewinds to it.
    fn branch(&mut self, engine: &Engine, rng: &mut Rng) {
        let Some(report) = rng.choice(&self.acknowledged) else { return };
        let folder = PathBuf::from(format!("/fork-{}", self.sent));
        let is_acknowledged = engine.fork(Some(report.cell), &folder).is_ok();
        self.forks.push((folder, report.clone(), is_acknowledged));
        if engine.rewind(report.cell).is_ok() {
            self.possible.clear();
        }
        self.possible.insert(Entry::trail(report).to_owned());
    }
}
