//! Telling a model which call to make next, with all the arguments that it needs.

use cellkeep_engine::CellNumber;
use cellkeep_lifecycle::PadName;

const COMMAND_START: &str = "`cellkeep ";

/// Writes calls on the pad of the call that is being answered.
#[derive(Debug)]
pub(super) struct Advice {
    /// None for the default pad.
    pub(super) pad: Option<PadName>,
}

impl Advice {
    pub(super) fn output(&self, cell: CellNumber, after: u64) -> String {
        self.call("scratchpad_output", &[("cell", cell.0), ("after", after)])
    }

    pub(super) fn result(&self, cell: CellNumber, from: usize) -> String {
        self.call("scratchpad_output", &[("cell", cell.0), ("result_from", from as u64)])
    }

    pub(super) fn call(&self, tool: &str, numbers: &[(&str, u64)]) -> String {
        let numbers = numbers.iter().map(|(name, number)| format!(r#""{name}": {number}"#));
        let arguments: Vec<_> = numbers.chain(self.pad.iter().map(|pad| format!(r#""pad": "{pad}""#))).collect();
        if arguments.is_empty() { tool.to_owned() } else { format!("{tool} {{{}}}", arguments.join(", ")) }
    }

    /// A keeper's notices and errors name commands, since they are stored for whichever client comes next.
    /// This puts a call in place of each, and says whose the commands are that no tool stands for.
    pub(super) fn translate(&self, message: &str) -> String {
        let mut pieces = message.split(COMMAND_START);
        let mut translated = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once('`').and_then(|(command, rest)| Some((self.in_place_of(command)?, rest))) {
                Some((call, rest)) => translated.extend([&call, rest]),
                None => translated.extend([COMMAND_START, piece]),
            }
        }
        if translated.contains(COMMAND_START) {
            translated += " (`cellkeep` commands are for the user to run in a terminal)";
        }
        translated
    }

    fn in_place_of(&self, command: &str) -> Option<String> {
        match command.split(' ').collect::<Vec<_>>()[..] {
            ["exec"] => Some("scratchpad".to_owned()),
            ["output", cell, "--after", after] => {
                Some(self.output(CellNumber(cell.parse().ok()?), after.parse().ok()?))
            }
            ["rewind", cell] => Some(self.call("scratchpad_rewind", &[("cell", cell.parse().ok()?)])),
            _ => None,
        }
    }
}
