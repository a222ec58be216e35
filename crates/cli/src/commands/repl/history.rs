//! What was typed, in a private file of the pad's, one JSON string a line.
//!
//! The editor's own file would be readable by others, and would make the folder of a pad that does not exist.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use serde_json::Value;

pub(super) const KEPT_ENTRIES: usize = 1000;

#[derive(Debug)]
pub(super) struct HistoryFile {
    path: PathBuf,
    unsaved: String,
}

impl HistoryFile {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, unsaved: String::new() }
    }

    /// The latest entries, oldest first. Earlier ones are dropped from the file.
    pub(super) fn load(&self) -> io::Result<Vec<String>> {
        let Some(mut file) = self.open()? else { return Ok(Vec::new()) };
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let lines: Vec<_> = bytes.split_inclusive(|&byte| byte == b'\n').collect();
        let (dropped, kept) = lines.split_at(lines.len().saturating_sub(KEPT_ENTRIES));
        if !dropped.is_empty() {
            file.set_len(0)?;
            file.write_all(&kept.concat())?;
        }
        Ok(kept.iter().filter_map(|line| serde_json::from_slice(line).ok()).collect())
    }

    pub(super) fn add(&mut self, entry: &str) {
        self.unsaved += &format!("{}\n", Value::from(entry));
    }

    /// Appends what was added, if the pad exists.
    pub(super) fn save(&mut self) -> io::Result<()> {
        if !self.unsaved.is_empty()
            && let Some(mut file) = self.open()?
        {
            file.write_all(self.unsaved.as_bytes())?;
            self.unsaved.clear();
        }
        Ok(())
    }

    fn open(&self) -> io::Result<Option<File>> {
        match File::options().read(true).append(true).create(true).mode(0o600).open(&self.path) {
            Ok(file) => file.lock().map(|()| Some(file)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }
}
