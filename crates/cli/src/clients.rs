//! The connections that a server keeps between requests.

use std::collections::HashMap;

use cellkeep_lifecycle::{Home, PadClient, PadName};
use parking_lot::Mutex;

use crate::failure::Failure;
use crate::options::PadChoice;

/// Clients of any number of pads. Requests that overlap each get their own.
#[derive(Debug)]
pub(crate) struct Clients {
    pub(crate) home: Home,
    /// Never connected: the default pad's clients are its clones.
    default: PadClient,
    idle: Mutex<HashMap<PadName, Vec<PadClient>>>,
}

impl Clients {
    pub(crate) fn new(default: &PadChoice) -> Result<Self, Failure> {
        Ok(Self { home: Home::from_environment()?, default: default.client()?, idle: Mutex::default() })
    }

    pub(crate) fn default_pad(&self) -> &PadName {
        self.default.name()
    }

    /// Lends a client of that pad to `work`.
    pub(crate) fn with<T>(&self, pad: &PadName, work: impl FnOnce(&mut PadClient) -> T) -> T {
        let kept = self.idle.lock().get_mut(pad).and_then(Vec::pop);
        let mut client = kept.unwrap_or_else(|| {
            if pad == self.default_pad() { self.default.clone() } else { PadClient::new(self.home.clone(), pad.clone()) }
        });
        let outcome = work(&mut client);
        self.idle.lock().entry(pad.clone()).or_default().push(client);
        outcome
    }

    /// Closes the idle connections to a pad that has been stopped.
    pub(crate) fn release(&self, pad: &PadName) {
        self.idle.lock().remove(pad);
    }
}
