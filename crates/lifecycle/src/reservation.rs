//! Keeping two agents off one pad.

use std::io;

use crate::rendezvous::{Claim, Seat};
use crate::{Home, PadName};

/// A pad that this process has spoken for, until this is dropped or the process dies.
/// It binds only those who ask for one too.
#[derive(Debug)]
pub struct Reservation {
    seat: Seat,
    claim: Option<Claim>,
}

impl Home {
    /// Reserves a pad, whether or not it exists yet. `None` means that another holds it.
    pub fn reserve(&self, pad: &PadName) -> io::Result<Option<Reservation>> {
        let seat = Seat::new(self, "reservation", pad.as_str())?;
        Ok(seat.try_claim()?.map(|claim| Reservation { seat, claim: Some(claim) }))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if let Some(claim) = self.claim.take() {
            self.seat.vacate(claim);
        }
    }
}
