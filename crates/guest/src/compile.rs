//! From a cell's source to a function, and from places in that function back to the source.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::process::{Command, ExitCode, Stdio};

use cellkeep_process::Child;
use cellkeep_transform::{
    CellScript, CellTransform, Location, ModuleOptions, OxcTransform, SourceMap, SyntaxError, transform_module,
};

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

/// What a source is.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Unit {
    Cell,
    Module(ModuleOptions),
}

impl Unit {
    fn map(self, source: &str) -> Result<SourceMap, SyntaxError> {
        match self {
            Self::Cell => OxcTransform.transform(source).map(|script| script.map),
            Self::Module(options) => transform_module(source, options).map(|script| script.map),
        }
    }

    /// What tells a trial how to parse.
    fn argument(self) -> &'static str {
        match self {
            Self::Cell => "cell",
            Self::Module(ModuleOptions { is_typescript: true, .. }) => "ts",
            Self::Module(_) => "js",
        }
    }
}

pub(crate) fn compile_cell(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let (file, source) = (host.realm.text(&args[0])?, host.realm.text(&args[1])?);
    if too_deep(&source, Unit::Cell) {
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
        Err(error) => host.realm.copy_in(unparsed(error)),
    }
}

pub(crate) fn unparsed(SyntaxError { message, location }: SyntaxError) -> OpValue {
    record! { "problem": message, "line": location.line, "column": location.column }
}

pub(crate) fn locate(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let (callee, is_surely_call) = (host.realm.text(&args[4])?, args.flag(5));
    ask_map(host, args, Unit::Cell, |map, line, column| {
        map.locate_call(line, column, &callee, is_surely_call).map(line_and_column).unwrap_or_default()
    })
}

pub(crate) fn place(map: &SourceMap, line: u32, column: u32) -> OpValue {
    map.locate(line, column).map(line_and_column).unwrap_or_default()
}

pub(crate) fn locate_await(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    ask_map(host, args, Unit::Cell, |map, number, _| line_and_column(map.locate_await(number)))
}

fn line_and_column(Location { line, column }: Location) -> OpValue {
    OpValue::from_iter([line, column])
}

pub(crate) fn callees(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    ask_map(host, args, Unit::Cell, |map, line, column| OpValue::from_iter(map.callees(line, column)))
}

/// Asks about a place, given as a file name, its source, a line and a column.
pub(crate) fn ask_map(
    host: &Host,
    args: Arguments<'_>,
    unit: Unit,
    ask: impl Fn(&SourceMap, u32, u32) -> OpValue,
) -> JsResult<Value> {
    let file = host.realm.text(&args[0])?;
    let is_cached = host.compiler.maps.borrow().iter().any(|(known, _)| *known == file);
    if !is_cached && let Ok(map) = unit.map(&host.realm.text(&args[1])?) {
        let mut maps = host.compiler.maps.borrow_mut();
        maps.truncate(CACHED_MAPS - 1);
        maps.push_front((file.clone(), map));
    }
    let answer = |(_, map): &(String, SourceMap)| ask(map, args.number(2) as u32, args.number(3) as u32);
    let answer = host.compiler.maps.borrow().iter().find(|(known, _)| *known == file).map(answer);
    host.realm.copy_in(answer.unwrap_or_default())
}

pub(crate) fn too_deep(source: &str, unit: Unit) -> bool {
    source.len() > SAFE_SOURCE_BYTES && overflows_the_stack(source, unit).unwrap_or(false)
}

fn overflows_the_stack(source: &str, unit: Unit) -> io::Result<bool> {
    let mut command = Command::new("/proc/self/exe");
    command.args([TRIAL_ARGUMENT, unit.argument()]).stdin(Stdio::piped()).stderr(Stdio::null());
    let mut trial = Child::spawn(&mut command, Vec::new())?;
    trial.process().stdin.take().ok_or(io::ErrorKind::BrokenPipe)?.write_all(source.as_bytes())?;
    Ok(!trial.process().wait()?.success())
}

/// Transforms standard input, only to see whether the process survives.
pub(crate) fn trial_main() -> io::Result<ExitCode> {
    let unit = match std::env::args().nth(2).as_deref() {
        Some("cell") => Unit::Cell,
        language => Unit::Module(ModuleOptions { is_typescript: language == Some("ts"), ..ModuleOptions::default() }),
    };
    let mut source = String::new();
    io::stdin().read_to_string(&mut source)?;
    let trial = std::thread::Builder::new().stack_size(TRIAL_STACK_BYTES).spawn(move || drop(unit.map(&source)))?;
    Ok(if trial.join().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
