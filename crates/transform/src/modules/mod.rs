//! Files that cells import, as functions. A loader links them, so the engine needs no module records.

mod interface;
mod rewrite;

use oxc::allocator::Allocator;
use oxc::ast::ast::{Program, Statement};
use oxc::parser::{ParseOptions, Parser, ParserReturn};
use oxc::semantic::SemanticBuilder;
use oxc::span::SourceType;
use oxc::syntax::module_record::ExportExportName;

pub use self::interface::{Interface, LocalExport, Request};
use crate::positions::Origins;
use crate::strip::{UnusedImports, check, strip};
use crate::{Location, SourceMap, SyntaxError};

/// What is known of a file before it is parsed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ModuleOptions {
    /// Whether it has types to remove.
    pub is_typescript: bool,
    /// Whether it is an ES module whatever it holds. Otherwise its syntax decides.
    pub is_es_module: bool,
}

/// A file, ready for a JavaScript engine.
#[derive(Debug)]
pub struct ModuleScript {
    /// An expression: a function of a runtime, like that of [`CellScript::code`](crate::CellScript::code).
    /// For CommonJS it returns Node's `function (exports, require, module, __filename, __dirname)`.
    ///
    /// For an ES module it also takes `imports`, `export` and `require`, and returns a generator function.
    /// The first step calls `export` with a getter for each of [`Interface::locals`], and with the default
    /// export if that is a function in want of its name. The second runs the module, which reads each
    /// imported name from `imports`.
    ///
    /// JavaScript keeps its lines.
    pub code: String,
    /// What an ES module imports and exports, or `None` for CommonJS.
    pub interface: Option<Interface>,
    /// The exports that may be only types.
    pub types: Vec<String>,
    /// From places in `code` to places in the source.
    pub map: SourceMap,
}

/// The script for a file. The same source and options always give the same script.
pub fn transform_module(source: &str, options: ModuleOptions) -> Result<ModuleScript, SyntaxError> {
    let allocator = Allocator::default();
    let (code, origins, types) = if options.is_typescript {
        strip_types(&allocator, source, options.is_es_module)?
    } else {
        (source.to_owned(), Origins::default(), Vec::new())
    };
    let locate = |offset| origins.typed_at(&code, offset);
    let program = parse(&allocator, &code, SourceType::mjs(), options.is_es_module, locate)?.program;
    let (edits, interface) = if program.source_type.is_module() {
        let analysed = SemanticBuilder::new().with_check_syntax_error(true).build(&program);
        check(&analysed.diagnostics, locate)?;
        let (edits, interface) = rewrite::es_module(&program, analysed.semantic.scoping(), options);
        (edits, Some(interface))
    } else {
        (rewrite::commonjs(&program, options), None)
    };
    let (script, shifts) = edits.apply(&code);
    let map = SourceMap::new(&script, shifts, code, origins);
    Ok(ModuleScript { code: script, interface, types, map })
}

/// Parses a file as CommonJS if it can be that, as Node does, and otherwise as an ES module.
fn parse<'a>(
    allocator: &'a Allocator,
    source: &'a str,
    language: SourceType,
    is_es_module: bool,
    locate: impl Fn(usize) -> Location,
) -> Result<ParserReturn<'a>, SyntaxError> {
    let attempt = |language: SourceType| {
        let options = ParseOptions { allow_return_outside_function: language.is_commonjs(), ..ParseOptions::default() };
        let parsed = Parser::new(allocator, source, language).with_options(options).parse();
        check(&parsed.diagnostics, &locate).map(|()| parsed)
    };
    let as_es_module = || attempt(language.with_module(true));
    if is_es_module {
        return as_es_module();
    }
    match attempt(language.with_commonjs(true)) {
        Ok(parsed) if parsed.module_record.has_module_syntax => as_es_module(),
        Ok(parsed) => Ok(parsed),
        // The reading that got further is the one that was meant.
        Err(first) => as_es_module().map_err(|second| if first.location > second.location { first } else { second }),
    }
}

fn strip_types(
    allocator: &Allocator,
    source: &str,
    is_es_module: bool,
) -> Result<(String, Origins, Vec<String>), SyntaxError> {
    let parsed = parse(allocator, source, SourceType::ts(), is_es_module, |offset| Location::of(source, offset))?;
    let record = &parsed.module_record;
    let exports = record.local_export_entries.iter().chain(&record.indirect_export_entries);
    let types = exports.filter_map(|export| match &export.export_name {
        ExportExportName::Name(exported) => Some(exported.name.to_string()),
        _ => None,
    });
    let (types, has_empty_export) = (types.collect(), has_empty_export(&parsed.program));
    let mut stripped = strip(allocator, parsed.program, UnusedImports::Remove)?;
    // oxc adds this where it has removed every import and export, which would make CommonJS an ES module.
    if let Some(code) = stripped.code.strip_suffix("export {};\n").filter(|_| !has_empty_export) {
        stripped.code.truncate(code.len());
    }
    Ok((stripped.code, stripped.origins, types))
}

fn has_empty_export(program: &Program<'_>) -> bool {
    (program.body.iter())
        .any(|statement| matches!(statement, Statement::ExportNamedDeclaration(export) if export.specifiers.is_empty()))
}
