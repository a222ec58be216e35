//! Keeps a namespace's exported `let` and `var` live.
//!
//! oxc lowers `export let n = 0` to `let n = _Space.n = 0` and leaves other uses of `n` alone, so
//! the two would drift apart. TypeScript sends every use to `_Space.n`, and so does this.

use std::collections::HashMap;

use oxc::allocator::Allocator;
use oxc::ast::ast::{Declaration, Function, IdentifierReference, Program, Statement, TSModuleBlock};
use oxc::ast_visit::{Visit, VisitMut, walk, walk_mut};
use oxc::semantic::{ReferenceId, ScopeFlags, ScopeId, Scoping};

/// The uses of mutable exports, each with the scope of its namespace.
pub(crate) struct MutableExports(HashMap<ReferenceId, ScopeId>);

impl MutableExports {
    /// Call this before namespaces are lowered.
    pub(crate) fn find(program: &Program<'_>, scoping: &Scoping) -> Self {
        let mut finder = Finder { scoping, uses: HashMap::new() };
        finder.visit_program(program);
        Self(finder.uses)
    }

    /// Call this after they are lowered, when each is a function whose parameter is its object.
    pub(crate) fn redirect<'a>(self, allocator: &'a Allocator, program: &mut Program<'a>) {
        if !self.0.is_empty() {
            Redirector { allocator, uses: self.0, objects: HashMap::new() }.visit_program(program);
        }
    }
}

struct Finder<'s> {
    scoping: &'s Scoping,
    uses: HashMap<ReferenceId, ScopeId>,
}

impl<'a> Visit<'a> for Finder<'_> {
    fn visit_ts_module_block(&mut self, block: &TSModuleBlock<'a>) {
        for statement in &block.body {
            if let Statement::ExportDeclaration(export) = statement
                && let Declaration::VariableDeclaration(variables) = &export.declaration
                && !variables.kind.is_const()
            {
                for binding in variables.declarations.iter().flat_map(|one| one.id.get_binding_identifiers()) {
                    let scope = self.scoping.symbol_scope_id(binding.symbol_id());
                    let uses = self.scoping.get_resolved_reference_ids(binding.symbol_id());
                    self.uses.extend(uses.iter().map(|&reference| (reference, scope)));
                }
            }
        }
        walk::walk_ts_module_block(self, block);
    }
}

struct Redirector<'a> {
    allocator: &'a Allocator,
    uses: HashMap<ReferenceId, ScopeId>,
    objects: HashMap<ScopeId, String>,
}

impl<'a> VisitMut<'a> for Redirector<'a> {
    fn visit_function(&mut self, function: &mut Function<'a>, flags: ScopeFlags) {
        let parameter = function.params.items.first().and_then(|first| first.pattern.get_binding_identifier());
        self.objects.extend(function.scope_id.get().zip(parameter.map(|object| object.name.to_string())));
        walk_mut::walk_function(self, function, flags);
    }

    fn visit_identifier_reference(&mut self, name: &mut IdentifierReference<'a>) {
        if let Some(object) = name.reference_id.get().and_then(|id| self.objects.get(self.uses.get(&id)?)) {
            // The tree is only printed from here on, and a name is printed as it is.
            name.name = self.allocator.alloc_str(&format!("{object}.{}", name.name)).into();
        }
    }
}
