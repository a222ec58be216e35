//! The connections that a server keeps between requests.

use std::collections::HashMap;

use cellkeep_lifecycle::{ClientError, Home, PadClient, PadName};
use parking_lot::Mutex;

use crate::failure::Failure;
use crate::options::PadChoice;

/// Clients of any number of pads. Requests that overlap each get their own.
#[derive(Debug)]
pub(crate) struct Clients {
    pub(crate) home: Home,
    choice: PadChoice,
    default_pad: PadName,
    idle: Mutex<HashMap<PadName, Vec<PadClient>>>,
}

impl Clients {
    pub(crate) fn new(choice: PadChoice) -> Result<Self, Failure> {
        let default_pad = choice.client()?.name().clone();
        Ok(Self { home: Home::from_environment()?, choice, default_pad, idle: Mutex::default() })
    }

    pub(crate) fn default_pad(&self) -> &PadName {
        &self.default_pad
    }

    /// Lends a client of that pad to `work`.
    pub(crate) fn with<T>(
        &self,
        pad: &PadName,
        work: impl FnOnce(&mut PadClient) -> Result<T, ClientError>,
    ) -> Result<T, Failure> {
        let kept = self.idle.lock().get_mut(pad).and_then(Vec::pop);
        let mut client = kept.map_or_else(|| self.choice.client_of(Some(pad)), Ok)?;
        let outcome = work(&mut client);
        self.idle.lock().entry(pad.clone()).or_default().push(client);
        Ok(outcome?)
    }

    /// Closes the idle connections to a pad that has been stopped.
    pub(crate) fn release(&self, pad: &PadName) {
        self.idle.lock().remove(pad);
    }
}
