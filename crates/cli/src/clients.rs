//! The connections that a server keeps between requests.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use cellkeep_engine::HostTools;
use cellkeep_lifecycle::{ClientError, Home, PadClient, PadName};
use parking_lot::Mutex;

use crate::failure::Failure;
use crate::options::PadChoice;

type Lender = dyn Fn(&PadName) -> Arc<dyn HostTools> + Send + Sync;

#[derive(Default)]
struct Kept {
    idle: Vec<PadClient>,
    tools: Option<Arc<dyn HostTools>>,
}

/// Clients of any number of pads. Requests that overlap each get their own.
pub(crate) struct Clients {
    pub(crate) home: Home,
    choice: PadChoice,
    default_pad: PadName,
    pads: Mutex<HashMap<PadName, Kept>>,
    lender: OnceLock<Box<Lender>>,
}

impl Clients {
    pub(crate) fn new(choice: PadChoice) -> Result<Self, Failure> {
        let choice = choice.for_server()?;
        let default_pad = choice.client()?.name().clone();
        Ok(Self {
            home: Home::from_environment()?,
            choice,
            default_pad,
            pads: Mutex::default(),
            lender: OnceLock::new(),
        })
    }

    pub(crate) fn default_pad(&self) -> &PadName {
        &self.default_pad
    }

    /// Gives tools to the cells that are sent from now on. Only the first call counts.
    pub(crate) fn lend(&self, tools_for: impl Fn(&PadName) -> Arc<dyn HostTools> + Send + Sync + 'static) {
        self.lender.get_or_init(|| Box::new(tools_for));
    }

    /// Hands a client of that pad to `work`.
    pub(crate) fn with<T>(
        &self,
        pad: &PadName,
        work: impl FnOnce(&mut PadClient) -> Result<T, ClientError>,
    ) -> Result<T, Failure> {
        let mut client = self.take(pad)?;
        let outcome = work(&mut client);
        self.pads.lock().entry(pad.clone()).or_default().idle.push(client);
        Ok(outcome?)
    }

    /// Closes the idle connections to a pad that has been stopped.
    pub(crate) fn release(&self, pad: &PadName) {
        self.pads.lock().remove(pad);
    }

    fn take(&self, pad: &PadName) -> Result<PadClient, Failure> {
        let mut pads = self.pads.lock();
        let kept = pads.entry(pad.clone()).or_default();
        let mut client = kept.idle.pop().map_or_else(|| self.choice.client_of(Some(pad)), Ok)?;
        if let Some(lender) = self.lender.get() {
            client.lend(kept.tools.get_or_insert_with(|| lender(pad)).clone());
        }
        Ok(client)
    }
}
