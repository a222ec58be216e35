//! A declaration of pad variables becomes assignments to them.

use oxc::ast::ast::{BindingPattern, VariableDeclaration};
use oxc::ast_visit::{Visit, walk};
use oxc::span::{GetSpan, Span};

use super::{PAD, Rewriter};

impl<'a> Rewriter<'_> {
    /// Turns a declaration of pad variables into assignments, or into a target in a `for … in` or `for … of`.
    pub(super) fn declaration(&mut self, declaration: &VariableDeclaration<'a>, is_loop_target: bool) {
        let bindings: Vec<_> =
            declaration.declarations.iter().flat_map(|one| one.id.get_binding_identifiers()).collect();
        if !bindings.iter().any(|binding| self.declares_pad_name(binding)) {
            return walk::walk_variable_declaration(self, declaration);
        }
        let names = || bindings.iter().map(|binding| binding.name.to_string());
        self.declared.extend(names());
        if declaration.kind.is_var() {
            self.hoisted.extend(names());
        }
        let [first, last] = [0, declaration.declarations.len() - 1].map(|index| declaration.declarations[index].span);
        // `using` must stay a declaration, for the engine to dispose of it.
        let is_using = declaration.kind.is_using();
        if !is_using {
            self.edits
                .replace(Span::new(declaration.span.start, first.start), if is_loop_target { "" } else { "void(" });
        }
        for declarator in &declaration.declarations {
            let name = declarator.id.get_binding_identifier().map(|binding| binding.name.as_str());
            match (&declarator.init, name) {
                (Some(value), Some(name)) if is_using => {
                    self.edits.insert(value.span().start, &format!("{PAD}.{name}="))
                }
                _ => self.pattern(&declarator.id),
            }
            match &declarator.init {
                Some(value) => self.value_for(name, value),
                None if declaration.kind.is_var() => {}
                None => self.edits.insert(declarator.span.end, "=void 0"),
            }
        }
        if !is_using && !is_loop_target {
            self.edits.insert(last.end, ")");
        }
    }

    /// Turns a pattern that declares pad variables into one that assigns to them.
    fn pattern(&mut self, pattern: &BindingPattern<'a>) {
        let rest = match pattern {
            BindingPattern::BindingIdentifier(binding) => {
                return self.edits.insert(binding.span.start, &format!("{PAD}."));
            }
            BindingPattern::AssignmentPattern(default) => {
                self.pattern(&default.left);
                let name = default.left.get_binding_identifier().map(|binding| binding.name.as_str());
                return self.value_for(name, &default.right);
            }
            BindingPattern::ArrayPattern(array) => {
                array.elements.iter().flatten().for_each(|element| self.pattern(element));
                &array.rest
            }
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    match property.key.static_name().filter(|_| property.shorthand) {
                        Some(name) => self.edits.insert(property.span.start, &format!("{name}:")),
                        None => self.visit_property_key(&property.key),
                    }
                    self.pattern(&property.value);
                }
                &object.rest
            }
        };
        rest.iter().for_each(|rest| self.pattern(&rest.argument));
    }
}
