//! Looking up a process tree.

use crate::ProcessId;
use crate::identity::Stat;
use crate::tree::words;

impl ProcessId {
    /// Its parent, that one's parent, and so on.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        let parent = |child: &Self| Self::of(Stat::of(child.pid).ok()?.parent).ok();
        std::iter::successors(parent(&self), parent)
    }

    /// Its first argument.
    pub fn name(self) -> String {
        words(self, "cmdline").first().map(|name| String::from_utf8_lossy(name).into_owned()).unwrap_or_default()
    }

    /// Whether it was started with all of those `NAME=value` entries in its environment.
    pub fn was_started_with(self, entries: &[String]) -> bool {
        let environment = words(self, "environ");
        entries.iter().all(|entry| environment.iter().any(|known| known == entry.as_bytes()))
    }
}
