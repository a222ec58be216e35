//! The one text rendering, for people and models alike.

use std::fmt::Write;
use std::time::{Duration, SystemTime};

use anstyle::Style;
use bytesize::ByteSize;
use cellkeep_engine::{CallRecord, CellError, CellNumber, HistoryEntry, Variable};
use cellkeep_lifecycle::{Findings, Forked, PadListing, PadStatus, Pruned, Rewound};

/// An error's name and message, its line as typed with a caret, and its stack.
pub(crate) fn error(error: &CellError, emphasis: Style) -> String {
    let mut text = format!("{emphasis}{}{emphasis:#}: {}", error.name, error.message);
    let excerpt = error.excerpt.iter().flat_map(|excerpt| excerpt.lines()).map(|line| format!("  {line}"));
    for line in excerpt.chain(error.stack.iter().map(|frame| format!("    at {frame}"))) {
        let _ = write!(text, "\n{line}");
    }
    text
}

/// Rows with their columns lined up.
pub(crate) fn table<const COLUMNS: usize>(rows: impl IntoIterator<Item = [String; COLUMNS]>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let widths: [usize; COLUMNS] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; COLUMNS]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub(crate) fn variables(variables: &[Variable]) -> String {
    table(variables.iter().map(|variable| [&variable.name, &variable.r#type, &variable.preview].map(String::clone)))
}

pub(crate) fn status(status: &PadStatus) -> String {
    let rows = [
        ("state", Some(status.state.to_string())),
        ("cell", status.cell.map(|cell| cell.to_string())),
        ("keeper", status.keeper_pid.map(|pid| format!("pid {pid}"))),
        ("guest", status.guest_pid.map(|pid| format!("pid {pid}"))),
        ("release", status.old_guest.then(|| "an old guest; `cellkeep upgrade` moves the pad to this one".to_owned())),
    ];
    let handles = status.handles.iter().map(|handle| ("handle", Some(handle.clone())));
    table(rows.into_iter().chain(handles).filter_map(|(label, value)| Some([label.to_owned(), value?])))
}

/// How long ago that was, in its largest unit.
pub(crate) fn age(unix_ms: u64) -> String {
    let seconds = (SystemTime::UNIX_EPOCH + Duration::from_millis(unix_ms)).elapsed().unwrap_or_default().as_secs();
    let (size, unit) =
        [(86_400, "d"), (3600, "h"), (60, "m")].into_iter().find(|&(size, _)| seconds >= size).unwrap_or((1, "s"));
    format!("{}{unit}", seconds / size)
}

pub(crate) fn pads(pads: &[PadListing]) -> String {
    let row = |pad: &PadListing| {
        let cells = pad.cell.unwrap_or_default().to_string();
        let (size, problem) = (ByteSize(pad.bytes).to_string(), pad.problem.clone().unwrap_or_default());
        [
            pad.name.to_string(),
            pad.state.to_string(),
            cells,
            size,
            ByteSize(pad.budget_bytes).to_string(),
            age(pad.modified_ms),
            problem,
        ]
    };
    let heading =
        (!pads.is_empty()).then(|| ["NAME", "STATE", "CELLS", "SIZE", "HISTORY BUDGET", "AGE", ""].map(String::from));
    table(heading.into_iter().chain(pads.iter().map(row)))
}

pub(crate) fn history(entries: &[HistoryEntry]) -> String {
    let row = |entry: &HistoryEntry| {
        [entry.cell.to_string(), entry.status.to_string(), age(entry.arrived_ms), one_line(&entry.code)]
    };
    table(entries.iter().map(row))
}

pub(crate) fn rewound(Rewound { cell, ended_handles }: &Rewound) -> String {
    let ended = if ended_handles.is_empty() { String::new() } else { format!("\nended: {}", ended_handles.join(", ")) };
    format!("the variables are as after cell {cell}; files and other effects stay as they are{ended}")
}

pub(crate) fn forked(Forked { pad, cell }: &Forked) -> String {
    format!("pad {pad} holds the state after cell {cell}")
}

pub(crate) fn findings(Findings { pads, jobs, problems }: &Findings) -> String {
    let verdict = if problems.is_empty() { "all is whole".to_owned() } else { format!("problems: {}", problems.len()) };
    [&problems[..], &[format!("pads: {pads}, jobs: {jobs}; {verdict}")]].concat().join("\n")
}

pub(crate) fn pruned(Pruned { pads, jobs, dry_run }: &Pruned) -> String {
    let verb = if *dry_run { "would remove" } else { "removed" };
    let lines =
        pads.iter().map(|pad| format!("{verb} pad {pad}")).chain(jobs.iter().map(|job| format!("{verb} job {job}")));
    Some(lines.collect::<Vec<_>>().join("\n"))
        .filter(|text| !text.is_empty())
        .unwrap_or("nothing is that old".to_owned())
}

/// What came of a request to cancel `asked`, or else the running cell.
pub(crate) fn cancelled(cancelled: Option<CellNumber>, asked: Option<CellNumber>) -> String {
    match (cancelled, asked) {
        (Some(cell), _) => format!("cancelled cell {cell}"),
        (None, Some(cell)) => format!("cell {cell} had already ended"),
        (None, None) => "no cell is running".to_owned(),
    }
}

pub(crate) fn calls(calls: &[CallRecord]) -> String {
    let row = |call: &CallRecord| {
        let outcome = call.result.as_ref().map(|result| result.get()).or(call.error.as_deref()).unwrap_or_default();
        let (status, invocation) =
            (format!("{:?}", call.status).to_lowercase(), format!("{}({})", call.name, call.input));
        [call.call.to_string(), format!("cell {}", call.cell), status, one_line(&invocation), one_line(outcome)]
    };
    table(calls.iter().map(row))
}

/// The start of a text, with its white space collapsed.
fn one_line(text: &str) -> String {
    const CHARACTERS: usize = 80;
    let mut words = text.split_whitespace().flat_map(|word| word.chars().chain([' ']));
    let start: String = words.by_ref().take(CHARACTERS).collect();
    if words.next().is_some() { start + "…" } else { start }
}
