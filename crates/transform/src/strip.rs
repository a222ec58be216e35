//! The first pass: TypeScript as typed, to JavaScript in a regular form with every semicolon.

use std::path::Path;

use oxc::allocator::Allocator;
use oxc::ast::ast::{Declaration, Expression, Program, Statement};
use oxc::ast_visit::{Visit, walk};
use oxc::codegen::{Codegen, CodegenOptions, CommentOptions, IndentChar};
use oxc::diagnostics::Diagnostics;
use oxc::parser::{ParseOptions, Parser, ParserReturn};
use oxc::semantic::SemanticBuilder;
use oxc::span::{GetSpan, SourceType};
use oxc::transformer::{HelperLoaderMode, TransformOptions, Transformer};

use crate::namespaces::MutableExports;
use crate::positions::Origins;
use crate::{Location, SyntaxError, imports, results, typed};

#[derive(Debug)]
pub(crate) struct Stripped {
    pub(crate) code: String,
    pub(crate) origins: Origins,
    /// Whether the cell as typed ends in an expression. Lowered declarations may look like one.
    pub(crate) has_result: bool,
    /// The top-level enums, whose lowered form would merge with an earlier cell's.
    pub(crate) enums: Vec<String>,
    /// The imported names that are used, but only as types.
    pub(crate) maybe_types: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum UnusedImports {
    /// An import that a cell does not use is for the next one.
    Keep,
    /// In a file it may name a type, so TypeScript drops it.
    Remove,
}

pub(crate) fn parse<'a>(allocator: &'a Allocator, source: &'a str, language: SourceType) -> ParserReturn<'a> {
    let parse_regular_expression = language.is_typescript();
    let options =
        ParseOptions { parse_regular_expression, allow_return_outside_function: true, ..ParseOptions::default() };
    Parser::new(allocator, source, language.with_module(true)).with_options(options).parse()
}

/// The first error, placed by `locate` from its offset.
pub(crate) fn check(diagnostics: &Diagnostics, locate: impl Fn(usize) -> Location) -> Result<(), SyntaxError> {
    let Some(error) = diagnostics.errors().next() else { return Ok(()) };
    let label = error.labels.iter().find(|label| label.primary()).or(error.labels.first());
    let message = match &error.help {
        Some(help) => format!("{}. {help}", error.message.trim_end_matches('.')),
        None => error.message.to_string(),
    };
    Err(SyntaxError { message, location: locate(label.map_or(0, |label| label.offset() as usize)) })
}

pub(crate) fn strip_cell(allocator: &Allocator, source: &str) -> Result<Stripped, SyntaxError> {
    let source = typed::unwrapped(source);
    if let Some(wrapped) = typed::as_object_literal(&source) {
        let parsed = parse(allocator, &wrapped, SourceType::ts());
        if !parsed.diagnostics.has_errors()
            && let [Statement::ExpressionStatement(statement)] = &parsed.program.body[..]
            && let Expression::ParenthesizedExpression(inner) = &statement.expression
            && !matches!(inner.expression, Expression::AssignmentExpression(_))
            && let Ok(mut stripped) = strip(allocator, parsed.program, UnusedImports::Keep)
        {
            for (_, typed) in stripped.origins.0.iter_mut().filter(|(_, typed)| typed.line == 1) {
                typed.column = (typed.column - 1).max(1);
            }
            return Ok(stripped);
        }
    }
    let parsed = parse(allocator, &source, SourceType::ts());
    check(&parsed.diagnostics, |offset| Location::of(&source, offset))?;
    strip(allocator, parsed.program, UnusedImports::Keep)
}

pub(crate) fn strip<'a>(
    allocator: &'a Allocator,
    mut program: Program<'a>,
    unused: UnusedImports,
) -> Result<Stripped, SyntaxError> {
    let (has_result, enums) =
        (unused == UnusedImports::Keep && results::find(allocator, &mut program), enum_names(&program));
    program.hashbang = None;
    let scoping = SemanticBuilder::new().with_enum_eval(true).build(&program).semantic.into_scoping();
    let maybe_types = imports::sort_out_types(&mut program, &scoping);
    let mutable_exports = MutableExports::find(&program, &scoping);

    let mut options = TransformOptions::default();
    options.typescript.only_remove_type_imports = unused == UnusedImports::Keep;
    options.decorator.legacy = true;
    options.helper_loader.mode = HelperLoaderMode::External;
    let path = Path::new("cell.ts");
    let transformed = Transformer::new(allocator, path, &options).build_with_scoping(scoping, &mut program);
    check(&transformed.diagnostics, |offset| Location::of(program.source_text, offset))?;
    refuse_nested_declarations(&program)?;
    mutable_exports.redirect(allocator, &mut program);

    let options = CodegenOptions {
        comments: CommentOptions::disabled(),
        source_map_path: Some(path.into()),
        indent_char: IndentChar::Space,
        indent_width: 2,
        ..CodegenOptions::default()
    };
    let printed = Codegen::new().with_options(options).build(&program);
    let place = |line, column| Location { line: line + 1, column: column + 1 };
    let origins = (printed.map.iter().flat_map(|map| map.get_tokens()))
        .map(|token| {
            (place(token.get_dst_line(), token.get_dst_col()), place(token.get_src_line(), token.get_src_col()))
        })
        .collect();
    Ok(Stripped { code: printed.code, origins: Origins(origins), has_result, enums, maybe_types })
}

/// In TypeScript, oxc takes `import` and `export` at any depth. Those that are right in a namespace are lowered by now.
fn refuse_nested_declarations(program: &Program<'_>) -> Result<(), SyntaxError> {
    struct FirstNested(Option<u32>);
    impl<'a> Visit<'a> for FirstNested {
        fn visit_statement(&mut self, statement: &Statement<'a>) {
            self.0 = self.0.or(statement.is_module_declaration().then(|| statement.span().start));
            walk::walk_statement(self, statement);
        }
    }
    let mut first = FirstNested(None);
    program.body.iter().for_each(|statement| walk::walk_statement(&mut first, statement));
    let Some(offset) = first.0 else { return Ok(()) };
    let message = "`import` and `export` statements belong at the top level; elsewhere, use `await import(…)`".into();
    Err(SyntaxError { message, location: Location::of(program.source_text, offset as usize) })
}

fn enum_names(program: &Program<'_>) -> Vec<String> {
    let declarations = program.body.iter().filter_map(|statement| match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        other => other.as_declaration(),
    });
    let name = |declaration: &Declaration<'_>| match declaration {
        Declaration::TSEnumDeclaration(declared) if !declared.declare => Some(declared.id.name.to_string()),
        _ => None,
    };
    declarations.filter_map(name).collect()
}
