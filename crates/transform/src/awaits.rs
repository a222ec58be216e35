//! Edits that let the runtime follow a task across `await`, in cells and in modules.

use oxc::ast::ast::{
    AwaitExpression, BlockStatement, Expression, ForOfStatement, Statement, TryStatement, YieldExpression,
};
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
        self.edits().insert(yielded.span.start, &format!("{RUNTIME}.live("));
        let prepare = if yielded.delegate { "iterate" } else { "hold" };
        match &yielded.argument {
            Some(value) => self.wrapped(&format!("{RUNTIME}.{prepare}("), value, "))"),
            None => self.edits().insert(yielded.span.end, &format!("{RUNTIME}.hold())")),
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
        if in_labels || !is_for_await(statement) {
            return walk::walk_statement(self, statement);
        }
        self.edits().insert(statement.span().start, "{");
        walk::walk_statement(self, statement);
        self.edits().insert(statement.span().end, &format!("{RUNTIME}.live()}}"));
    }

    /// The `await` that ends a block with an `await using` cannot be held, so the task is noted at the
    /// block's start. That does not do for one that yields, which another task may resume.
    fn follow_block(&mut self, block: &BlockStatement<'a>) {
        let awaits = |statement: &Statement<'_>| matches!(statement, Statement::VariableDeclaration(declaration) if declaration.kind.is_await());
        if !block.body.iter().any(awaits) || has_yield(block) {
            return walk::walk_block_statement(self, block);
        }
        self.edits().insert(block.span.start + 1, &format!("const {RUNTIME}Resume={RUNTIME}.resumer();try{{"));
        walk::walk_block_statement(self, block);
        self.edits().insert(block.span.end - 1, &format!("}}finally{{{RUNTIME}Resume()}}"));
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

fn has_yield(block: &BlockStatement<'_>) -> bool {
    struct Finder(bool);
    impl<'a> Visit<'a> for Finder {
        fn visit_yield_expression(&mut self, _: &YieldExpression<'a>) {
            self.0 = true;
        }
    }
    let mut finder = Finder(false);
    finder.visit_block_statement(block);
    finder.0
}
