//! Which expression is a cell's result.

use oxc::allocator::{Allocator, TakeIn};
use oxc::ast::ast::{Program, Statement};
use oxc::ast::builder::AstBuilder;

/// Whether the cell ends in an expression. If it ends in a block, `if` or `try` instead,
/// each expression that this can end in becomes a `return`.
pub(crate) fn find<'a>(allocator: &'a Allocator, program: &mut Program<'a>) -> bool {
    match last_to_run(&mut program.body) {
        Some(Statement::ExpressionStatement(_)) => true,
        Some(last) => {
            return_from(&AstBuilder::new(allocator), last);
            false
        }
        None => !program.directives.is_empty(),
    }
}

fn last_to_run<'s, 'a>(statements: &'s mut [Statement<'a>]) -> Option<&'s mut Statement<'a>> {
    use Statement::{EmptyStatement, TSInterfaceDeclaration, TSTypeAliasDeclaration};
    let is_skipped = |statement: &Statement<'_>| {
        matches!(statement, EmptyStatement(_) | TSInterfaceDeclaration(_) | TSTypeAliasDeclaration(_))
    };
    statements.iter_mut().rfind(|statement| !is_skipped(statement))
}

fn return_from<'a>(builder: &AstBuilder<'a>, statement: &mut Statement<'a>) {
    let endings = match statement {
        Statement::ExpressionStatement(last) => {
            *statement = Statement::new_return_statement(last.span, Some(last.expression.take_in(builder)), builder);
            return;
        }
        Statement::BlockStatement(block) => [last_to_run(&mut block.body), None],
        Statement::IfStatement(choice) => {
            let choice = &mut **choice;
            [Some(&mut choice.consequent), choice.alternate.as_mut()]
        }
        // As in the language, `finally` gives no value.
        Statement::TryStatement(attempt) => {
            let attempt = &mut **attempt;
            let handler = attempt.handler.as_mut().and_then(|handler| last_to_run(&mut handler.body.body));
            [last_to_run(&mut attempt.block.body), handler]
        }
        _ => return,
    };
    endings.into_iter().flatten().for_each(|ending| return_from(builder, ending));
}
