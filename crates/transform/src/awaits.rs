//! Edits that let the runtime follow a task across `await`, in cells and in modules.

use oxc::ast::ast::{AwaitExpression, Expression, ForOfStatement, Statement, TryStatement, YieldExpression};
use oxc::ast_visit::{Visit, walk};
use oxc::span::GetSpan;

use crate::edits::Edits;
use crate::rewrite::RUNTIME;

pub(crate) trait FollowAwaits<'a>: Visit<'a> {
    fn edits(&mut self) -> &mut Edits;

    fn wrapped(&mut self, before: &str, expression: &Expression<'a>, after: &str) {
        self.edits().insert(expression.span().start, before);
        self.visit_expression(expression);
        self.edits().insert(expression.span().end, after);
    }

    fn follow_await(&mut self, awaited: &AwaitExpression<'a>) {
        self.edits().insert(awaited.span.start, &format!("{RUNTIME}.live("));
        self.wrapped(&format!("{RUNTIME}.hold("), &awaited.argument, "))");
    }

    /// In an async generator, `yield` awaits its value, and goes straight on if another `next` is waiting.
    fn follow_yield(&mut self, yielded: &YieldExpression<'a>) {
        match &yielded.argument {
            Some(value) if !yielded.delegate => {
                self.edits().insert(yielded.span.start, &format!("{RUNTIME}.live("));
                self.wrapped(&format!("{RUNTIME}.hold("), value, "))");
            }
            _ => walk::walk_yield_expression(self, yielded),
        }
    }

    /// Checks, at the start of each block that an awaited rejection can enter, that the task may go on.
    fn guard_handlers(&mut self, statement: &TryStatement<'a>) {
        let handler = statement.handler.as_ref().map(|handler| &handler.body);
        for block in handler.into_iter().chain(&statement.finalizer) {
            self.edits().insert(block.span.start + 1, &format!("{RUNTIME}.live();"));
        }
    }

    /// The check after a `for await` goes outside its labels, which `continue` needs on the loop itself.
    fn follow_statement(&mut self, statement: &Statement<'a>, in_labels: bool) {
        let span = statement.span();
        let (before, after) = match statement {
            Statement::VariableDeclaration(declaration) if declaration.kind.is_await() => {
                let name = format!("{RUNTIME}{}", span.start);
                (format!("using {name}={RUNTIME}.disposal();"), format!(";using {name}Inner={name}.inner;"))
            }
            _ if !in_labels && is_for_await(statement) => ("{".to_owned(), format!("{RUNTIME}.live()}}")),
            _ => return walk::walk_statement(self, statement),
        };
        self.edits().insert(span.start, &before);
        walk::walk_statement(self, statement);
        self.edits().insert(span.end, &after);
    }

    fn follow_for_of(&mut self, each: &ForOfStatement<'a>) {
        if !each.r#await {
            return walk::walk_for_of_statement(self, each);
        }
        self.visit_for_statement_left(&each.left);
        self.wrapped(&format!("{RUNTIME}.iterate("), &each.right, ")");
        self.edits().insert(each.body.span().start, &format!("{{{RUNTIME}.live();"));
        self.visit_statement(&each.body);
        self.edits().insert(each.body.span().end, "}");
    }
}

fn is_for_await(statement: &Statement<'_>) -> bool {
    match statement {
        Statement::LabeledStatement(labelled) => is_for_await(&labelled.body),
        other => matches!(other, Statement::ForOfStatement(each) if each.r#await),
    }
}
