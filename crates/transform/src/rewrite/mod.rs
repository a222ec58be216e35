//! The second pass: edits that send a cell's top-level and free names to the pad.

mod declarations;

use std::collections::BTreeSet;

use oxc::allocator::Allocator;
use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::{ScopeFlags, Scoping, SemanticBuilder, SymbolId};
use oxc::span::GetSpan;

use crate::editing::{Editing, RUNTIME, declared_name, shared_visits};
use crate::edits::Edits;
use crate::imports::Import;
use crate::strip::{Stripped, check, parse};
use crate::{Names, SyntaxError};

pub(crate) const PAD: &str = "__pad";

/// Free names that keep their meaning: constants, and one that is more than a lookup.
const LEFT_ALONE: [&str; 4] = ["undefined", "NaN", "Infinity", "eval"];

pub(crate) fn rewrite(allocator: &Allocator, stripped: &Stripped) -> Result<(Edits, Names), SyntaxError> {
    let parsed = parse(allocator, &stripped.code, SourceType::mjs());
    let locate = |offset| stripped.origins.typed_at(&stripped.code, offset);
    check(&parsed.diagnostics, locate)?;
    let scoping = SemanticBuilder::new().build(&parsed.program).semantic.into_scoping();
    // Such a variable would hide the script's own argument.
    if let Some(symbol) = scoping.symbol_ids().find(|&symbol| [PAD, RUNTIME].contains(&scoping.symbol_name(symbol))) {
        let message = format!("the name `{}` is reserved; choose another", scoping.symbol_name(symbol));
        return Err(SyntaxError { message, location: locate(scoping.symbol_span(symbol).start as usize) });
    }
    let mut rewriter = Rewriter {
        scoping: &scoping,
        edits: Edits::default(),
        declared: BTreeSet::new(),
        hoisted: BTreeSet::new(),
        assigned: BTreeSet::new(),
        in_function: false,
        has_arguments: false,
        own_class: None,
    };
    rewriter.program(&parsed.program, stripped);
    let Rewriter { edits, declared, hoisted, assigned, .. } = rewriter;
    let [declared, hoisted, assigned] = [declared, hoisted, assigned].map(Vec::from_iter);
    Ok((edits, Names { declared, hoisted, assigned }))
}

struct Rewriter<'s> {
    scoping: &'s Scoping,
    edits: Edits,
    declared: BTreeSet<String>,
    hoisted: BTreeSet<String>,
    assigned: BTreeSet<String>,
    in_function: bool,
    /// Whether `arguments` means those of a function in the cell, and not the script's own.
    has_arguments: bool,
    /// The top-level class being visited. Inside it, its name is its own binding and not the pad's.
    own_class: Option<SymbolId>,
}

impl<'a> Rewriter<'_> {
    fn program(&mut self, program: &Program<'a>, stripped: &Stripped) {
        self.edits.hoist(0, format!("(async function({PAD},{RUNTIME}){{\"use strict\";"));
        for (span, import) in
            program.body.iter().filter_map(|statement| Some((statement.span(), Import::of(statement)?)))
        {
            self.edits.hoist(span.start, import.to_script(&stripped.maybe_types));
            self.edits.replace(span, "");
            self.declared.extend(import.bindings.into_iter().map(|(local, _)| local));
        }
        for name in &stripped.enums {
            self.edits.hoist(0, format!("{PAD}.{name}=void 0;"));
        }

        let last = program.body.iter().rposition(|statement| matches!(statement, Statement::ExpressionStatement(_)));
        for (index, statement) in program.body.iter().enumerate() {
            match statement {
                Statement::ExpressionStatement(result) if stripped.has_result && Some(index) == last => {
                    self.wrapped(&format!("return {RUNTIME}.result(("), &result.expression, "))");
                }
                other => self.top_level_statement(other),
            }
        }
        if let Some(text) = program.directives.last().filter(|_| stripped.has_result && last.is_none()) {
            self.edits.insert(text.expression.span.start, &format!("return {RUNTIME}.result("));
            self.edits.insert(text.expression.span.end, ")");
        }
        self.edits.replace(Span::empty(stripped.code.len() as u32), "})");
    }

    fn top_level_statement(&mut self, statement: &Statement<'a>) {
        let before = |inner: Span| Span::new(statement.span().start, inner.start);
        match statement {
            Statement::ImportDeclaration(_)
            | Statement::ExportFromDeclaration(_)
            | Statement::ExportAllDeclaration(_) => {}
            Statement::ExportNamedDeclaration(export) => self.edits.replace(export.span, ""),
            Statement::ExportDeclaration(export) => {
                self.edits.replace(before(export.declaration.span()), "");
                self.visit_declaration(&export.declaration);
            }
            Statement::ExportDefaultDeclaration(export) => {
                let is_declaration = declared_name(&export.declaration).is_some();
                self.edits.replace(before(export.declaration.span()), if is_declaration { "" } else { "0," });
                self.visit_export_default_declaration_kind(&export.declaration);
                self.edits.insert(export.span.end, ";");
            }
            other => self.visit_statement(other),
        }
    }

    fn is_top_level(&self, symbol: SymbolId) -> bool {
        self.scoping.symbol_scope_id(symbol) == self.scoping.root_scope_id()
    }

    fn declares_pad_name(&self, binding: &BindingIdentifier<'a>) -> bool {
        binding.symbol_id.get().is_some_and(|symbol| self.is_top_level(symbol))
    }

    fn target_name<'t>(&self, target: &'t AssignmentTarget<'a>) -> Option<&'t str> {
        match target {
            AssignmentTarget::AssignmentTargetIdentifier(name) if self.is_redirected(name) => Some(name.name.as_str()),
            _ => None,
        }
    }

    /// Visits a value for a pad variable. An anonymous function takes its name from a property
    /// in a literal, as it would have from the variable.
    fn value_for(&mut self, name: Option<&str>, value: &Expression<'a>) {
        match name.filter(|_| value.is_anonymous_function_definition()) {
            Some(name) => self.wrapped(&format!("{{[\"{name}\"]:"), value, &format!("}}[\"{name}\"]")),
            None => self.visit_expression(value),
        }
    }

    fn inside_function(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.in_function, true);
        visit(self);
        self.in_function = outer;
    }
}

impl<'a> Editing<'a> for Rewriter<'_> {
    fn edits(&mut self) -> &mut Edits {
        &mut self.edits
    }

    fn is_redirected(&self, name: &IdentifierReference<'a>) -> bool {
        match self.scoping.get_reference(name.reference_id()).symbol_id() {
            Some(symbol) => self.is_top_level(symbol) && self.own_class != Some(symbol),
            None if name.name == "arguments" => !self.has_arguments,
            None => !LEFT_ALONE.contains(&name.name.as_str()),
        }
    }
}

impl<'a> Visit<'a> for Rewriter<'_> {
    shared_visits!('a);

    fn visit_identifier_reference(&mut self, name: &IdentifierReference<'a>) {
        if !self.is_redirected(name) {
            return;
        }
        let reference = self.scoping.get_reference(name.reference_id());
        if !self.in_function && reference.symbol_id().is_none() && reference.is_write() {
            self.assigned.insert(name.name.to_string());
        }
        self.edits.insert(name.span.start, &format!("{PAD}."));
    }

    fn visit_unary_expression(&mut self, unary: &UnaryExpression<'a>) {
        match self.as_redirected(&unary.argument).filter(|_| unary.operator.is_typeof()) {
            Some(name) => self.wrapped(&format!("(\"{}\"in {PAD}?", name.name), &unary.argument, ":void 0)"),
            None => walk::walk_unary_expression(self, unary),
        }
    }

    fn visit_assignment_expression(&mut self, assignment: &AssignmentExpression<'a>) {
        self.visit_assignment_target(&assignment.left);
        let gives_name = assignment.operator.is_assign() || assignment.operator.is_logical();
        self.value_for(self.target_name(&assignment.left).filter(|_| gives_name), &assignment.right);
    }

    fn visit_assignment_target_with_default(&mut self, target: &AssignmentTargetWithDefault<'a>) {
        self.visit_assignment_target(&target.binding);
        self.value_for(self.target_name(&target.binding), &target.init);
    }

    fn visit_assignment_target_property_identifier(&mut self, property: &AssignmentTargetPropertyIdentifier<'a>) {
        let name = self.is_redirected(&property.binding).then_some(property.binding.name.as_str());
        if let Some(name) = name {
            self.edits.insert(property.span.start, &format!("{name}:"));
        }
        self.visit_identifier_reference(&property.binding);
        property.init.iter().for_each(|default| self.value_for(name, default));
    }

    fn visit_variable_declaration(&mut self, declaration: &VariableDeclaration<'a>) {
        self.declaration(declaration, false);
    }

    fn visit_for_statement_left(&mut self, left: &ForStatementLeft<'a>) {
        match left {
            ForStatementLeft::VariableDeclaration(declaration) => self.declaration(declaration, true),
            other => walk::walk_for_statement_left(self, other),
        }
    }

    fn visit_function(&mut self, function: &Function<'a>, flags: ScopeFlags) {
        if let Some(BindingIdentifier { name, .. }) = function.id.as_ref().filter(|id| self.declares_pad_name(id)) {
            self.edits.hoist(function.span.start, format!("{PAD}.{name}={name};"));
            self.declared.insert(name.to_string());
        }
        let outer = std::mem::replace(&mut self.has_arguments, true);
        self.inside_function(|this| walk::walk_function(this, function, flags));
        self.has_arguments = outer;
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        self.inside_function(|this| walk::walk_arrow_function_expression(this, arrow));
    }

    fn visit_class(&mut self, class: &Class<'a>) {
        let Some(id) = class.id.as_ref().filter(|id| self.declares_pad_name(id)) else {
            return walk::walk_class(self, class);
        };
        self.declared.insert(id.name.to_string());
        self.edits.insert(class.span.start, &format!("{PAD}.{}=", id.name));
        self.own_class = id.symbol_id.get();
        walk::walk_class(self, class);
        self.own_class = None;
        self.edits.insert(class.span.end, ";");
    }

    fn visit_static_block(&mut self, block: &StaticBlock<'a>) {
        self.inside_function(|this| walk::walk_static_block(this, block));
    }

    fn visit_return_statement(&mut self, statement: &ReturnStatement<'a>) {
        match &statement.argument {
            Some(value) if !self.in_function => self.wrapped(&format!("{RUNTIME}.result(("), value, "))"),
            _ => walk::walk_return_statement(self, statement),
        }
    }

    fn visit_await_expression(&mut self, awaited: &AwaitExpression<'a>) {
        if self.in_function {
            return walk::walk_await_expression(self, awaited);
        }
        self.edits.insert(awaited.span.start, &format!("{RUNTIME}.at(0,"));
        self.wrapped(&format!("{RUNTIME}.at({},", awaited.span.start + 1), &awaited.argument, "))");
    }

    /// An `await` that throws skips the call that follows it.
    fn visit_catch_clause(&mut self, clause: &CatchClause<'a>) {
        if !self.in_function {
            self.edits.insert(clause.body.span.start + 1, &format!("{RUNTIME}.at(0);"));
        }
        walk::walk_catch_clause(self, clause);
    }

    fn visit_throw_statement(&mut self, statement: &ThrowStatement<'a>) {
        match &statement.argument {
            Expression::NewExpression(_) => walk::walk_throw_statement(self, statement),
            other => self.wrapped(&format!("{RUNTIME}.thrown(("), other, "))"),
        }
    }
}
