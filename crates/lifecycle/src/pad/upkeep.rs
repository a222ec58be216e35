//! Looking after all the pads in a store: `check` and `prune`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use cellkeep_disk::{DRAFT_PREFIX, Disk, RealDisk};
use cellkeep_engine::{GuestBuild, GuestLibrary, PadSummary, check_pad};

use super::client::unreachable;
use super::listing::measure;
use super::{KIND, PadState};
use crate::rendezvous::{Found, Seat};
use crate::upkeep::is_older;
use crate::{ClientError, Home, PadName};

/// Starts the name of a pad that is being deleted.
pub(super) const DOOMED_PREFIX: &str = ".old-";

/// A draft this old belongs to no live process.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

impl Home {
    /// What is wrong with a pad's files and with its guest's copy. This starts nothing and writes nothing.
    /// Many pads share a guest, so `guests` remembers what is wrong with each that has been read.
    pub(crate) fn check_pad(
        &self,
        name: &PadName,
        guests: &mut BTreeMap<GuestBuild, Option<String>>,
    ) -> Result<Vec<String>, ClientError> {
        let (disk, folder): (Arc<dyn Disk>, _) = (Arc::new(RealDisk), self.pad(name));
        if !folder.exists() {
            return Err(ClientError::NoSuchPad(name.clone()));
        }
        let mut problems = check_pad(&disk, &folder);
        if !problems.is_empty() {
            let again = check_pad(&disk, &folder);
            problems.retain(|problem| again.contains(problem));
        }
        let guest = PadSummary::read(disk, &folder).ok().map(|summary| summary.guest);
        let check =
            |build: &GuestBuild| GuestLibrary::check(&self.guests(), build).err().map(|error| error.to_string());
        problems.extend(guest.and_then(|build| guests.entry(build).or_insert_with_key(check).clone()));
        Ok(problems)
    }

    /// Deletes the sleeping pads that have not been written to for `age`, and names them. With
    /// `dry_run` it only names them.
    pub(crate) fn prune_pads(
        &self,
        age: Duration,
        only: Option<&PadName>,
        dry_run: bool,
    ) -> Result<Vec<PadName>, ClientError> {
        let mut pruned = Vec::new();
        for pad in self.list_pads()? {
            let is_candidate = pad.state == PadState::Asleep
                && is_older(pad.modified_ms, age)
                && only.is_none_or(|name| *name == pad.name);
            if is_candidate && (dry_run || self.delete_if_unused(&pad.name, age)?) {
                pruned.push(pad.name);
            }
        }
        if !dry_run && self.pads().exists() {
            self.remove_leftovers();
            GuestLibrary::remove_unused(&self.guests(), &self.pads())?;
        }
        Ok(pruned)
    }

    /// Looks again with the pad's seat taken, since it may have been woken after it was listed.
    fn delete_if_unused(&self, name: &PadName, age: Duration) -> Result<bool, ClientError> {
        let seat = Seat::new(self, KIND, name.as_str()).map_err(unreachable)?;
        let Found::Vacancy(claim) = seat.find().map_err(unreachable)? else { return Ok(false) };
        self.end_strays(name);
        let is_unused = self.pad(name).exists() && is_older(measure(&self.pad(name)).1, age);
        let deleted = if is_unused { self.delete_pad(name) } else { Ok(()) };
        seat.vacate(claim);
        deleted.map(|()| is_unused)
    }

    /// A crash of both keeper and guest leaves the guest's children to whoever next holds the pad's seat.
    pub(super) fn end_strays(&self, name: &PadName) {
        if let Ok(PadSummary { tree_mark: Some(mark), .. }) = PadSummary::read(Arc::new(RealDisk), &self.pad(name)) {
            cellkeep_process::end_marked(&mark);
        }
    }

    /// The caller holds the pad's seat.
    pub(super) fn delete_pad(&self, name: &PadName) -> Result<(), ClientError> {
        let (pads, folder) = (self.pads(), self.pad(name));
        // Renamed first, so that a crash cannot leave half a pad under its name.
        let doomed = pads.join(format!("{DOOMED_PREFIX}{name}"));
        let _ = RealDisk.remove(&doomed);
        let renamed = RealDisk.rename(&folder, &doomed).and_then(|()| RealDisk.sync_folder(&pads));
        Ok(renamed.and_then(|()| RealDisk.remove(&doomed)).map_err(cellkeep_disk::LogError::at(&folder))?)
    }

    /// Removes what a crash left of pads that were being made or deleted. What stays is tried again next time.
    fn remove_leftovers(&self) {
        for name in RealDisk.list(&self.pads()).unwrap_or_default() {
            let path = self.pads().join(&name);
            let is_abandoned = || {
                path.metadata()
                    .and_then(|stat| stat.modified())
                    .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER))
            };
            if [DRAFT_PREFIX, DOOMED_PREFIX].iter().any(|prefix| name.starts_with(prefix)) && is_abandoned() {
                let _ = RealDisk.remove(&path);
            }
        }
    }
}
