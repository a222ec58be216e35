//! What the guest says.

use std::time::Duration;

use cellkeep_faults::{Bug, Point};
use cellkeep_protocol::{Control, FromGuest, ProtocolError, StopReason, ToGuest, Transport};
use cellkeep_spool::Stream;

use super::deadlines::{SAVE_PATIENCE, after};
use super::{Pad, Phase, Stop};
use crate::{EngineError, side};

/// How many reads one step makes, so that deadlines and callers get their turn during a flood.
const READS_IN_A_STEP: usize = 16;

impl Pad {
    pub(super) fn hear_guest(&mut self) {
        if self.read_messages().is_err()
            && let Some(death) = self.end_guest()
        {
            self.survive(death);
        }
        // Whatever came while the last sync ran shares the next one, and a lone line does not wait.
        let is_saving = self.active.as_ref().is_some_and(|active| matches!(active.phase, Phase::Finished(_)));
        if self.outputs.spool.uncommitted_bytes() > 0 && !is_saving {
            // The output is durable by itself. If this fails, the cell's commit says so.
            let _ = self.sync_arrivals();
            let running = self.active_cell();
            self.outputs.publish(&mut self.journal, running);
            self.has_news = true;
        }
        self.stop_cells_whose_output_failed();
    }

    /// Makes the start of every cell durable, so that no recovery can take it for one that never came.
    pub(crate) fn sync_arrivals(&mut self) -> Result<(), EngineError> {
        if !self.arrivals_are_durable {
            self.journal.with_head().sync_tables()?;
            self.arrivals_are_durable = true;
        }
        Ok(())
    }

    pub(super) fn stop_cells_whose_output_failed(&mut self) {
        for failure in self.outputs.take_failures() {
            if self.active_cell() == Some(failure.cell) {
                self.stop_active(Stop::Output(failure));
                continue;
            }
            if let Some(guest) = &mut self.guest {
                guest.order(&Control::Stop(failure.cell, StopReason::Output));
            }
            self.notify(format!("the background work of cell {} was stopped: {}", failure.cell, failure.reason));
        }
    }

    fn read_messages(&mut self) -> Result<(), ProtocolError> {
        for _ in 0..READS_IN_A_STEP {
            let Some(guest) = &mut self.guest else { break };
            // What a dead guest sent before it died is still to be read.
            let _ = guest.messages.flush();
            if !guest.messages.read()? {
                break;
            }
            while let Some(message) = self.guest.as_mut().map_or(Ok(None), |guest| guest.messages.received())? {
                self.hear(message);
            }
            if self.has_news {
                break;
            }
        }
        Ok(())
    }

    fn hear(&mut self, message: FromGuest) {
        match side::stage(&mut *self.journal.store, message) {
            None | Some(FromGuest::Released(_) | FromGuest::Pages(_)) => {
                self.is_saving = true;
                self.note_save_progress();
            }
            Some(FromGuest::Started) => self.start_clock(),
            Some(FromGuest::Output(cell, stream, bytes)) => {
                let stream = if stream == cellkeep_protocol::Stream::Stdout { Stream::Stdout } else { Stream::Stderr };
                // What a request prints belongs to no cell.
                if cell.0 != 0 {
                    self.outputs.receive(&mut self.journal, cell, stream, &bytes);
                }
            }
            Some(FromGuest::WantEffect) => self.allow_effects(),
            Some(FromGuest::Finished(ending, duration)) => self.await_save(Phase::Finished(ending), duration),
            Some(FromGuest::Answer(answer)) => self.await_save(Phase::Answered(answer), Duration::ZERO),
            Some(FromGuest::Saved { handles }) => self.commit(handles),
            Some(FromGuest::Handles(handles)) => self.handles = handles,
            Some(FromGuest::Call { handle, cell, request }) => self.hear_call(handle, cell, request),
            Some(FromGuest::Abandoned(cell)) => self.calls.abandon(Some(cell)),
            Some(FromGuest::Image(image)) => self.keep_image(image),
            Some(FromGuest::Notice(notice)) => self.notify(notice),
        }
    }

    fn await_save(&mut self, phase: Phase, duration: Duration) {
        if let Some(active) = &mut self.active {
            (active.phase, active.deadline, active.duration) = (phase, after(SAVE_PATIENCE), duration);
        }
    }

    fn allow_effects(&mut self) {
        let mark = self.guest.as_ref().map(|guest| guest.tree_mark.clone());
        if self.journal.head.tree_mark != mark {
            (self.journal.head.tree_mark, self.arrivals_are_durable) = (mark, false);
        }
        let refusal = |error| format!("the cell may have no effects, because its start could not be recorded: {error}");
        let answer = if Bug::EffectBeforeSync.is_planted() { Ok(()) } else { self.sync_arrivals().map_err(refusal) };
        Point::EffectAllowed.reach();
        if let Some(guest) = &mut self.guest {
            guest.tell(&ToGuest::Proceed(answer));
        }
    }
}
