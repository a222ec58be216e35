//! The formatters that were used last.

use std::cell::RefCell;

use cellkeep_guest::{OpError, OpResult};
use serde::de::DeserializeOwned;

const CAPACITY: usize = 32;

/// Something that is built from options.
pub(super) trait Build: Sized {
    type Options: DeserializeOwned;

    fn build(options: Self::Options) -> OpResult<Self>;
}

/// Values by their spec, the latest last.
pub(super) struct Cache<T>(RefCell<Vec<(String, T)>>);

impl<T: Build> Cache<T> {
    pub(super) fn new() -> Self {
        Self(RefCell::default())
    }

    pub(super) fn with<R>(&self, spec: String, work: impl FnOnce(&T) -> OpResult<R>) -> OpResult<R> {
        let mut entries = self.0.borrow_mut();
        if let Some((_, value)) = entries.iter().rfind(|(known, _)| *known == spec) {
            return work(value);
        }
        let value = T::build(serde_json::from_str(&spec).map_err(OpError::new)?)?;
        let outcome = work(&value);
        if entries.len() == CAPACITY {
            entries.remove(0);
        }
        entries.push((spec, value));
        outcome
    }
}
