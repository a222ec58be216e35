//! From a cell's source to a function, and from places in that function back to the source.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::process::{Command, ExitCode, Stdio};

use cellkeep_process::Child;
use cellkeep_transform::{CellScript, CellTransform, OxcTransform, SourceMap};

use crate::host::Host;
use crate::natives::Arguments;
use crate::quickjs::{JsResult, Value};
use crate::{OpValue, record};

/// oxc has no depth limit. No source up to this size can overflow the JavaScript thread's stack, and
/// a longer one is first tried in a process of its own.
const SAFE_SOURCE_BYTES: usize = 32 << 10;

/// The trial's stack, which is less than the JavaScript thread ever has free.
const TRIAL_STACK_BYTES: usize = 64 << 20;

/// The argument that makes a guest executable run [`trial_main`].
pub(crate) const TRIAL_ARGUMENT: &str = "--try-transform";

const CACHED_MAPS: usize = 16;

/// The heap keeps only each cell's source. Its map is made again when an error needs it.
#[derive(Debug, Default)]
pub(crate) struct Compiler {
    maps: RefCell<VecDeque<(String, SourceMap)>>,
}

pub(crate) fn compile_cell(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let (file, source) = (host.realm.text(&args[0])?, host.realm.text(&args[1])?);
    if source.len() > SAFE_SOURCE_BYTES && overflows_the_stack(&source).unwrap_or(false) {
        return host.realm.copy_in(record! { "problem": "the cell is nested too deeply to parse" });
    }
    match OxcTransform.transform(&source) {
        Ok(CellScript { code, names, .. }) => {
            let [declared, hoisted, assigned] = [names.declared, names.hoisted, names.assigned].map(OpValue::from_iter);
            let compiled =
                host.realm.copy_in(record! { "declared": declared, "hoisted": hoisted, "assigned": assigned })?;
            host.realm.define(&compiled, "body", host.realm.evaluate(&file, code)?)?;
            Ok(compiled)
        }
        Err(error) => {
            let (line, column) = (error.location.line, error.location.column);
            host.realm.copy_in(record! { "problem": error.message, "line": line, "column": column })
        }
    }
}

pub(crate) fn locate(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    ask_map(host, args, |map, line, column| {
        map.locate(line, column).map(|place| OpValue::from_iter([place.line, place.column])).unwrap_or_default()
    })
}

pub(crate) fn callees(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    ask_map(host, args, |map, line, column| OpValue::from_iter(map.callees(line, column)))
}

/// Asks about a place, given as a cell's file name, its source, a line and a column.
fn ask_map(host: &Host, args: Arguments<'_>, ask: fn(&SourceMap, u32, u32) -> OpValue) -> JsResult<Value> {
    let file = host.realm.text(&args[0])?;
    let is_cached = host.compiler.maps.borrow().iter().any(|(known, _)| *known == file);
    if !is_cached && let Ok(script) = OxcTransform.transform(&host.realm.text(&args[1])?) {
        let mut maps = host.compiler.maps.borrow_mut();
        maps.truncate(CACHED_MAPS - 1);
        maps.push_front((file.clone(), script.map));
    }
    let answer = |(_, map): &(String, SourceMap)| ask(map, args.number(2) as u32, args.number(3) as u32);
    let answer = host.compiler.maps.borrow().iter().find(|(known, _)| *known == file).map(answer);
    host.realm.copy_in(answer.unwrap_or_default())
}

fn overflows_the_stack(source: &str) -> io::Result<bool> {
    let mut command = Command::new("/proc/self/exe");
    command.arg(TRIAL_ARGUMENT).stdin(Stdio::piped()).stderr(Stdio::null());
    let mut trial = Child::spawn(&mut command, Vec::new())?;
    trial.process().stdin.take().ok_or(io::ErrorKind::BrokenPipe)?.write_all(source.as_bytes())?;
    Ok(!trial.process().wait()?.success())
}

/// Transforms standard input, only to see whether the process survives.
pub(crate) fn trial_main() -> io::Result<ExitCode> {
    let mut source = String::new();
    io::stdin().read_to_string(&mut source)?;
    let trial = std::thread::Builder::new()
        .stack_size(TRIAL_STACK_BYTES)
        .spawn(move || drop(OxcTransform.transform(&source)))?;
    Ok(if trial.join().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
