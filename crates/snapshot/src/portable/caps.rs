//! Limits on size. Writer and reader apply the same ones, so what was written can be read.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{Loss, Part, Snapshot};

/// How large a snapshot may be, as JSON.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caps {
    /// The whole file.
    pub file_bytes: u64,
    /// One variable's part of it.
    pub variable_bytes: u64,
}

impl Caps {
    /// The highest that work, since a snapshot reaches a guest in one message.
    pub const HIGHEST: Self = Self { file_bytes: 500 << 20, variable_bytes: 500 << 20 };
}

impl Default for Caps {
    fn default() -> Self {
        Self { file_bytes: 256 << 20, variable_bytes: 64 << 20 }
    }
}

/// What [`Snapshot::fit`] left out.
#[derive(Debug, Default)]
pub struct Trimmed {
    /// The variables that were too large.
    pub oversized: Vec<Loss>,
    /// Whether others went with them, which might fit if they were encoded on their own.
    pub has_dependents: bool,
}

impl Part {
    fn bytes(&self) -> u64 {
        self.body.get().len() as u64
    }
}

impl Snapshot {
    /// Leaves out the variables that are over their cap, and then the largest until the file is under its own.
    pub fn fit(&mut self, caps: Caps) -> Trimmed {
        let mut trimmed = self.fit_variables(caps);
        while let excess @ 1.. = self.file_bytes().saturating_sub(caps.file_bytes)
            && !self.parts.is_empty()
        {
            let mut largest: Vec<_> = self.parts.iter().collect();
            largest.sort_by_key(|part| Reverse(part.bytes()));
            let reason = format!("the file would be over its cap of {} bytes", caps.file_bytes);
            let (mut losses, mut freed) = (Vec::new(), 0);
            for part in largest {
                losses.push(Loss { name: part.name.clone(), reason: reason.clone() });
                freed += part.bytes();
                if freed >= excess {
                    break;
                }
            }
            trimmed.has_dependents |= self.leave_out(&losses);
            trimmed.oversized.extend(losses);
        }
        trimmed
    }

    pub(super) fn fit_variables(&mut self, caps: Caps) -> Trimmed {
        let reason = format!("it is over the cap of {} bytes for a variable", caps.variable_bytes);
        let oversized: Vec<_> = (self.parts.iter().filter(|part| part.bytes() > caps.variable_bytes))
            .map(|part| Loss { name: part.name.clone(), reason: reason.clone() })
            .collect();
        Trimmed { has_dependents: self.leave_out(&oversized), oversized }
    }
}
