//! What the rewrites of cells and of modules have in common. Each reads some names from an object,
//! and hands `import` over to its runtime.

use oxc::ast::ast::{Expression, IdentifierReference, ObjectProperty};
use oxc::ast_visit::{Visit, walk};
use oxc::span::{GetSpan, Span};

use crate::edits::Edits;

pub(crate) const RUNTIME: &str = "__runtime";

/// The object on which oxc's lowered decorators expect their helpers.
pub(crate) const OXC_HELPERS: &str = "babelHelpers";

pub(crate) trait Editing<'a>: Visit<'a> {
    fn edits(&mut self) -> &mut Edits;

    /// Whether the name becomes a property of the object.
    fn is_redirected(&self, name: &IdentifierReference<'a>) -> bool;

    /// Whether a parenthesis at that offset could be taken for a call of the line before.
    fn may_follow_an_open_line(&self, _offset: u32) -> bool {
        false
    }

    fn as_redirected<'e>(&self, expression: &'e Expression<'a>) -> Option<&'e IdentifierReference<'a>> {
        match expression.without_parentheses() {
            Expression::Identifier(name) if self.is_redirected(name) => Some(name),
            _ => None,
        }
    }

    fn wrapped(&mut self, before: &str, expression: &Expression<'a>, after: &str) {
        self.edits().insert(expression.span().start, before);
        self.visit_expression(expression);
        self.edits().insert(expression.span().end, after);
    }

    /// Visits a callee, so that the object does not become its `this`.
    fn callee(&mut self, callee: &Expression<'a>) {
        match self.as_redirected(callee) {
            None => self.visit_expression(callee),
            Some(_) if self.may_follow_an_open_line(callee.span().start) => self.wrapped("0,(0,", callee, ")"),
            Some(_) => self.wrapped("(0,", callee, ")"),
        }
    }

    /// Visits a property of a literal, and writes out a shorthand key.
    fn property(&mut self, property: &ObjectProperty<'a>) {
        if let Some(name) = self.as_redirected(&property.value).filter(|_| property.shorthand) {
            let key = if name.name == "__proto__" { "[\"__proto__\"]" } else { name.name.as_str() };
            self.edits().insert(property.span.start, &format!("{key}:"));
        }
        walk::walk_object_property(self, property);
    }

    /// Makes the keyword that starts `span` a member of the runtime.
    fn hand_to_runtime(&mut self, span: Span) {
        self.edits().insert(span.start, &format!("{RUNTIME}."));
    }
}

/// The methods of `Visit` that every [`Editing`] has.
macro_rules! shared_visits {
    ($a:lifetime) => {
        fn visit_call_expression(&mut self, call: &CallExpression<$a>) {
            self.callee(&call.callee);
            self.visit_arguments(&call.arguments);
        }

        fn visit_tagged_template_expression(&mut self, tagged: &TaggedTemplateExpression<$a>) {
            self.callee(&tagged.tag);
            self.visit_template_literal(&tagged.quasi);
        }

        fn visit_object_property(&mut self, property: &ObjectProperty<$a>) {
            self.property(property);
        }

        fn visit_import_meta(&mut self, meta: &ImportMeta) {
            self.hand_to_runtime(meta.span);
        }

        fn visit_import_expression(&mut self, import: &ImportExpression<$a>) {
            self.hand_to_runtime(import.span);
            walk::walk_import_expression(self, import);
        }
    };
}
pub(crate) use shared_visits;
