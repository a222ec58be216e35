//! How snapshots are written and read.

use std::os::unix::ffi::OsStringExt;

use bytesize::ByteSize;
use cellkeep_snapshot::{Caps, SigningKey};
use serde::{Deserialize, Serialize};

use crate::ClientError;

const KEY_VARIABLE: &str = "CELLKEEP_SNAPSHOT_KEY";
const FILE_CAP_VARIABLE: &str = "CELLKEEP_SNAPSHOT_MAX_FILE";
const VARIABLE_CAP_VARIABLE: &str = "CELLKEEP_SNAPSHOT_MAX_VARIABLE";

/// The caps and the key. They come from the client, since a keeper's own environment is that of whoever woke it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SnapshotSettings {
    /// How large a snapshot may be.
    pub caps: Caps,
    /// With one, snapshots are signed, and no others are read.
    pub key: Option<SigningKey>,
}

impl SnapshotSettings {
    /// Those that this process's environment gives.
    pub fn from_environment() -> Result<Self, ClientError> {
        let get = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let size = |name| {
            let parse = |text: std::ffi::OsString| {
                let size = text.to_string_lossy().parse().map(|ByteSize(bytes)| bytes);
                size.map_err(|_| ClientError::Refused(format!("{name} is {text:?}, which is not a size like 4MiB")))
            };
            get(name).map(parse).transpose()
        };
        let key = get(KEY_VARIABLE).map(|secret| SigningKey::new(secret.into_vec()));
        Self { caps: Caps::default(), key }.with_caps(size(FILE_CAP_VARIABLE)?, size(VARIABLE_CAP_VARIABLE)?)
    }

    /// The same with other caps, where they are given.
    pub fn with_caps(mut self, file_bytes: Option<u64>, variable_bytes: Option<u64>) -> Result<Self, ClientError> {
        self.caps.file_bytes = file_bytes.unwrap_or(self.caps.file_bytes);
        self.caps.variable_bytes = variable_bytes.unwrap_or(self.caps.variable_bytes);
        if self.caps.file_bytes > Caps::HIGHEST.file_bytes {
            let highest = ByteSize(Caps::HIGHEST.file_bytes);
            return Err(ClientError::Refused(format!("the cap on a snapshot file can be {highest} at most")));
        }
        Ok(self)
    }
}
