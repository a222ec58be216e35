//! A line on the terminal that says what a slow cell is waiting for.

use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use anstyle::Style;
use cellkeep_engine::CellNumber;
use cellkeep_lifecycle::{PadClient, PadState, PadStatus};
use parking_lot::Mutex;

use crate::terminal;

/// A cell that is quicker than this shows nothing.
const DELAY: Duration = Duration::from_millis(400);
const FRAME_TIME: Duration = Duration::from_millis(100);
const FRAMES: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const FRAMES_PER_STATUS: usize = 3;

const ERASE: &str = "\r\x1b[K";
/// A line that wrapped could not be erased.
const NO_WRAP: &str = "\x1b[?7l";
const WRAP: &str = "\x1b[?7h";

/// Dropping it erases its line.
#[derive(Debug)]
pub(crate) struct Spinner(Arc<Mutex<Line>>);

#[derive(Debug, Default)]
struct Line {
    cell: Option<CellNumber>,
    is_drawn: bool,
    /// The cell's own output has left text on it.
    is_taken: bool,
    has_ended: bool,
}

impl Spinner {
    /// Nothing, unless standard error is a terminal.
    pub(crate) fn start(client: &PadClient) -> Option<Self> {
        terminal::can_draw_on(&io::stderr()).then_some(())?;
        let line = Arc::new(Mutex::new(Line::default()));
        let (shared, client) = (line.clone(), client.clone());
        // It is never joined, so that it cannot delay a result.
        thread::Builder::new().name("spinner".into()).spawn(move || spin(&shared, client)).ok()?;
        Some(Self(line))
    }

    pub(crate) fn follow(&self, cell: CellNumber) {
        self.0.lock().cell = Some(cell);
    }

    /// Keeps out of the way while `write` prints `output`.
    pub(crate) fn make_way<T>(&self, output: &[u8], write: impl FnOnce() -> T) -> T {
        let mut line = self.0.lock();
        line.erase();
        line.is_taken = !output.ends_with(b"\n");
        write()
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        let mut line = self.0.lock();
        line.erase();
        line.has_ended = true;
    }
}

impl Line {
    fn erase(&mut self) {
        if std::mem::take(&mut self.is_drawn) {
            let _ = io::stderr().write_all(ERASE.as_bytes());
        }
    }

    fn draw(&mut self, text: &str) {
        let is_in_background =
            rustix::termios::tcgetpgrp(io::stderr()).is_ok_and(|group| group != rustix::process::getpgrp());
        if !self.is_taken && !is_in_background {
            let style = if terminal::has_colour() { Style::new().dimmed() } else { Style::new() };
            let _ = io::stderr().write_all(format!("{ERASE}{NO_WRAP}{style}{text}{style:#}{WRAP}").as_bytes());
            self.is_drawn = true;
        }
    }
}

fn spin(line: &Mutex<Line>, mut client: PadClient) {
    let (start, mut status) = (Instant::now(), None);
    thread::sleep(DELAY);
    for (index, frame) in FRAMES.iter().cycle().enumerate() {
        if index % FRAMES_PER_STATUS == 0 && !line.lock().has_ended {
            status = client.status().ok();
        }
        let mut line = line.lock();
        if line.has_ended {
            return;
        }
        let text = format!("{frame} {} ({}s)", activity(line.cell, status.as_ref()), start.elapsed().as_secs());
        line.draw(&text);
        drop(line);
        thread::sleep(FRAME_TIME);
    }
}

fn activity(cell: Option<CellNumber>, status: Option<&PadStatus>) -> String {
    let Some((cell, status)) = cell.zip(status) else { return "starting".to_owned() };
    let install = status.handles.iter().find(|handle| handle.starts_with("npm install"));
    match (status.cell.filter(|&other| status.state == PadState::Running && other < cell), install) {
        (Some(other), _) => format!("waiting for cell {other}"),
        (None, Some(install)) => install.replace(char::is_control, " "),
        (None, None) => format!("running cell {cell}"),
    }
}
