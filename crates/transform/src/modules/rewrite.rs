//! Edits that make a file a function. They keep every line, and do not count on semicolons.

use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::{ScopeFlags, Scoping};
use oxc::span::GetSpan;

use super::ModuleOptions;
use super::interface::{DEFAULT, Interface};
use crate::editing::{Editing, RUNTIME, declared_name, shared_visits};
use crate::edits::Edits;

const IMPORTS: &str = "__cellkeepImports";
const EXPORT: &str = "__cellkeepExport";

pub(super) fn commonjs(program: &Program<'_>, options: ModuleOptions) -> Edits {
    let mut edits = Rewriter::run(program, None, options).edits;
    edits.hoist(0, format!("(({RUNTIME})=>function(exports,require,module,__filename,__dirname){{"));
    edits
}

pub(super) fn es_module(program: &Program<'_>, scoping: &Scoping, options: ModuleOptions) -> (Edits, Interface) {
    let Rewriter { mut edits, is_async, has_unnamed_function, .. } = Rewriter::run(program, Some(scoping), options);
    let interface = Interface { is_async, ..Interface::of(program, scoping) };
    let getters: String = interface.locals.iter().map(|local| format!("()=>{},", local.variable)).collect();
    let function = if is_async { "async function*" } else { "function*" };
    let unnamed = if has_unnamed_function { DEFAULT } else { "" };
    let head = format!("(({RUNTIME},{IMPORTS},{EXPORT},require)=>{function}(){{\"use strict\";");
    edits.hoist(0, format!("{head}{EXPORT}([{getters}],{unnamed});yield;"));
    (edits, interface)
}

struct Rewriter<'s> {
    source: &'s str,
    /// Only an ES module needs its names resolved.
    scoping: Option<&'s Scoping>,
    options: ModuleOptions,
    edits: Edits,
    in_function: bool,
    /// Where the latest expression statement starts.
    statement_start: Option<u32>,
    is_async: bool,
    has_unnamed_function: bool,
}

impl<'s, 'a: 's> Rewriter<'s> {
    fn run(program: &Program<'a>, scoping: Option<&'s Scoping>, options: ModuleOptions) -> Self {
        let mut rewriter = Self {
            source: program.source_text,
            scoping,
            options,
            edits: Edits::default(),
            in_function: false,
            statement_start: None,
            is_async: false,
            has_unnamed_function: false,
        };
        if let Some(hashbang) = &program.hashbang {
            rewriter.edits.replace(hashbang.span, "");
        }
        program.body.iter().for_each(|statement| rewriter.top_level_statement(statement));
        rewriter.edits.replace(Span::empty(program.source_text.len() as u32), "\n})");
        rewriter
    }

    fn top_level_statement(&mut self, statement: &Statement<'a>) {
        let before = |inner: Span| Span::new(statement.span().start, inner.start);
        match statement {
            Statement::ExportDeclaration(export) => {
                self.remove(before(export.declaration.span()));
                self.visit_declaration(&export.declaration);
            }
            Statement::ExportDefaultDeclaration(export) => {
                self.remove(before(export.declaration.span()));
                self.default_export(&export.declaration);
            }
            other if other.is_module_declaration() => self.remove(other.span()),
            other => self.visit_statement(other),
        }
    }

    fn remove(&mut self, span: Span) {
        let lines = span.source_text(self.source).matches('\n').count();
        self.edits.replace(span, &format!(";{}", "\n".repeat(lines)));
    }

    fn default_export(&mut self, exported: &ExportDefaultDeclarationKind<'a>) {
        match exported {
            _ if declared_name(exported).is_some() => self.visit_export_default_declaration_kind(exported),
            // It stays a declaration, because a cycle may call it before the module has run.
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => {
                self.has_unnamed_function = true;
                self.edits.insert(function.params.span.start, DEFAULT);
                self.visit_export_default_declaration_kind(exported);
            }
            // The property gives an anonymous function or class its name.
            _ => {
                self.edits.insert(exported.span().start, &format!("const {DEFAULT}={{default:"));
                self.visit_export_default_declaration_kind(exported);
                self.edits.insert(exported.span().end, "}.default;");
            }
        }
    }

    fn inside_function(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.in_function, true);
        visit(self);
        self.in_function = outer;
    }

    fn note_await(&mut self, awaits: bool) {
        self.is_async |= awaits && !self.in_function;
    }
}

impl<'s, 'a: 's> Editing<'a> for Rewriter<'s> {
    fn edits(&mut self) -> &mut Edits {
        &mut self.edits
    }

    fn is_redirected(&self, name: &IdentifierReference<'a>) -> bool {
        self.scoping.is_some_and(|scoping| {
            let symbol = scoping.get_reference(name.reference_id()).symbol_id();
            symbol.is_some_and(|symbol| scoping.symbol_flags(symbol).is_import())
        })
    }

    fn is_lowered(&self) -> bool {
        self.options.is_typescript
    }

    fn may_follow_an_open_line(&self, offset: u32) -> bool {
        self.statement_start == Some(offset)
    }
}

impl<'s, 'a: 's> Visit<'a> for Rewriter<'s> {
    shared_visits!('a);

    fn visit_identifier_reference(&mut self, name: &IdentifierReference<'a>) {
        if self.is_redirected(name) {
            self.edits.insert(name.span.start, &format!("{IMPORTS}."));
        }
    }

    fn visit_expression_statement(&mut self, statement: &ExpressionStatement<'a>) {
        self.statement_start = Some(statement.span.start);
        self.visit_expression(&statement.expression);
    }

    fn visit_assignment_target_property_identifier(&mut self, property: &AssignmentTargetPropertyIdentifier<'a>) {
        if self.is_redirected(&property.binding) {
            self.edits.insert(property.span.start, &format!("{}:", property.binding.name));
        }
        walk::walk_assignment_target_property_identifier(self, property);
    }

    fn visit_function(&mut self, function: &Function<'a>, flags: ScopeFlags) {
        self.inside_function(|this| walk::walk_function(this, function, flags));
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        self.inside_function(|this| walk::walk_arrow_function_expression(this, arrow));
    }

    fn visit_variable_declaration(&mut self, declaration: &VariableDeclaration<'a>) {
        self.note_await(declaration.kind.is_await());
        walk::walk_variable_declaration(self, declaration);
    }

    fn visit_await_expression(&mut self, awaited: &AwaitExpression<'a>) {
        self.note_await(true);
        walk::walk_await_expression(self, awaited);
    }

    fn visit_for_of_statement(&mut self, each: &ForOfStatement<'a>) {
        self.note_await(each.r#await);
        walk::walk_for_of_statement(self, each);
    }
}
