#![doc = include_str!("../README.md")]

mod calls;
mod definition;
mod editing;
mod edits;
mod imports;
mod modules;
mod namespaces;
mod positions;
mod results;
mod rewrite;
mod strip;
mod typed;

use oxc::allocator::Allocator;

pub use crate::definition::{Definition, FindSecrets, Form, Member, MemberKey, Obstacle};
pub use crate::edits::{INSERTION_END, INSERTION_START};
pub use crate::modules::{Interface, LocalExport, ModuleOptions, ModuleScript, Request, transform_module};
pub use crate::positions::{Location, SourceMap};

/// Turns cells into scripts. The same source must always give the same script.
pub trait CellTransform {
    /// The script for a cell, as it was typed.
    fn transform(&self, source: &str) -> Result<CellScript, SyntaxError>;
}

/// A cell, ready for a JavaScript engine.
#[derive(Debug)]
pub struct CellScript {
    /// An expression: `async function (pad, runtime)`. The runtime has these members:
    ///
    /// | Member | Called |
    /// |---|---|
    /// | `result(value)` | On the cell's value. The script gives what this returns, so that should have no `then` |
    /// | `at(number, value)` | Before and after each top-level `await`, with a number for [`SourceMap::locate_await`] and then with 0, as in a top-level `catch`; returns `value` |
    /// | `thrown(value)` | On what a `throw` throws, unless that is made by `new` on the spot; returns it |
    /// | `bind(specifier, attributes, [[local, imported, mayBeType?]])` | For an `import` statement; `imported` is `null` for `*`, and a name that may be a type need not exist |
    /// | `import(…)`, `import.meta` | In place of the keyword |
    /// | `helpers.decorate`, `helpers.decorateParam` | For TypeScript's `experimentalDecorators` |
    ///
    /// Inside functions and classes the rewrite only adds text, between [`INSERTION_START`] and
    /// [`INSERTION_END`], so that their source can be shown without it.
    pub code: String,
    /// The pad variables that it sets.
    pub names: Names,
    /// From places in `code` to places in the source.
    pub map: SourceMap,
}

impl CellScript {
    /// The code without the marks around what was added.
    pub fn plain_code(&self) -> String {
        self.code.replace(INSERTION_START, "").replace(INSERTION_END, "")
    }
}

/// The pad variables that a cell sets, each list sorted.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Names {
    /// Those that it declares or imports. Each becomes a variable when its statement runs.
    pub declared: Vec<String>,
    /// Those of `declared` that are `var`s, and so read as `undefined` from the start.
    pub hoisted: Vec<String>,
    /// Undeclared names that it assigns to outside any function.
    pub assigned: Vec<String>,
}

/// Why a cell cannot run at all.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    /// What is wrong.
    pub message: String,
    /// Where, in the source as typed.
    pub location: Location,
}

/// [`CellTransform`] on oxc, in two passes: one removes the types, and one sends names to the pad.
#[derive(Debug, Clone, Copy, Default)]
pub struct OxcTransform;

impl CellTransform for OxcTransform {
    fn transform(&self, source: &str) -> Result<CellScript, SyntaxError> {
        let allocator = Allocator::default();
        let stripped = strip::strip_cell(&allocator, source)?;
        let (edits, names) = rewrite::rewrite(&allocator, &stripped)?;
        let (code, shifts) = edits.apply(&stripped.code);
        let map = SourceMap::new(&code, shifts, stripped.code, stripped.origins);
        Ok(CellScript { code, names, map })
    }
}
