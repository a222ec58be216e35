//! Finding and ending process trees.

use std::collections::{HashMap, HashSet};
use std::time::Duration;
use std::{fs, io};

use rustix::process::{Signal, getpid, set_child_subreaper, set_parent_process_death_signal};

use crate::ProcessId;
use crate::identity::Stat;
use crate::tag::Tag;

/// A process whose first argument is this outlives whatever started it: ending a tree spares it and all below it.
pub const KEEPER_NAME: &str = "cellkeep-keeper";

/// The environment variable that marks each process of a tree, so that [`end_marked`] can find
/// them when whoever held the tree together has died.
pub const TREE_VARIABLE: &str = "CELLKEEP_TREE";

/// A killed process that is stuck in the kernel is left after this long.
pub(crate) const EXIT_PATIENCE: Duration = Duration::from_secs(2);

pub(crate) fn all_processes() -> impl Iterator<Item = Stat> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Stat::of(entry.file_name().to_str()?.parse().ok()?).ok())
}

/// The NUL-separated words of a file under `/proc`.
pub(crate) fn words(process: ProcessId, file: &str) -> Vec<Vec<u8>> {
    let bytes = fs::read(format!("/proc/{}/{file}", process.pid)).unwrap_or_default();
    bytes.split(|&byte| byte == 0).map(<[u8]>::to_vec).collect()
}

pub(crate) fn is_keeper(process: ProcessId) -> bool {
    words(process, "cmdline").first().is_some_and(|name| name == KEEPER_NAME.as_bytes())
}

/// For a process that ends its own tree when its parent dies. No descendant can leave the tree,
/// and the parent's death resumes the process if it is stopped. Call it on the main thread, before starting any.
pub fn hold_own_tree() -> io::Result<()> {
    set_child_subreaper(Some(getpid()))?;
    Ok(set_parent_process_death_signal(Some(Signal::CONT))?)
}

/// Every process below `root`, except keepers. It is whole only if `root` is a subreaper, since
/// orphans otherwise leave the tree.
pub fn descendants(root: ProcessId) -> Vec<ProcessId> {
    let mut children = HashMap::<u32, Vec<ProcessId>>::new();
    let mut root_is_there = false;
    for stat in all_processes() {
        root_is_there |= stat.id == root;
        children.entry(stat.parent).or_default().push(stat.id);
    }
    let (mut found, mut parents) = (Vec::new(), Vec::from_iter(root_is_there.then_some(root)));
    while let Some(parent) = parents.pop() {
        for child in children.remove(&parent.pid).into_iter().flatten().filter(|&child| !is_keeper(child)) {
            found.push(child);
            parents.push(child);
        }
    }
    found
}

/// Kills all that is below `root`, except keepers, and waits until it has gone.
pub fn end_descendants(root: ProcessId) {
    end_all(|| descendants(root));
}

/// Kills each process whose [`TREE_VARIABLE`] is `mark`, or that is of a [`Family`](crate::Family) which
/// such a process started, with its descendants, and waits until they have gone.
pub fn end_marked(mark: &str) {
    let entry = format!("{TREE_VARIABLE}={mark}").into_bytes();
    end_all(|| {
        let is_marked = |&id: &ProcessId| words(id, "environ").contains(&entry) || is_tagged(id, mark);
        let marked = all_processes().map(|stat| stat.id).filter(is_marked);
        marked.filter(|&id| !is_keeper(id)).flat_map(|id| descendants(id).into_iter().chain([id])).collect()
    });
}

/// A keeper drops the variable but cannot drop the tag, so nothing below one counts.
fn is_tagged(process: ProcessId, mark: &str) -> bool {
    let mut lineage = std::iter::successors(Stat::of(process.pid).ok(), |stat| Stat::of(stat.parent).ok());
    Tag::of(process.pid).is_some_and(|tag| tag.is_from(mark)) && !lineage.any(|stat| is_keeper(stat.id))
}

/// Stops processes until no new one turns up, so that none forks or is orphaned unseen, then kills them.
fn end_all(find: impl Fn() -> Vec<ProcessId>) {
    let mut stopped = HashSet::new();
    loop {
        let before = stopped.len();
        for process in find() {
            if process.pid != std::process::id() && !stopped.contains(&process) && process.signal(Signal::STOP) {
                stopped.insert(process);
            }
        }
        if stopped.len() == before {
            break;
        }
    }
    stopped.retain(|process| process.signal(Signal::KILL));
    for process in stopped {
        process.wait_for_exit(EXIT_PATIENCE);
    }
}
