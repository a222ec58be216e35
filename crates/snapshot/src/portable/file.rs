//! The file: a head on its first line, and then one part on each.
//!
//! The head has each part's SHA-256, so a signature of the head covers everything. Digests leave out
//! the white space between tokens, so a file may be indented or get other line endings.

use std::collections::HashMap;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::path::Path;

use cellkeep_disk::Disk;
use cellkeep_faults::{Bug, Point};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::{Caps, Loss, Origin, Part, Snapshot};

const FORMAT: &str = "cellkeep-snapshot";
const VERSION: u32 = 1;
const CLOSING: &str = "]}";
const DIGEST_CHARACTERS: usize = 64;

/// Why a whole file was not read or written.
#[derive(Debug, thiserror::Error)]
pub enum SnapshotError {
    /// The system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is over its cap.
    #[error("it is over the cap of {0} bytes for a file")]
    TooLarge(u64),
    /// No release could read it.
    #[error("it is damaged, or is not a snapshot")]
    Damaged,
    /// A later release wrote it.
    #[error("it has version {0} of the format, and this release reads version {VERSION}")]
    LaterVersion(u32),
    /// A key was given, and the file has no signature.
    #[error("it is not signed, and a signing key is set")]
    Unsigned,
    /// It is not what the holder of the key wrote.
    #[error("its signature does not match: it was altered, or signed with another key")]
    Altered,
}

/// The secret with which files are signed and checked.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SigningKey(Vec<u8>);

impl SigningKey {
    /// A key of any length.
    pub fn new(secret: Vec<u8>) -> Self {
        Self(secret)
    }

    fn authenticate(&self, head: &str) -> Hmac<Sha256> {
        let mut mac = Hmac::new_from_slice(&self.0).expect("HMAC takes a key of any length");
        mac.update(format!("{FORMAT} {VERSION}\n").as_bytes());
        without_white_space(head, |run| mac.update(run));
        mac
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SigningKey").finish_non_exhaustive()
    }
}

/// What every version has.
#[derive(Deserialize)]
struct Label {
    format: String,
    version: u32,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    signature: Option<String>,
    checksum: String,
    #[serde(borrow)]
    head: &'a RawValue,
    #[serde(borrow)]
    parts: Vec<&'a RawValue>,
}

#[derive(Serialize, Deserialize)]
struct Head {
    origin: Origin,
    variables: Vec<Entry>,
    failed: Vec<Loss>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    name: String,
    needs: Vec<String>,
    redacted: bool,
    checksum: String,
}

impl Snapshot {
    /// The file's text.
    pub fn encode(&self, key: Option<&SigningKey>) -> String {
        let head = self.head(|part| checksum(part.body.get()));
        let signature = key.map(|key| hex(&key.authenticate(&head).finalize().into_bytes()));
        let mut text = first_line(signature.as_deref(), &checksum(&head), &head);
        for (index, part) in self.parts.iter().enumerate() {
            text.extend([part.body.get(), if index + 1 < self.parts.len() { ",\n" } else { "\n" }]);
        }
        text + CLOSING + "\n"
    }

    /// Writes a file that only its owner can read. After any crash, `path` holds all of it or what it held before.
    pub fn write(
        &self,
        disk: &dyn Disk,
        path: &Path,
        caps: Caps,
        key: Option<&SigningKey>,
    ) -> Result<(), SnapshotError> {
        let text = self.encode(key);
        if text.len() as u64 > caps.file_bytes {
            return Err(SnapshotError::TooLarge(caps.file_bytes));
        }
        let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let draft = path.with_file_name(format!(".cellkeep-{:016x}.tmp", RandomState::new().hash_one(path)));
        let file = disk.create(&draft)?;
        let written = file.write_at(text.as_bytes(), 0);
        Point::SnapshotWritten.reach();
        let synced = written.and_then(|()| if Bug::SkipSync.is_planted() { Ok(()) } else { file.sync() });
        let placed = synced.and_then(|()| disk.rename(&draft, path));
        placed.inspect_err(|_| drop(disk.remove(&draft)))?;
        Point::SnapshotRenamed.reach();
        Ok(disk.sync_folder(folder)?)
    }

    /// Reads the text of a file, but no more than the cap allows.
    pub fn read_text(source: impl Read, caps: Caps) -> Result<String, SnapshotError> {
        let mut bytes = Vec::new();
        let length = source.take(caps.file_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
        if length as u64 > caps.file_bytes {
            return Err(SnapshotError::TooLarge(caps.file_bytes));
        }
        // A byte that is not UTF-8 is damage, which costs only the part that it is in.
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Checks a file. A part that is damaged or over its cap goes to `failed`, but with a key any change refuses all.
    pub fn decode(text: &str, caps: Caps, key: Option<&SigningKey>) -> Result<Self, SnapshotError> {
        let text = text.trim_start_matches('\u{feff}');
        let Ok(label) = serde_json::from_str(text) else {
            // Damage has broken the JSON, but perhaps only on the lines of some parts.
            let (first, rest) = text.split_once('\n').ok_or(SnapshotError::Damaged)?;
            let lines = rest.trim_end().strip_suffix(CLOSING).ok_or(SnapshotError::Damaged)?.lines();
            let emptied = format!("{first}{CLOSING}");
            let mut envelope = Envelope::parse(parse(&emptied)?, &emptied)?;
            envelope.parts = lines.filter_map(|line| parse(line.trim_end_matches(',')).ok()).collect();
            return if key.is_some() { Err(SnapshotError::Altered) } else { envelope.open(caps, None) };
        };
        Envelope::parse(label, text)?.open(caps, key)
    }

    /// The most that [`Snapshot::encode`] gives.
    pub(super) fn file_bytes(&self) -> u64 {
        let digest = "0".repeat(DIGEST_CHARACTERS);
        let frame = first_line(Some(&digest), &digest, &self.head(|_| digest.clone())).len() + CLOSING.len() + 1;
        (frame + self.parts.iter().map(|part| part.body.get().len() + ",\n".len()).sum::<usize>()) as u64
    }

    fn head(&self, checksum: impl Fn(&Part) -> String) -> String {
        let entry = |part: &Part| Entry {
            name: part.name.clone(),
            needs: part.needs.clone(),
            redacted: part.redacted,
            checksum: checksum(part),
        };
        let variables = self.parts.iter().map(entry).collect();
        let head = Head { origin: self.origin.clone(), variables, failed: self.failed.clone() };
        serde_json::to_string(&head).expect("plain data encodes")
    }
}

impl<'a> Envelope<'a> {
    fn parse(label: Label, text: &'a str) -> Result<Self, SnapshotError> {
        match (label.format.as_str(), label.version) {
            (FORMAT, VERSION) => parse(text),
            (FORMAT, later) if later > VERSION => Err(SnapshotError::LaterVersion(later)),
            _ => Err(SnapshotError::Damaged),
        }
    }

    fn open(self, caps: Caps, key: Option<&SigningKey>) -> Result<Snapshot, SnapshotError> {
        if let Some(key) = key {
            let signature = self.signature.ok_or(SnapshotError::Unsigned)?;
            let signature = hex_simd::decode_to_vec(signature).map_err(|_| SnapshotError::Altered)?;
            key.authenticate(self.head.get()).verify_slice(&signature).map_err(|_| SnapshotError::Altered)?;
        }
        if checksum(self.head.get()) != self.checksum && !Bug::TrustDamagedBytes.is_planted() {
            return Err(if key.is_some() { SnapshotError::Altered } else { SnapshotError::Damaged });
        }
        let Head { origin, variables, failed } = parse(self.head.get())?;
        let bodies: HashMap<_, _> = self.parts.iter().map(|&body| (checksum(body.get()), body)).collect();
        let is_whole = variables.len() == self.parts.len()
            && variables.iter().all(|variable| bodies.contains_key(&variable.checksum));
        if key.is_some() && !is_whole {
            return Err(SnapshotError::Altered);
        }
        let mut snapshot = Snapshot { origin, parts: Vec::new(), failed };
        for Entry { name, needs, redacted, checksum } in variables {
            match bodies.get(&checksum) {
                Some(&body) => snapshot.parts.push(Part { name, needs, redacted, body: body.to_owned() }),
                None => snapshot.failed.push(Loss { name, reason: "its part of the file is damaged".to_owned() }),
            }
        }
        snapshot.fit_variables(caps);
        Ok(snapshot)
    }
}

fn first_line(signature: Option<&str>, checksum: &str, head: &str) -> String {
    let signature = serde_json::json!(signature);
    let label = format!(r#""format":"{FORMAT}","version":{VERSION}"#);
    format!("{{{label},\"signature\":{signature},\"checksum\":\"{checksum}\",\"head\":{head},\"parts\":[\n")
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, SnapshotError> {
    serde_json::from_str(json).map_err(|_| SnapshotError::Damaged)
}

fn hex(bytes: &[u8]) -> String {
    hex_simd::encode_to_string(bytes, hex_simd::AsciiCase::Lower)
}

fn checksum(json: &str) -> String {
    let mut hasher = Sha256::new();
    without_white_space(json, |run| hasher.update(run));
    hex(&hasher.finalize())
}

/// Gives `take` all of a JSON text but the white space between its tokens.
fn without_white_space(json: &str, take: impl FnMut(&[u8])) {
    let (mut is_in_string, mut is_escaped) = (false, false);
    let is_between_tokens = |&byte: &u8| {
        is_in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        !is_in_string && byte.is_ascii_whitespace()
    };
    json.as_bytes().split(is_between_tokens).for_each(take);
}
