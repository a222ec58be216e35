//! Moving a pad to this release's guest, through a snapshot that exists only in memory.

use cellkeep_snapshot::{Caps, Checkpoint, Loss};
use serde::{Deserialize, Serialize};

use super::Pad;
use crate::journal::State;
use crate::pager::HeapSource;
use crate::portable::{encode, import_request};
use crate::{Caller, Engine, EngineError, Imported, Others, Secrets, side};

/// What an upgrade did, in the shape of `cellkeep upgrade --json`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Upgrade {
    /// Whether the pad was moved. It was not if it had no need to be, or if something would have been lost.
    pub upgraded: bool,
    /// The variables that the new guest has, or would have.
    pub restored: Vec<String>,
    /// What it lacks, or would lack.
    pub failed: Vec<Loss>,
}

impl Upgrade {
    /// One that is refused for the sake of those live handles.
    pub fn losing_handles(handles: &[String]) -> Self {
        let loss = |name: &String| Loss { name: name.clone(), reason: "it is a live handle".to_owned() };
        Self { failed: handles.iter().map(loss).collect(), ..Self::default() }
    }
}

impl Engine {
    /// Moves the pad to the launcher's current guest. If anything would be lost it changes nothing, unless forced.
    pub fn upgrade(&self, caller: Caller, force: bool) -> Result<Upgrade, EngineError> {
        let activity = self.activity();
        if activity.guest_pid.is_some() && activity.running.is_none() {
            self.ask_live(side::save_request(), side::patience())?;
        }
        self.change(|pad| pad.upgrade(caller, force))
    }
}

impl Pad {
    fn upgrade(&mut self, caller: Caller, force: bool) -> Result<Upgrade, EngineError> {
        self.ensure_open()?;
        let (old, new) = (self.journal.head.state.guest.clone(), self.launcher.current());
        if old == new {
            return Ok(Upgrade::default());
        }
        self.ensure_idle()?;
        let heap = HeapSource::current(&*self.journal.store);
        let (mut snapshot, secrets) = encode(&*self.launcher, &old, heap, &Secrets::Keep, Caps::HIGHEST, &[])?;
        snapshot.fit(Caps::HIGHEST);
        let request = import_request(&snapshot, Others::Keep, &secrets, caller, u64::MAX);
        let (answer, save) = side::boot_and_ask(&*self.launcher, &new, request)?;

        let Imported { restored, mut failed, .. } = Imported::new(&snapshot, side::parse(&answer)?);
        failed.extend(Upgrade::losing_handles(&self.handles).failed);
        if !failed.is_empty() && !force {
            return Ok(Upgrade { upgraded: false, restored, failed });
        }
        self.end_guest();
        self.journal.store.stage_checkpoint(Checkpoint::default());
        save.into_iter().for_each(|message| drop(side::stage(&mut *self.journal.store, message)));
        self.journal.commit_state(State { guest: new, ..self.journal.head.state.clone() }, None)?;
        if !failed.is_empty() {
            let names: Vec<_> = failed.iter().map(|loss| loss.name.as_str()).collect();
            self.notify(format!("these were lost when the pad was upgraded: {}", names.join(", ")));
        }
        Ok(Upgrade { upgraded: true, restored, failed })
    }
}
