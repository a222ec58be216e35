//! Names that are safe to use as file names.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

/// Leaves room in a file name for a prefix or a suffix.
const LONGEST_NAME: usize = 200;

/// A name that breaks the rule for names.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is not a valid name: use 1 to {LONGEST_NAME} letters, digits, `_`, `-` and `.`, not starting with a dot"
)]
pub struct InvalidName(String);

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.')
}

/// Defines a type that holds only valid names.
macro_rules! name_type {
    ($(#[$documentation:meta])* $name:ident) => {
        $(#[$documentation])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            /// The name as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = InvalidName;

            fn try_from(text: String) -> Result<Self, InvalidName> {
                let is_valid = (1..=LONGEST_NAME).contains(&text.len()) && !text.starts_with('.') && text.chars().all(is_name_character);
                if is_valid { Ok(Self(text)) } else { Err(InvalidName(text)) }
            }
        }

        impl FromStr for $name {
            type Err = InvalidName;

            fn from_str(text: &str) -> Result<Self, InvalidName> {
                text.to_owned().try_into()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

name_type! {
    /// The name of a pad.
    PadName
}

name_type! {
    /// The id of a task whose worker is retried.
    TaskId
}

name_type! {
    /// The id of a job.
    JobId
}

impl PadName {
    /// The pad that belongs to a task: the start of its id, and a hash of the id and its artifacts folder.
    pub(crate) fn of_task(id: &TaskId, artifacts_root: &Path) -> Self {
        let hash = XxHash3_64::oneshot(artifacts_root.join(id.as_str()).as_os_str().as_encoded_bytes());
        Self(format!("task-{id:.40}-{hash:016x}"))
    }

    /// The pad that belongs to a directory: its last part, and a hash of the whole path.
    pub fn of_directory(directory: &Path) -> Self {
        let last = directory.file_name().unwrap_or_default().to_string_lossy();
        let hint: String = last.chars().filter(|&character| is_name_character(character)).take(40).collect();
        let hint = Some(hint.trim_start_matches(['.', '-'])).filter(|hint| !hint.is_empty()).unwrap_or("dir");
        Self(format!("{hint}-{:012x}", XxHash3_64::oneshot(directory.as_os_str().as_encoded_bytes()) >> 16))
    }
}
