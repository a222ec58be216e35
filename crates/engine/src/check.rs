//! Verifying a pad's files, without running it.

use std::path::Path;
use std::sync::Arc;

use cellkeep_disk::{Disk, LogError};
use cellkeep_protocol::CellNumber;
use cellkeep_snapshot::StoreReader;
use cellkeep_spool::{Channel, OutputCursor, SpoolReader};

use crate::EngineError;
use crate::journal::{CellRecord, Head, Printed, decode, output_folder, state_folder};

/// Reads everything that the pad in `folder` still needs, and says what is wrong. It writes nothing.
///
/// An engine may have the pad open, but its compaction can then take away a part before it is read:
/// believe a problem only if a second check finds it too.
pub fn check_pad(disk: &Arc<dyn Disk>, folder: &Path) -> Vec<String> {
    problems(disk, folder).unwrap_or_else(|error| vec![error.to_string()])
}

fn problems(disk: &Arc<dyn Disk>, folder: &Path) -> Result<Vec<String>, LogError> {
    let mut store = StoreReader::open(disk.clone(), &state_folder(folder))?;
    let head = Head::read(&mut store, folder)?;
    let mut findings = store.verify()?;
    findings.labels.retain(|&(cell, _)| cell > head.expired_through.0);

    let mut problems = Vec::new();
    if let Some(error) = &findings.current {
        let whole = findings.labels.iter().find(|(_, problem)| problem.is_none());
        let way_out = whole.map_or("no recent state is whole".to_owned(), |(cell, _)| {
            format!("`cellkeep rewind {cell}` reaches a whole one")
        });
        problems.push(format!("the latest state: {error}; {way_out}"));
    }
    let broken: Vec<_> = findings.labels.iter().filter_map(|(cell, problem)| Some((cell, problem.as_ref()?))).collect();
    for group in broken.chunk_by(|(_, newer), (_, older)| newer.to_string() == older.to_string()) {
        let cells: Vec<_> = group.iter().rev().map(|(cell, _)| cell.to_string()).collect();
        problems.push(format!("the state after cell {}: {}", cells.join(", "), group[0].1));
    }

    let output = SpoolReader::new(disk.clone(), &output_folder(folder));
    for cell in store.keys(Printed::TABLE)? {
        let printed: Printed = decode(store.get(Printed::TABLE, cell)?, folder)?.unwrap_or_default();
        let read_all = || {
            let mut replay = output.clone().replay(Channel(cell), printed.extent, OutputCursor(0))?;
            while replay.next_piece(u64::MAX)?.is_some() {}
            Ok::<_, EngineError>(())
        };
        if !head.has_expired(CellNumber(cell), &printed) {
            problems.extend(read_all().err().map(|error| format!("the output of cell {cell}: {error}")));
        }
    }
    let unrecorded = output.clone().published_since(head.output);
    let damage = unrecorded.map_or_else(|error| Some(error.to_string()), |(_, damage)| Some(damage?.to_string()));
    problems.extend(damage.map(|damage| format!("the latest output: {damage}")));
    Ok(problems)
}
