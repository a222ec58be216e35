//! What the rewrites of cells and of modules have in common. Each reads some names from an object,
//! and hands `import` over to its runtime.

use oxc::ast::ast::{
    ExportDefaultDeclarationKind, Expression, IdentifierReference, ObjectProperty, StaticMemberExpression,
};
use oxc::ast_visit::{Visit, walk};
use oxc::span::{GetSpan, Span};

use crate::edits::Edits;

pub(crate) const RUNTIME: &str = "__runtime";

/// The object on which oxc's lowered decorators expect their helpers.
pub(crate) const OXC_HELPERS: &str = "babelHelpers";

/// What stands in its place.
pub(crate) const HELPERS: &str = "__runtime.helpers";

/// The variable that `export default` declares, if it declares one.
pub(crate) fn declared_name<'d>(declaration: &'d ExportDefaultDeclarationKind<'_>) -> Option<&'d str> {
    let id = match declaration {
        ExportDefaultDeclarationKind::FunctionDeclaration(function) => &function.id,
        ExportDefaultDeclarationKind::ClassDeclaration(class) => &class.id,
        _ => return None,
    };
    id.as_ref().map(|id| id.name.as_str())
}

pub(crate) trait Editing<'a>: Visit<'a> {
    fn edits(&mut self) -> &mut Edits;

    /// Whether the name becomes a property of the object.
    fn is_redirected(&self, name: &IdentifierReference<'a>) -> bool;

    /// Whether oxc has lowered the code, and so may have put calls of its helpers in it.
    fn is_lowered(&self) -> bool {
        true
    }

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

    /// Visits `object.name`, and sends oxc's helpers to the runtime. The code may have an object of that name too.
    fn member(&mut self, member: &StaticMemberExpression<'a>) {
        if member.object.is_specific_id(OXC_HELPERS)
            && matches!(member.property.name.as_str(), "decorate" | "decorateParam")
            && self.is_lowered()
        {
            self.edits().replace(member.object.span(), HELPERS);
        } else {
            self.visit_expression(&member.object);
        }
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

        fn visit_static_member_expression(&mut self, member: &StaticMemberExpression<$a>) {
            self.member(member);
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
