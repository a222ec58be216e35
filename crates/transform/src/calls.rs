//! Which call an engine means. QuickJS places a call at the last name that it read for it, which is
//! often an argument, and which nested calls share.

use oxc::allocator::Allocator;
use oxc::ast::ast::{
    ArrowFunctionExpression, CallExpression, Expression, Function, IdentifierReference, NewExpression,
};
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::ScopeFlags;
use oxc::span::{GetSpan, SourceType, Span};

use crate::strip::parse;

#[derive(Debug)]
pub(crate) struct Call {
    /// From the last name that is read for it to its end.
    tail: Span,
    callee: Span,
    /// The last name in the callee, or else all of it.
    pub(crate) name: Span,
    /// Where the function around it starts.
    function: Option<u32>,
}

impl Call {
    /// The callee, for a message.
    pub(crate) fn describe(&self, code: &str) -> String {
        let text = self.callee.source_text(code);
        let last_member = text.rsplit_once('.').filter(|_| text.len() > 60 || text.contains('\n'));
        last_member.map_or_else(|| text.to_owned(), |(_, member)| format!("(…).{member}"))
    }
}

/// All the calls in some code. Inner calls and functions come before outer ones.
#[derive(Debug, Default)]
pub(crate) struct Calls {
    calls: Vec<Call>,
    functions: Vec<Span>,
}

impl Calls {
    pub(crate) fn of(code: &str) -> Self {
        let (allocator, mut finder) = (Allocator::default(), Finder::default());
        finder.visit_program(&parse(&allocator, code, SourceType::mjs()).program);
        finder.found
    }

    /// Those that the engine may place at `offset`, innermost first.
    pub(crate) fn at(&self, offset: u32) -> Vec<&Call> {
        let holds = |span: &Span| (span.start..span.end).contains(&offset);
        let function = self.functions.iter().find(|span| holds(span)).map(|span| span.start);
        self.calls.iter().filter(|call| call.function == function && holds(&call.tail)).collect()
    }
}

#[derive(Default)]
struct Finder {
    found: Calls,
    last_name: u32,
    function: Option<u32>,
}

impl Finder {
    fn leave_call(&mut self, call: Span, callee: &Expression<'_>) {
        let name = match callee {
            Expression::StaticMemberExpression(method) => method.property.span,
            other => other.span(),
        };
        let tail = Span::new(self.last_name.max(call.start), call.end);
        self.found.calls.push(Call { tail, callee: callee.span(), name, function: self.function });
    }

    fn inside(&mut self, function: Span, visit: impl FnOnce(&mut Self)) {
        let outer = (self.last_name, self.function.replace(function.start));
        visit(self);
        (self.last_name, self.function) = outer;
        self.found.functions.push(function);
    }
}

impl<'a> Visit<'a> for Finder {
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
        self.inside(function.span, |this| walk::walk_function(this, function, flags));
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        self.inside(arrow.span, |this| walk::walk_arrow_function_expression(this, arrow));
    }
}
