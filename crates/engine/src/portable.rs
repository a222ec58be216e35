//! Moving a pad's variables to and from portable snapshots.

use std::collections::BTreeSet;

use cellkeep_protocol::{Caller, GuestRequest, Nonce};
use cellkeep_snapshot::{Caps, Loss, Origin, Part, Snapshot};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use crate::pad::Pad;
use crate::pager::HeapSource;
use crate::side::parse;
use crate::{Engine, EngineError, GuestBuild, GuestLauncher, Limits, side};

/// How often an export is made again for the sake of variables that only shared objects with one that was too large.
const MOST_ROUNDS: usize = 3;

/// What an export does with secrets.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Secrets {
    /// It keeps them.
    Keep,
    /// It replaces them, and these values too wherever they stand.
    Redact(BTreeSet<String>),
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Keep { "Keep" } else { "Redact(..)" })
    }
}

/// What an import does with variables that the snapshot lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Others {
    /// They stay.
    Keep,
    /// They are forgotten.
    Forget,
}

/// What a snapshot holds, in the shape of `cellkeep export --json`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exported {
    /// The variables in it.
    pub saved: Vec<String>,
    /// Those of them in which a secret was replaced.
    pub redacted: Vec<String>,
    /// What it lacks.
    pub failed: Vec<Loss>,
}

/// What came back from a snapshot, in the shape of `cellkeep import --json`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Imported {
    /// The variables that were set.
    pub restored: Vec<String>,
    /// Those of them in which a secret was replaced.
    pub redacted: Vec<String>,
    /// What the snapshot lacks, and what of it could not be made again.
    pub failed: Vec<Loss>,
}

impl From<&Snapshot> for Exported {
    fn from(snapshot: &Snapshot) -> Self {
        let Imported { restored, redacted, failed } = Imported::new(snapshot, Vec::new());
        Self { saved: restored, redacted, failed }
    }
}

impl Imported {
    pub(crate) fn new(snapshot: &Snapshot, failed: Vec<Loss>) -> Self {
        let lost: BTreeSet<_> = failed.iter().map(|loss| &loss.name).collect();
        let parts = || snapshot.parts.iter().filter(|part| !lost.contains(&part.name));
        Self {
            restored: parts().map(|part| part.name.clone()).collect(),
            redacted: parts().filter(|part| part.redacted).map(|part| part.name.clone()).collect(),
            failed: [&snapshot.failed[..], &failed].concat(),
        }
    }
}

/// The guest's answer to `export`. It prints the parts' bodies, one on each line.
#[derive(Deserialize)]
struct Index {
    parts: Vec<Listed>,
    failed: Vec<Loss>,
    #[serde(default)]
    secrets: Vec<String>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    needs: Vec<String>,
    redacted: bool,
}

impl Engine {
    /// Which state of which pad this is. The first call gives the pad its identity.
    pub fn origin(&self) -> Result<Origin, EngineError> {
        self.change(Pad::origin)
    }

    /// The variables as of the last save. It neither waits for a running cell nor delays one, and works after [`Engine::stop`].
    pub fn export(&self, secrets: &Secrets, caps: Caps) -> Result<Snapshot, EngineError> {
        let (mut oversized, mut rounds_left) = (Vec::new(), MOST_ROUNDS);
        loop {
            let (origin, launcher, build, heap) = self.change(|pad| {
                let (launcher, build) = (pad.launcher.clone(), pad.journal.head.state.guest.clone());
                pad.origin().map(|origin| (origin, launcher, build, HeapSource::current(&*pad.journal.store)))
            })?;
            let mut snapshot = Snapshot { origin, ..encode(&*launcher, &build, heap, secrets, caps, &oversized)?.0 };
            let trimmed = snapshot.fit(caps);
            rounds_left -= 1;
            if !trimmed.has_dependents || rounds_left == 0 {
                return Ok(snapshot);
            }
            oversized.extend(trimmed.oversized);
        }
    }

    /// Sets the snapshot's variables, once the cells before this call have ended, and saves. Modules that it
    /// loads see `caller`, and are allowed no effect.
    pub fn import(
        &self,
        snapshot: &Snapshot,
        others: Others,
        caller: Caller,
        limits: Limits,
    ) -> Result<Imported, EngineError> {
        let request = import_request(snapshot, others, &[], caller, limits.memory_bytes);
        let failed = parse(&self.ask_live(request, limits.timeout)?)?;
        self.change(|pad| {
            let mut origin = pad.origin()?;
            origin.take_in(&snapshot.origin);
            pad.journal.head.identity = Some(origin);
            Ok::<_, EngineError>(pad.journal.with_head().sync_tables()?)
        })?;
        Ok(Imported::new(snapshot, failed))
    }

    /// The variables as of the last save, as a snapshot names them: with what cells have put on `globalThis`.
    pub fn part_names(&self) -> Result<Vec<String>, EngineError> {
        self.ask_checkpoint(side::request("partNames", &(), false))
    }

    /// Tells the next cell's caller something, before all else.
    pub fn announce(&self, notice: String) {
        self.change(|pad| {
            let notices = &mut pad.journal.head.notices;
            notices.retain(|earlier| *earlier != notice);
            notices.insert(0, notice);
        });
    }
}

impl Pad {
    fn origin(&mut self) -> Result<Origin, EngineError> {
        self.ensure_whole()?;
        if let Some(origin) = &self.journal.head.identity {
            return Ok(origin.clone());
        }
        let origin = Origin { pad: format!("{:032x}", u128::from_le_bytes(Nonce::random()?.0)), ..Origin::default() };
        self.journal.head.identity = Some(origin.clone());
        self.journal.with_head().sync_tables().inspect_err(|_| self.journal.head.identity = None)?;
        Ok(origin)
    }
}

/// Has a guest of its own encode a checkpoint's variables, except those that are known to be `oversized`.
/// Where secrets are kept, this also gives the values that the pad knows to be secret.
pub(crate) fn encode(
    launcher: &dyn GuestLauncher,
    build: &GuestBuild,
    heap: HeapSource,
    secrets: &Secrets,
    caps: Caps,
    oversized: &[Loss],
) -> Result<(Snapshot, Vec<String>), EngineError> {
    let input = json!({
        "secrets": if let Secrets::Redact(values) = secrets { Some(values) } else { None },
        "skipped": Vec::from_iter(oversized.iter().map(|loss| &loss.name)),
        "variableBytes": caps.variable_bytes,
    });
    // A pad that is at its memory limit must still be able to leave.
    let request = GuestRequest { memory_bytes: u64::MAX, ..side::request("export", &input, false) };
    let (index, printed) = side::ask_and_listen(launcher, build, heap, request)?;
    let Index { parts, failed, secrets } = parse(&index)?;
    let printed = String::from_utf8_lossy(&printed);
    // An error's own getter may have printed before them.
    let mut bodies: Vec<_> = printed.lines().rev().take(parts.len()).collect();
    let part = |Listed { name, needs, redacted }| {
        Ok::<_, EngineError>(Part {
            name,
            needs,
            redacted,
            body: parse::<Box<RawValue>>(bodies.pop().unwrap_or_default())?,
        })
    };
    let parts = parts.into_iter().map(part).collect::<Result<_, _>>()?;
    Ok((Snapshot { origin: Origin::default(), parts, failed: [oversized, &failed].concat() }, secrets))
}

/// `secrets` are values that later exports must replace.
pub(crate) fn import_request(
    snapshot: &Snapshot,
    others: Others,
    secrets: &[String],
    caller: Caller,
    memory_bytes: u64,
) -> GuestRequest {
    #[derive(Serialize)]
    struct Input<'a> {
        parts: &'a [Part],
        replace: bool,
        secrets: &'a [String],
    }
    let input = Input { parts: &snapshot.parts, replace: others == Others::Forget, secrets };
    GuestRequest { memory_bytes, caller: Some(caller), ..side::request("import", &input, true) }
}
