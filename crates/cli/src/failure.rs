//! Exit statuses, and how a command that cannot do its job says so.

use std::io::{self, Write};
use std::process::ExitCode;

use cellkeep_lifecycle::ClientError;

use crate::terminal::ERROR;

pub(crate) type CommandResult = Result<ExitCode, Failure>;

/// 0 if the cell or job ended well, and 1 if it did not.
pub(crate) fn exit_status(ended_well: bool) -> ExitCode {
    if ended_well { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error(transparent)]
    Io(#[from] io::Error),
    /// What was given makes no sense. The text says what to give instead.
    #[error("{0}")]
    Usage(String),
}

impl Failure {
    pub(crate) fn report(self) -> ExitCode {
        match &self {
            // Whoever reads our output has seen enough.
            Self::Io(error) | Self::Client(ClientError::Handler(error))
                if error.kind() == io::ErrorKind::BrokenPipe =>
            {
                ExitCode::SUCCESS
            }
            _ => {
                let _ = writeln!(anstream::stderr(), "{ERROR}error:{ERROR:#} {self}");
                ExitCode::from(2)
            }
        }
    }
}
