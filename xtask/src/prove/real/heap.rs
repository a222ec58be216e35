//! The audit of a woken heap: no word in it may point into anything else that an earlier guest had mapped.
//!
//! Every stored word counts, in free memory too, so the audit needs to know nothing of QuickJS. Two kinds are excused:
//! - Pointers into the JavaScript thread's stack. A dormant frame keeps a link to the frame that last resumed it,
//!   and gets a new one before it runs. No C frame outlives a turn, so none of these can be live.
//! - Numbers that happen to equal an address. Addresses and hash seeds differ in each trial, so a
//!   pointer is found every time, and a coincidence is not.

use std::ops::Range;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;

use cellkeep_disk::SimulatedDisk;
use cellkeep_engine::{CellRequest, Engine, EngineError, GuestBuild, GuestConnection, GuestLauncher, GuestProcess};
use cellkeep_snapshot::{CHUNK_BYTES, CheckpointStore, LogStore};
use parking_lot::Mutex;

use super::BuiltGuest;
use super::programs::Program;
use crate::prove::round::{Count, Round};

/// A live pointer is in every trial. Numbers, and stale pointers that are half overwritten, match a mapping in many.
const TRIALS: usize = 64;
const HEAP: Range<u64> = 0x20_0000_0000..0x30_0000_0000;

/// The stack is known by its size. The only larger mapping, for the hashes of pages, is at least twice that.
const STACK_BYTES: u64 = 256 << 20;

pub(in crate::prove) fn audit_heap(round: &mut Round<'_>) {
    let program = Program::generate(&mut round.rng);
    let mut strays = Vec::new();
    for _ in 0..TRIALS {
        strays = trial(&program, round);
        if strays.is_empty() {
            return round.tally.observe(&program.statements);
        }
    }
    panic!("the heap points outside itself in each of {TRIALS} trials: {strays:#?}");
}

/// Runs the program on a booted guest and two woken ones, and describes the stray words that they leave.
fn trial(program: &Program, round: &mut Round<'_>) -> Vec<String> {
    let (disk, folder, launcher) = (Arc::new(SimulatedDisk::new()), Path::new("/pad"), Arc::new(Surveyor::default()));
    Engine::create(disk.clone(), folder, &*launcher).unwrap();
    for half in program.statements.chunks(program.statements.len().div_ceil(2)) {
        let engine = Engine::open(disk.clone(), folder, launcher.clone()).unwrap();
        let report = engine.run(CellRequest::new(half.concat()).unwrap()).unwrap();
        assert!(report.succeeded(), "{report:?}");
    }
    let maps = launcher.maps.lock();
    assert_eq!(maps.len(), 3, "each guest is surveyed");
    let foreign = Vec::from_iter(maps.iter().flat_map(|maps| foreign_mappings(maps)));

    let (store, mut strays, mut own_pointers) = (LogStore::open(disk, &folder.join("state")).unwrap(), Vec::new(), 0);
    let mut scan = |chunk: u32, bytes: &[u8]| {
        let addresses = (HEAP.start + u64::from(chunk) * CHUNK_BYTES as u64..).step_by(8);
        let words = bytes.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word));
        for (address, word) in addresses.zip(words).filter(|&(_, word)| word >= 1 << 20) {
            if HEAP.contains(&word) {
                own_pointers += 1;
            } else if let Some((_, line)) = foreign.iter().find(|(range, _)| range.contains(&word)) {
                strays.push(format!("{address:#x} holds {word:#x}, in {line}"));
            }
        }
        round.tally.add(Count::HeapWords, bytes.len() as u64 / 8);
    };
    store.chunk_reader().read(store.current(), 0..u32::MAX, &mut scan).unwrap();
    assert!(own_pointers > 0, "the heap is not where the audit looks");
    strays
}

/// All but the heap, the executable and the JavaScript thread's stack, each with its line.
fn foreign_mappings(maps: &str) -> Vec<(Range<u64>, &str)> {
    let (mut foreign, mut executable_end, mut stacks) = (Vec::new(), 0, 0);
    for line in maps.lines() {
        let fields = Vec::from_iter(line.split_whitespace());
        let (start, end) = fields[0].split_once('-').unwrap();
        let [start, end] = [start, end].map(|address| u64::from_str_radix(address, 16).unwrap());
        let is_anonymous = fields.len() == 5;
        if line.contains("cellkeep-guest") || (is_anonymous && start == executable_end) {
            executable_end = end;
        } else if HEAP.contains(&start) {
        } else if is_anonymous && (STACK_BYTES..2 * STACK_BYTES).contains(&(end - start)) {
            stacks += 1;
            // The kernel shows it as one with whatever lies just above.
            foreign.push((start + STACK_BYTES..end, line));
        } else {
            foreign.push((start..end, line));
        }
    }
    assert_eq!(stacks, 1, "the stack is not as the audit expects: {maps}");
    foreign
}

/// Notes what each guest has mapped as it is ended.
#[derive(Debug, Default)]
struct Surveyor {
    maps: Arc<Mutex<Vec<String>>>,
}

impl GuestLauncher for Surveyor {
    fn current(&self) -> GuestBuild {
        BuiltGuest.current()
    }

    fn launch(&self, build: &GuestBuild) -> Result<GuestConnection, EngineError> {
        let guest = BuiltGuest.launch(build)?;
        let _sockets = [guest.messages.try_clone()?, guest.control.try_clone()?];
        let process = Box::new(Surveyed { process: guest.process, maps: Some(self.maps.clone()), _sockets });
        Ok(GuestConnection { process, ..guest })
    }
}

#[derive(Debug)]
struct Surveyed {
    process: Box<dyn GuestProcess>,
    maps: Option<Arc<Mutex<Vec<String>>>>,
    /// The guest would exit by itself if these closed.
    _sockets: [UnixStream; 2],
}

impl GuestProcess for Surveyed {
    fn pid(&self) -> u32 {
        self.process.pid()
    }

    fn end(&mut self) -> String {
        if let Some(maps) = self.maps.take() {
            maps.lock().extend(std::fs::read_to_string(format!("/proc/{}/maps", self.pid())));
        }
        self.process.end()
    }
}

impl Drop for Surveyed {
    fn drop(&mut self) {
        if self.maps.is_some() {
            self.end();
        }
    }
}
