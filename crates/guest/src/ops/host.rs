//! What an op can ask of the engine, and through it of the client that sent the cell.

use cellkeep_protocol::{FromGuest, HostRequest, Image};

use super::OpContext;
use crate::HandleId;
use crate::handles::Kind;

impl OpContext<'_> {
    /// Starts an operation whose outcome is the host's answer, as JSON text. It ends with its cell.
    pub fn ask_host(&self, description: impl Into<String>, request: HostRequest) -> HandleId {
        let id = self.host.open_handle(description.into(), Kind::Call);
        self.host.link.borrow_mut().send(&FromGuest::Call { handle: id.0, cell: self.cell(), request });
        id
    }

    /// Adds an image to the running cell's report.
    pub fn display(&self, image: Image) {
        self.host.link.borrow_mut().queue(&FromGuest::Image(image));
    }
}
