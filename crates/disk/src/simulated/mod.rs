//! [`Disk`] in memory, with failures and power cuts on demand.

mod nodes;

use std::io::{self, ErrorKind};
use std::path::{Component, Path};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use self::nodes::{FileChange, FileNode, FolderNode, Node, NodeId};
use crate::{Disk, DiskFile};

const ROOT: NodeId = 0;

/// A disk in memory that is as unkind as a real one may be. Clones are the same disk.
///
/// Calls that change or sync something are *operations*, numbered from 0. The others are *reads*, numbered apart.
#[derive(Debug, Clone)]
pub struct SimulatedDisk {
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Default)]
struct State {
    nodes: Vec<Node>,
    operations: u64,
    power_cut_at: Option<u64>,
    failure: Option<(std::ops::Range<u64>, ErrorKind)>,
    reads: u64,
    failing_read: Option<u64>,
}

impl Default for SimulatedDisk {
    fn default() -> Self {
        Self::new()
    }
}

impl SimulatedDisk {
    /// An empty disk with a root folder.
    pub fn new() -> Self {
        Self::holding(vec![Node::Folder(FolderNode::default())])
    }

    /// How many operations have been tried.
    pub fn operations(&self) -> u64 {
        self.lock().operations
    }

    /// How many reads have been tried.
    pub fn reads(&self) -> u64 {
        self.lock().reads
    }

    /// Makes that one read fail.
    pub fn fail_read(&self, read: u64) {
        self.lock().failing_read = Some(read);
    }

    /// Makes that operation and all later ones fail without effect.
    pub fn cut_power_at(&self, operation: u64) {
        self.lock().power_cut_at = Some(operation);
    }

    /// Makes those operations fail. A failed write stores its first half, and a failed sync
    /// forgets the writes that it should have stored.
    pub fn fail(&self, operations: std::ops::Range<u64>, kind: ErrorKind) {
        self.lock().failure = Some((operations, kind));
    }

    /// A new disk with what a power cut at this moment might leave. The seed decides the fate of
    /// each unsynced write and name.
    #[must_use]
    pub fn restart(&self, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        Self::holding(self.lock().nodes.iter().map(|node| node.after_power_cut(&mut rng)).collect())
    }

    /// A new disk just like this one, with the same writes still unsynced, and with no fault planned.
    #[must_use]
    pub fn duplicate(&self) -> Self {
        Self::holding(self.lock().nodes.clone())
    }

    fn holding(nodes: Vec<Node>) -> Self {
        Self { state: Arc::new(Mutex::new(State { nodes, ..State::default() })) }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn operate(&self) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.lock();
        state.next_operation()?.map_or(Ok(state), Err)
    }

    fn read(&self) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.lock();
        let fails = state.failing_read == Some(state.reads);
        state.reads += 1;
        if fails { Err(io::Error::other("the read failed")) } else { Ok(state) }
    }

    fn handle(&self, node: NodeId) -> Arc<dyn DiskFile> {
        Arc::new(SimulatedFile { disk: self.clone(), node })
    }
}

impl State {
    /// Fails when the power is off, and otherwise gives the failure planned for this operation.
    fn next_operation(&mut self) -> io::Result<Option<io::Error>> {
        let operation = self.operations;
        self.operations += 1;
        if self.power_cut_at.is_some_and(|cut| operation >= cut) {
            return Err(io::Error::other("the power is off"));
        }
        Ok(self.failure.as_ref().filter(|(range, _)| range.contains(&operation)).map(|&(_, kind)| kind.into()))
    }

    fn find(&mut self, path: &Path) -> io::Result<NodeId> {
        path.components().try_fold(ROOT, |node, component| match component {
            Component::Normal(name) => {
                self.folder(node)?.visible.get(&*name.to_string_lossy()).copied().ok_or(ErrorKind::NotFound.into())
            }
            _ => Ok(node),
        })
    }

    fn folder(&mut self, node: NodeId) -> io::Result<&mut FolderNode> {
        match &mut self.nodes[node] {
            Node::Folder(folder) => Ok(folder),
            Node::File(_) => Err(ErrorKind::NotADirectory.into()),
        }
    }

    fn file(&mut self, node: NodeId) -> io::Result<&mut FileNode> {
        match &mut self.nodes[node] {
            Node::File(file) => Ok(file),
            Node::Folder(_) => Err(ErrorKind::IsADirectory.into()),
        }
    }

    fn parent(&mut self, path: &Path) -> io::Result<&mut FolderNode> {
        let node = self.find(path.parent().ok_or(ErrorKind::InvalidInput)?)?;
        self.folder(node)
    }

    fn bind(&mut self, path: &Path, node: NodeId) -> io::Result<()> {
        let folder = self.parent(path)?;
        if folder.visible.contains_key(&name(path)) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        folder.change(vec![(name(path), Some(node))]);
        Ok(())
    }

    fn add(&mut self, path: &Path, node: Node) -> io::Result<NodeId> {
        let id = self.nodes.len();
        self.bind(path, id)?;
        self.nodes.push(node);
        Ok(id)
    }
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Disk for SimulatedDisk {
    fn create(&self, path: &Path) -> io::Result<Arc<dyn DiskFile>> {
        Ok(self.handle(self.operate()?.add(path, Node::File(FileNode::default()))?))
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn DiskFile>> {
        Ok(self.handle(self.read()?.find(path)?))
    }

    fn open_writable(&self, path: &Path) -> io::Result<Arc<dyn DiskFile>> {
        self.open(path)
    }

    fn create_folder(&self, path: &Path) -> io::Result<()> {
        self.operate()?.add(path, Node::Folder(FolderNode::default())).map(drop)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let mut state = self.read()?;
        let node = state.find(folder)?;
        Ok(state.folder(node)?.visible.keys().cloned().collect())
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        let mut state = self.operate()?;
        let node = state.find(folder)?;
        state.folder(node).map(FolderNode::sync)
    }

    fn link(&self, existing: &Path, new: &Path) -> io::Result<()> {
        let mut state = self.operate()?;
        let node = state.find(existing)?;
        state.bind(new, node)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        if from.parent() != to.parent() {
            return Err(ErrorKind::CrossesDevices.into());
        }
        let mut state = self.operate()?;
        let node = state.find(from)?;
        if let Ok(target) = state.find(to)
            && state.folder(target).is_ok_and(|folder| !folder.visible.is_empty())
        {
            return Err(ErrorKind::DirectoryNotEmpty.into());
        }
        state.parent(to)?.change(vec![(name(from), None), (name(to), Some(node))]);
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let mut state = self.operate()?;
        state.find(path)?;
        state.parent(path)?.change(vec![(name(path), None)]);
        Ok(())
    }
}

#[derive(Debug)]
struct SimulatedFile {
    disk: SimulatedDisk,
    node: NodeId,
}

impl DiskFile for SimulatedFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.disk.read()?.file(self.node)?.visible.len() as u64)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut state = self.disk.read()?;
        let rest = state.file(self.node)?.visible.get(offset as usize..).unwrap_or_default();
        let count = rest.len().min(buffer.len());
        buffer[..count].copy_from_slice(&rest[..count]);
        Ok(count)
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let mut state = self.disk.lock();
        let failure = state.next_operation()?;
        let stored = if failure.is_some() { &bytes[..bytes.len() / 2] } else { bytes };
        state.file(self.node)?.change(FileChange::Write { offset: offset as usize, bytes: stored.to_vec() });
        failure.map_or(Ok(()), Err)
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.disk.operate()?.file(self.node)?.change(FileChange::Truncate { size: size as usize });
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let mut state = self.disk.lock();
        let failure = state.next_operation()?;
        let file = state.file(self.node)?;
        if failure.is_some() {
            file.fail_sync()
        } else {
            file.sync()
        }
        failure.map_or(Ok(()), Err)
    }
}
