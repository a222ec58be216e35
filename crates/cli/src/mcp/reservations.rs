//! The pads that this server has taken. No other live server can use them, so two agents never share variables.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use cellkeep_lifecycle::{ClientError, PadClient, PadName, Reservation};
use parking_lot::Mutex;

use crate::clients::Clients;
use crate::failure::Failure;

/// A client that restarts its server may start the new one while the old one is still leaving.
const HANDOVER: Duration = Duration::from_millis(1200);

#[derive(Debug, Default)]
pub(super) struct Reservations(Mutex<HashMap<PadName, Reservation>>);

impl Reservations {
    pub(super) fn has(&self, pad: &PadName) -> bool {
        self.0.lock().contains_key(pad)
    }

    /// Takes a pad for as long as this process lives.
    pub(super) fn take(&self, clients: &Clients, pad: &PadName) -> Result<(), Failure> {
        let start = Instant::now();
        while !self.has(pad) {
            match clients.home.reserve(pad)? {
                Some(reservation) => drop(self.0.lock().insert(pad.clone(), reservation)),
                None if start.elapsed() < HANDOVER => std::thread::sleep(HANDOVER / 50),
                None => {
                    let fresh = self.take_fresh(clients, pad)?;
                    return Err(Failure::Usage(format!(
                        "another agent's server is using the pad {pad}, so nothing was done. For a pad of your own, pass \"pad\": \"{fresh}\" in this and every later call."
                    )));
                }
            }
        }
        Ok(())
    }

    /// A name like `taken` that is no pad's yet. It is reserved, so that no third server is told the same.
    fn take_fresh(&self, clients: &Clients, taken: &PadName) -> Result<PadName, Failure> {
        let mut number = 1;
        loop {
            number += 1;
            let name: PadName = format!("{taken:.100}-{number}").parse().expect("a name with a number is a name");
            if !matches!(PadClient::new(clients.home.clone(), name.clone()).status(), Err(ClientError::NoSuchPad(_))) {
                continue;
            }
            self.0.lock().extend(clients.home.reserve(&name)?.map(|reservation| (name.clone(), reservation)));
            if self.has(&name) {
                return Ok(name);
            }
        }
    }
}
