//! Whether one function of a cell can be made again from its text alone, and from what text.
//!
//! The scope analysis of the defining cell has left its verdict in the function's script: each name
//! that belongs to the pad or the globals stands behind `__pad.`. Any other name that the function
//! does not declare is a capture, even if the pad has a variable of that name.

mod class;
mod survey;

use std::ops::Range;

use oxc::allocator::Allocator;
use oxc::ast::ast::{Expression, Statement};
use oxc::semantic::SemanticBuilder;
use oxc::span::{SourceType, Span};

pub use self::class::{Member, MemberKey};
use crate::editing::{HELPERS, OXC_HELPERS};
use crate::edits::Edits;
use crate::strip::parse;
use crate::{INSERTION_END, INSERTION_START};

/// How a function is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// As a function or arrow expression.
    Function,
    /// As a declaration, inside which its name means the pad's variable.
    Declaration,
    /// As a method or accessor, which needs an object literal around it.
    Method,
    /// As a class.
    Class,
}

/// A function that needs only pad variables and built-ins.
#[derive(Debug, PartialEq, Eq)]
pub struct Definition {
    /// How it is written.
    pub form: Form,
    /// JavaScript that makes it again in any cell, and runs nothing else: a class has lost its static
    /// initialisers and computed keys.
    pub source: String,
    /// The variable that evaluating `source` uses: a declaration sets its own name, and a class reads
    /// the one after `extends`. Any constructor will do for that, if the real parent is set afterwards.
    pub variable: Option<String>,
    /// The functions that a class's `source` makes along with it.
    pub members: Vec<Member>,
    /// Whether a secret in `source` was replaced.
    pub is_redacted: bool,
}

/// Why a function cannot be made again. Each completes "a function that".
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    /// It uses a name or keyword of the code around it.
    #[error("captures `{0}` from where it was defined")]
    Captures(String),
    /// A class has state that no other code can read.
    #[error("has the private static field #{0}")]
    PrivateStatic(String),
    /// The name of a class's field is gone, since it was computed.
    #[error("has a field with a computed name")]
    ComputedField,
    /// It does not parse alone, as an arrow with `new.target` does not.
    #[error("cannot stand without the code around it")]
    Fragment,
}

/// Finds the secret bytes in the text of a literal, given the name that it is stored under, if any.
pub type FindSecrets<'a> = &'a dyn Fn(Option<&str>, &str) -> Vec<Range<usize>>;

impl Definition {
    /// Judges a function by its `script`: what the engine has as its source, with the transform's insertions.
    pub fn of(script: &str, find_secrets: FindSecrets<'_>) -> Result<Self, Obstacle> {
        let allocator = Allocator::default();
        let parsed = |&(opening, closing): &(&'static str, &str)| {
            let text = allocator.alloc_concat_strs_array([opening, script, closing]);
            let parsed = parse(&allocator, text, SourceType::mjs());
            (!parsed.diagnostics.has_errors()).then_some((opening.len(), parsed.program))
        };
        let (margin, program) = [("(", ")"), ("({", "})")].iter().find_map(parsed).ok_or(Obstacle::Fragment)?;
        let [Statement::ExpressionStatement(statement)] = &program.body[..] else { return Err(Obstacle::Fragment) };
        let (text, mut draft) = (program.source_text, Draft::default());
        let scoping = SemanticBuilder::new().build(&program).semantic.into_scoping();
        let form = match statement.expression.without_parentheses() {
            Expression::FunctionExpression(function)
                if let Some(id) = function.id.as_ref().filter(|id| scoping.symbol_is_unused(id.symbol_id())) =>
            {
                draft.variable = Some(id.name.to_string());
                Form::Declaration
            }
            Expression::FunctionExpression(_) | Expression::ArrowFunctionExpression(_) => Form::Function,
            Expression::ClassExpression(class) => {
                class::disarm(class, text, find_secrets, &mut draft).map(|()| Form::Class)?
            }
            Expression::ObjectExpression(object) => {
                for method in object.properties.iter().filter_map(|property| property.as_property()) {
                    class::settle_key(&method.key, text, find_secrets, &mut draft);
                }
                Form::Method
            }
            _ => return Err(Obstacle::Fragment),
        };
        let skipped: Vec<_> = draft.replacements.iter().map(|(span, _)| *span).collect();
        let masks = survey::survey(&program, &scoping, &skipped, find_secrets)?;

        let mut edits = Edits::default();
        draft.replacements.iter().chain(&masks).for_each(|(span, text)| edits.replace(*span, text));
        let (edited, _) = edits.apply(text);
        let source = as_typed(&edited[margin..edited.len() - margin]);
        Ok(Self { form, source, variable: draft.variable, members: draft.members, is_redacted: !masks.is_empty() })
    }
}

/// What is found out before the names are looked at.
#[derive(Default)]
struct Draft {
    /// Code that ran when the function was defined, and what stands in its place.
    replacements: Vec<(Span, String)>,
    variable: Option<String>,
    members: Vec<Member>,
}

impl Draft {
    fn replace(&mut self, code: Span, text: impl Into<String>) {
        self.replacements.push((code, text.into()));
    }
}

/// Undoes the rewrite. An arrow may end inside an insertion, and a replaced expression may leave a closing mark.
fn as_typed(script: &str) -> String {
    let mut pieces = script.split(INSERTION_START);
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.map(|piece| piece.split_once(INSERTION_END).map_or("", |(_, after)| after));
    let text: String = [first].into_iter().chain(rest).collect();
    text.replace(INSERTION_END, "").replace(HELPERS, OXC_HELPERS)
}
