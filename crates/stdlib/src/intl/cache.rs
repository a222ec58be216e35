//! The formatters that were built last.

use std::cell::{Ref, RefCell};

use cellkeep_guest::{OpError, OpResult};
use serde::de::DeserializeOwned;

const CAPACITY: usize = 32;

/// Something that is built from options.
pub(super) trait Build: Sized {
    type Options: DeserializeOwned;

    fn build(options: Self::Options) -> OpResult<Self>;
}

/// Values by their spec, or by a shorter key for it, in the order in which they were built.
pub(super) struct Cache<T, Key = String>(RefCell<Vec<(Key, T)>>);

impl<T: Build, Key: PartialEq> Cache<T, Key> {
    pub(super) fn new() -> Self {
        Self(RefCell::default())
    }

    pub(super) fn get(&self, key: &Key) -> Option<Ref<'_, T>> {
        Ref::filter_map(self.0.borrow(), |entries| {
            entries.iter().rfind(|(known, _)| known == key).map(|(_, value)| value)
        })
        .ok()
    }

    pub(super) fn add(&self, key: Key, spec: &str) -> OpResult<Ref<'_, T>> {
        let value = T::build(serde_json::from_str(spec).map_err(OpError::new)?)?;
        let mut entries = self.0.borrow_mut();
        if entries.len() == CAPACITY {
            entries.remove(0);
        }
        entries.push((key, value));
        drop(entries);
        Ok(Ref::map(self.0.borrow(), |entries| &entries[entries.len() - 1].1))
    }
}

impl<T: Build> Cache<T> {
    pub(super) fn with<R>(&self, spec: String, work: impl FnOnce(&T) -> OpResult<R>) -> OpResult<R> {
        work(&*self.get(&spec).map_or_else(|| self.add(spec.clone(), &spec), Ok)?)
    }
}
