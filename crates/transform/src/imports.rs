//! What `import` and `export … from` statements ask for.

use oxc::ast::ast::{ImportDeclarationSpecifier, ImportOrExportKind, Program, Statement, StringLiteral, WithClause};
use oxc::semantic::Scoping;

use crate::editing::RUNTIME;

/// One statement's request for a module.
#[derive(Debug)]
pub(crate) struct Import<'s, 'a> {
    pub(crate) specifier: &'s StringLiteral<'a>,
    attributes: Option<&'s WithClause<'a>>,
    /// Each new pad variable, and the export that it takes, or `None` for the whole module.
    pub(crate) bindings: Vec<(String, Option<String>)>,
}

impl<'s, 'a> Import<'s, 'a> {
    pub(crate) fn of(statement: &'s Statement<'a>) -> Option<Self> {
        let (specifier, attributes, bindings) = match statement {
            Statement::ImportDeclaration(import) => {
                let binding = |specifier: &ImportDeclarationSpecifier<'_>| {
                    let imported = match specifier {
                        ImportDeclarationSpecifier::ImportSpecifier(named) => Some(named.imported.name().to_string()),
                        ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Some("default".to_owned()),
                        ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => None,
                    };
                    (specifier.local().name.to_string(), imported)
                };
                (&import.source, &import.with_clause, import.specifiers.iter().flatten().map(binding).collect())
            }
            Statement::ExportFromDeclaration(export) => {
                let bindings = (export.specifiers.iter())
                    .map(|named| (named.exported.name().to_string(), Some(named.local.name().to_string())));
                (&export.source, &export.with_clause, bindings.collect())
            }
            Statement::ExportAllDeclaration(export) => {
                let bindings = export.exported.iter().map(|name| (name.name().to_string(), None));
                (&export.source, &export.with_clause, bindings.collect())
            }
            _ => return None,
        };
        Some(Self { specifier, attributes: attributes.as_deref(), bindings })
    }

    pub(crate) fn attributes(&self) -> impl Iterator<Item = (String, String)> {
        (self.attributes.iter().flat_map(|clause| &clause.with_entries))
            .map(|entry| (entry.key.as_arena_str().to_string(), entry.value.value.to_string()))
    }

    /// The statement that loads the module and binds its names.
    pub(crate) fn to_script(&self, maybe_types: &[String]) -> String {
        let attributes: String =
            self.attributes().map(|(key, value)| format!("{}:{},", quoted(&key), quoted(&value))).collect();
        let bindings: String = (self.bindings.iter())
            .map(|(local, imported)| {
                let may_be_type = if maybe_types.contains(local) { ",true" } else { "" };
                format!("[{},{}{may_be_type}],", quoted(local), imported.as_deref().map_or("null".into(), quoted))
            })
            .collect();
        format!("await {RUNTIME}.bind({},{{{attributes}}},[{bindings}]);", quoted(&self.specifier.value))
    }
}

/// Drops each statement whose names are all marked `type`, and returns the other names that are used
/// only as types. Those may be classes, which a later cell will want.
pub(crate) fn sort_out_types(program: &mut Program<'_>, scoping: &Scoping) -> Vec<String> {
    let mut maybe_types = Vec::new();
    for statement in &mut program.body {
        let Statement::ImportDeclaration(import) = statement else { continue };
        let Some(specifiers) = import.specifiers.as_ref().filter(|specifiers| !specifiers.is_empty()) else { continue };
        for local in specifiers.iter().map(ImportDeclarationSpecifier::local) {
            let mut uses = scoping.get_resolved_references(local.symbol_id()).peekable();
            if uses.peek().is_some() && uses.all(|used| !used.is_value() && !used.flags().is_value_as_type()) {
                maybe_types.push(local.name.to_string());
            }
        }
        let is_type = |specifier: &ImportDeclarationSpecifier<'_>| matches!(specifier, ImportDeclarationSpecifier::ImportSpecifier(named) if named.import_kind.is_type());
        if specifiers.iter().all(is_type) {
            import.import_kind = ImportOrExportKind::Type;
        }
    }
    maybe_types
}

/// A JavaScript string literal. Rust's escapes are all JavaScript's too.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.escape_default())
}
