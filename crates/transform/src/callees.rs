//! Which call an engine means when it says "not a function" and points at the last name that it read.

use oxc::allocator::Allocator;
use oxc::ast::ast::{
    ArrowFunctionExpression, CallExpression, Expression, Function, IdentifierReference, NewExpression,
};
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::ScopeFlags;
use oxc::span::{GetSpan, SourceType, Span};

use crate::strip::parse;

/// The callees of the calls that hold `offset` and read no name after it, innermost first.
pub(crate) fn callees_at(code: &str, offset: u32) -> Vec<String> {
    let allocator = Allocator::default();
    let mut finder = Finder { code, offset, last_name: 0, callees: Vec::new(), is_done: false };
    finder.visit_program(&parse(&allocator, code, SourceType::mjs()).program);
    finder.callees
}

struct Finder<'s> {
    code: &'s str,
    offset: u32,
    last_name: u32,
    callees: Vec<String>,
    /// Whether the function that holds the offset has been left.
    is_done: bool,
}

impl Finder<'_> {
    fn holds_offset(&self, span: Span) -> bool {
        (span.start..span.end).contains(&self.offset)
    }

    fn leave_call(&mut self, call: Span, callee: &Expression<'_>) {
        if !self.is_done && self.holds_offset(call) && self.last_name <= self.offset {
            let text = callee.span().source_text(self.code);
            let last_member = text.rsplit_once('.').filter(|_| text.len() > 60 || text.contains('\n'));
            self.callees.push(last_member.map_or_else(|| text.to_owned(), |(_, member)| format!("(…).{member}")));
        }
    }
}

impl<'a> Visit<'a> for Finder<'_> {
    fn visit_identifier_reference(&mut self, name: &IdentifierReference<'a>) {
        self.last_name = name.span.start;
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        self.visit_expression(&call.callee);
        // In a chain, a later method's name counts too.
        if let Expression::StaticMemberExpression(method) = &call.callee
            && method.object.is_call_expression()
        {
            self.last_name = self.last_name.max(method.object.span().end);
        }
        self.visit_arguments(&call.arguments);
        self.leave_call(call.span, &call.callee);
    }

    fn visit_new_expression(&mut self, call: &NewExpression<'a>) {
        walk::walk_new_expression(self, call);
        self.leave_call(call.span, &call.callee);
    }

    fn visit_function(&mut self, function: &Function<'a>, flags: ScopeFlags) {
        if self.holds_offset(function.span) {
            walk::walk_function(self, function, flags);
            self.is_done = true;
        }
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        if self.holds_offset(arrow.span) {
            walk::walk_arrow_function_expression(self, arrow);
            self.is_done = true;
        }
    }
}
