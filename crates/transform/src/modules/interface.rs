//! What an ES module imports and exports.

use std::collections::HashMap;

use oxc::ast::ast::{BindingIdentifier, Declaration, Program, Statement};
use oxc::semantic::Scoping;

use crate::editing::declared_name;
use crate::imports::Import;

/// The variable that holds a default export without a name.
pub(super) const DEFAULT: &str = "__cellkeepDefault";

/// What an ES module imports and exports.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Interface {
    /// The modules that it asks for, in order.
    pub requests: Vec<Request>,
    /// The exports that are its own variables.
    pub locals: Vec<LocalExport>,
    /// Whether it awaits at its top level.
    pub is_async: bool,
}

/// One statement's request for a module.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// The module, as it was written.
    pub specifier: String,
    /// The entries after `with`.
    pub attributes: Vec<(String, String)>,
    /// Each local name, and the export that it takes, or `None` for the whole module.
    pub imports: Vec<(String, Option<String>)>,
    /// The same for each name that is exported again.
    pub exports: Vec<(String, Option<String>)>,
    /// Whether it is `export * from`.
    pub exports_all: bool,
}

/// An export that is one of the module's own variables.
#[derive(Debug, PartialEq, Eq)]
pub struct LocalExport {
    /// The name that others import.
    pub name: String,
    /// The variable.
    pub variable: String,
    /// Whether it cannot change once the module has run.
    pub is_constant: bool,
}

impl Interface {
    pub(super) fn of(program: &Program<'_>, scoping: &Scoping) -> Self {
        let mut requests: Vec<_> = program.body.iter().filter_map(request).collect();
        let mut imported = HashMap::new();
        for (index, request) in requests.iter().enumerate() {
            imported.extend(request.imports.iter().map(|(local, export)| (local.clone(), (index, export.clone()))));
        }
        let has_eval = scoping.root_unresolved_references().keys().any(|name| name.as_str() == "eval");
        let mut locals = Vec::new();
        for (name, variable) in program.body.iter().flat_map(exported_variables) {
            if let Some((index, export)) = imported.get(&variable) {
                requests[*index].exports.push((name, export.clone()));
                continue;
            }
            let is_assigned = (scoping.get_root_binding(variable.as_str().into()))
                .is_some_and(|symbol| scoping.get_resolved_references(symbol).any(|used| used.is_write()));
            locals.push(LocalExport { name, variable, is_constant: !is_assigned && !has_eval });
        }
        Self { requests, locals, is_async: false }
    }
}

fn request(statement: &Statement<'_>) -> Option<Request> {
    let import = Import::of(statement)?;
    let mut request = Request {
        specifier: import.specifier.value.to_string(),
        attributes: import.attributes().collect(),
        ..Request::default()
    };
    match statement {
        Statement::ImportDeclaration(_) => request.imports = import.bindings,
        Statement::ExportAllDeclaration(export) if export.exported.is_none() => request.exports_all = true,
        _ => request.exports = import.bindings,
    }
    Some(request)
}

/// Each name that a statement exports, with its variable.
fn exported_variables(statement: &Statement<'_>) -> Vec<(String, String)> {
    let as_itself = |binding: &BindingIdentifier<'_>| (binding.name.to_string(), binding.name.to_string());
    match statement {
        Statement::ExportNamedDeclaration(export) => (export.specifiers.iter())
            .map(|named| (named.exported.name().to_string(), named.local.name().to_string()))
            .collect(),
        Statement::ExportDeclaration(export) => match &export.declaration {
            Declaration::VariableDeclaration(variables) => {
                variables.declarations.iter().flat_map(|one| one.id.get_binding_identifiers()).map(as_itself).collect()
            }
            other => other.id().map(as_itself).into_iter().collect(),
        },
        Statement::ExportDefaultDeclaration(export) => {
            vec![("default".to_owned(), declared_name(&export.declaration).unwrap_or(DEFAULT).to_owned())]
        }
        _ => Vec::new(),
    }
}
