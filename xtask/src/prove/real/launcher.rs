//! Guests for an engine in this process.

use cellkeep_engine::{EngineError, GuestBuild, GuestConnection, GuestLauncher, launch_executable};

use crate::workspace;

/// Runs the guest where Cargo built it.
#[derive(Debug, Default)]
pub(in crate::prove) struct BuiltGuest;

impl GuestLauncher for BuiltGuest {
    fn current(&self) -> GuestBuild {
        GuestBuild("built".into())
    }

    fn launch(&self, _: &GuestBuild) -> Result<GuestConnection, EngineError> {
        Ok(launch_executable(&workspace::executable("cellkeep-guest"), &[])?)
    }
}
