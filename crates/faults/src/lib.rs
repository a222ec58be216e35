#![doc = include_str!("../README.md")]

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::LazyLock;

use rustix::process::{Signal, getpid, kill_process};

/// Names a folder. A file there with the name of a [`Point`] arms that point, once.
pub const POINTS_VARIABLE: &str = "CELLKEEP_FAULT_POINTS";

/// Names a [`Bug`].
pub const BUG_VARIABLE: &str = "CELLKEEP_PLANTED_BUG";

/// Whether a process with a cleared environment should still inherit this variable.
#[inline]
pub fn is_variable(name: &OsStr) -> bool {
    cfg!(debug_assertions) && (name == POINTS_VARIABLE || name == BUG_VARIABLE)
}

macro_rules! listed {
    ($(#[$about:meta])* $list:ident { $($(#[$doc:meta])* $name:ident,)* }) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $list { $($(#[$doc])* $name,)* }

        impl $list {
            /// Every one.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// Its name, as it is written here.
            pub fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name),)* }
            }
        }
    };
}

listed! {
    /// A step after which a process can be made to die.
    Point {
        /// A cell's arrival is written, and its caller has not yet been told its number.
        CellArrived,
        /// Its start is durable, and its guest has not been told to go on.
        EffectAllowed,
        /// Output is durable, and the journal does not know of it.
        OutputSynced,
        /// The guest is in the middle of a save.
        SaveBegun,
        /// A cell's output is complete, and its commit has not begun.
        OutputClosed,
        /// The commit is written, and not synced.
        CommitWritten,
        /// The commit is durable, and nobody has been told.
        CommitSynced,
        /// The guest has been told, and has not moved its baseline.
        CommitConfirmed,
        /// A keeper has recovered the logs, and not yet settled the cells that were cut off.
        LogsRecovered,
        /// A guest has been launched, and not greeted.
        GuestLaunched,
        /// The guest has mapped its heap, and fetched none of it.
        HeapMapped,
        /// A guest has asked for chunks, and has no answer.
        ChunksAsked,
        /// A guest that is being ended is stopped, and its children are still there.
        ChildStopped,
        /// A rewind has ended the guest, and is not committed.
        RewindStaged,
        /// A fork has links to its parent's files, and no commit of its own.
        ForkLinked,
        /// A compaction knows what is live, and has removed nothing.
        CompactionMarked,
        /// It has removed a segment.
        SegmentRemoved,
        /// A snapshot's draft is written, and not synced.
        SnapshotWritten,
        /// It has its name, which is not durable.
        SnapshotRenamed,
        /// An attempt's snapshot is durable, and the flush is not recorded.
        SnapshotFlushed,
        /// A job's command is durable, and not launched.
        JobRecorded,
        /// It is launched, and its start is not recorded.
        JobLaunched,
        /// Some of its output is durable, and no reader has been woken.
        JobPublished,
        /// Its processes have gone, and its end is not recorded.
        JobEnding,
    }
}

impl Point {
    /// Dies of SIGKILL if this point is armed.
    #[inline]
    pub fn reach(self) {
        static FOLDER: LazyLock<Option<OsString>> = LazyLock::new(|| std::env::var_os(POINTS_VARIABLE));
        if cfg!(debug_assertions)
            && let Some(folder) = &*FOLDER
            && std::fs::remove_file(Path::new(folder).join(self.name())).is_ok()
        {
            kill_process(getpid(), Signal::KILL).expect("a process may kill itself");
        }
    }
}

listed! {
    /// A mistake that the proofs must catch.
    Bug {
        /// The log seals its records, and a snapshot takes its name, without a sync.
        SkipSync,
        /// The log does not look at its mark.
        IgnoreMark,
        /// The spool moves its cursors before the sync.
        PublishBeforeSync,
        /// The spool takes an unfinished line for a whole one.
        PublishHalfALine,
        /// The spool lets a channel pass its quota.
        IgnoreQuota,
        /// A save leaves out the last page of each chunk.
        MissTouchedPage,
        /// A blob, or the head of a snapshot, is used without its checksum.
        TrustDamagedBytes,
        /// A compaction keeps the current checkpoint only.
        CompactHistory,
        /// A cell may have effects before its start is durable.
        EffectBeforeSync,
        /// A cell that is sent again with its id is run again.
        ForgetIds,
        /// A lost job that is started again is launched again.
        RelaunchLostJob,
        /// The heap is given a pointer to memory that Rust owns.
        StrayPointer,
    }
}

impl Bug {
    /// Whether this process is to make the mistake.
    #[inline]
    pub fn is_planted(self) -> bool {
        static PLANTED: LazyLock<Option<OsString>> = LazyLock::new(|| std::env::var_os(BUG_VARIABLE));
        cfg!(debug_assertions) && PLANTED.as_ref().is_some_and(|planted| planted == self.name())
    }
}
