//! Files and folders that remember what was synced, and what a power cut may do to the rest.

use std::collections::BTreeMap;

use fastrand::Rng;

/// A power cut decides the fate of each such piece of a write by itself.
const SECTOR_BYTES: usize = 512;

pub(super) type NodeId = usize;

#[derive(Debug, Clone)]
pub(super) enum Node {
    File(FileNode),
    Folder(FolderNode),
}

impl Node {
    pub(super) fn after_power_cut(&self, rng: &mut Rng) -> Self {
        match self {
            Self::File(file) => Self::File(file.after_power_cut(rng)),
            Self::Folder(folder) => Self::Folder(folder.after_power_cut(rng)),
        }
    }
}

#[derive(Debug, Clone)]
pub(super) enum FileChange {
    Write { offset: usize, bytes: Vec<u8> },
    Truncate { size: usize },
}

impl FileChange {
    fn apply(&self, content: &mut Vec<u8>) {
        match self {
            Self::Write { offset, bytes } => overwrite(content, *offset, bytes),
            Self::Truncate { size } => content.resize(*size, 0),
        }
    }
}

fn overwrite(content: &mut Vec<u8>, offset: usize, bytes: &[u8]) {
    let end = offset + bytes.len();
    content.resize(content.len().max(end), 0);
    content[offset..end].copy_from_slice(bytes);
}

#[derive(Debug, Clone, Default)]
pub(super) struct FileNode {
    pub(super) visible: Vec<u8>,
    durable: Vec<u8>,
    unsynced: Vec<FileChange>,
}

impl FileNode {
    pub(super) fn change(&mut self, change: FileChange) {
        change.apply(&mut self.visible);
        self.unsynced.push(change);
    }

    pub(super) fn sync(&mut self) {
        for change in self.unsynced.drain(..) {
            change.apply(&mut self.durable);
        }
    }

    /// As on Linux, the writes stay readable but no later sync stores them.
    pub(super) fn fail_sync(&mut self) {
        self.unsynced.retain(|change| matches!(change, FileChange::Truncate { .. }));
    }

    fn after_power_cut(&self, rng: &mut Rng) -> Self {
        let mut content = self.durable.clone();
        for change in &self.unsynced {
            match (change, rng.u8(..4)) {
                (_, 0) => {}
                (FileChange::Write { offset, bytes }, 1) => tear(&mut content, *offset, bytes, rng),
                _ => change.apply(&mut content),
            }
        }
        Self { visible: content.clone(), durable: content, unsynced: Vec::new() }
    }
}

/// Keeps, drops or garbles each sector. Garbling spares bytes that the write left as they were.
fn tear(content: &mut Vec<u8>, offset: usize, bytes: &[u8], rng: &mut Rng) {
    for (index, sector) in bytes.chunks(SECTOR_BYTES).enumerate() {
        let at = offset + index * SECTOR_BYTES;
        match rng.u8(..3) {
            0 => {}
            1 => overwrite(content, at, sector),
            _ => {
                let garble = |(&byte, at)| if content.get(at) == Some(&byte) { byte } else { rng.u8(..) };
                let garbled: Vec<u8> = sector.iter().zip(at..).map(garble).collect();
                overwrite(content, at, &garbled);
            }
        }
    }
}

/// Names that are bound or unbound together, as the two names of a rename are.
pub(super) type NameChange = Vec<(String, Option<NodeId>)>;

#[derive(Debug, Clone, Default)]
pub(super) struct FolderNode {
    pub(super) visible: BTreeMap<String, NodeId>,
    durable: BTreeMap<String, NodeId>,
    unsynced: Vec<NameChange>,
}

fn rebind(names: &mut BTreeMap<String, NodeId>, change: &NameChange) {
    for (name, node) in change {
        match node {
            Some(node) => names.insert(name.clone(), *node),
            None => names.remove(name),
        };
    }
}

impl FolderNode {
    pub(super) fn change(&mut self, change: NameChange) {
        rebind(&mut self.visible, &change);
        self.unsynced.push(change);
    }

    pub(super) fn sync(&mut self) {
        self.durable.clone_from(&self.visible);
        self.unsynced.clear();
    }

    fn after_power_cut(&self, rng: &mut Rng) -> Self {
        let mut names = self.durable.clone();
        for change in self.unsynced.iter().filter(|_| rng.bool()) {
            rebind(&mut names, change);
        }
        Self { visible: names.clone(), durable: names, unsynced: Vec::new() }
    }
}
