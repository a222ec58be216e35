//! One walk over a function, for what it takes from the code around it and for secrets in its literals.

use std::collections::HashMap;

use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::{ScopeFlags, Scoping};
use oxc::span::GetSpan;

use super::{FindSecrets, Obstacle};
use crate::editing::RUNTIME;
use crate::rewrite::PAD;

/// Free names that mean the same in every cell.
const EVERYWHERE: [&str; 5] = [PAD, RUNTIME, "undefined", "NaN", "Infinity"];

/// Returns what to put in place of each secret. The code in `skipped` is going away, and does not count.
pub(super) fn survey(
    program: &Program<'_>,
    scoping: &Scoping,
    skipped: &[Span],
    find_secrets: FindSecrets<'_>,
) -> Result<Vec<(Span, String)>, Obstacle> {
    let mut survey = Survey {
        text: program.source_text,
        scoping,
        skipped,
        find_secrets,
        has_this: false,
        private_names: Vec::new(),
        named: None,
        capture: None,
        masks: Vec::new(),
    };
    survey.visit_program(program);
    survey.capture.map_or(Ok(survey.masks), |name| Err(Obstacle::Captures(name)))
}

/// For the text that masks leave of a key, the number of each key of one object that reads so.
type AlikeKeys = HashMap<Vec<String>, HashMap<String, usize>>;

struct Survey<'s> {
    text: &'s str,
    scoping: &'s Scoping,
    skipped: &'s [Span],
    find_secrets: FindSecrets<'s>,
    /// Whether `this` and `arguments` belong to a part of the function.
    has_this: bool,
    /// For each class or object literal that is open and is a part of the function, its private names.
    private_names: Vec<Vec<String>>,
    /// The value that comes next, and the name that it is stored under.
    named: Option<(Span, String)>,
    capture: Option<String>,
    masks: Vec<(Span, String)>,
}

impl<'a> Survey<'_> {
    fn counts(&self, code: Span) -> bool {
        !self.skipped.iter().any(|skipped| skipped.contains_inclusive(code))
    }

    fn note_capture(&mut self, code: Span, is_own: bool) {
        if !is_own && self.counts(code) {
            self.capture.get_or_insert_with(|| code.source_text(self.text).to_owned());
        }
    }

    fn with_this(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.has_this, true);
        visit(self);
        self.has_this = outer;
    }

    fn with_home(&mut self, private_names: Vec<String>, visit: impl FnOnce(&mut Self)) {
        self.private_names.push(private_names);
        visit(self);
        self.private_names.pop();
    }

    fn note_name(&mut self, name: Option<impl ToString>, value: Option<&Expression<'a>>) {
        self.named = value.map(GetSpan::span).zip(name.map(|name| name.to_string()));
    }

    /// `content` is the part of `literal` between its quotes.
    fn mask_secrets(&mut self, literal: Span, content: Span, mask: &str) {
        if !self.counts(literal) {
            return;
        }
        let name = self.named.as_ref().filter(|(value, _)| *value == literal).map(|(_, name)| name.as_str());
        for secret in (self.find_secrets)(name, content.source_text(self.text)) {
            let secret = Span::sized(content.start + secret.start as u32, secret.len() as u32);
            self.masks.push((secret, mask.to_owned()));
        }
    }

    /// Numbers a key that its masks make like an earlier one, so that it keeps its entry.
    fn keep_apart(&mut self, key: &StringLiteral<'a>, first_mask: usize, alike: &mut AlikeKeys) {
        let content = key.span.shrink(1);
        let (mut pieces, mut start) = (Vec::new(), content.start);
        for (secret, _) in self.masks[first_mask..].iter().take_while(|(span, _)| content.contains_inclusive(*span)) {
            pieces.push(Span::new(start, secret.start.max(start)).source_text(self.text).to_owned());
            start = secret.end;
        }
        if pieces.is_empty() {
            return;
        }
        pieces.push(Span::new(start, content.end).source_text(self.text).to_owned());
        let numbers = alike.entry(pieces).or_default();
        let next = numbers.len() + 1;
        let number = *numbers.entry(key.value.to_string()).or_insert(next);
        if number > 1 {
            self.masks.push((Span::empty(content.end), format!(" ({number})")));
        }
    }
}

impl<'a> Visit<'a> for Survey<'_> {
    fn visit_identifier_reference(&mut self, name: &IdentifierReference<'a>) {
        let is_declared = self.scoping.get_reference(name.reference_id()).symbol_id().is_some();
        let is_arguments = name.name == "arguments" && self.has_this;
        self.note_capture(name.span, is_declared || is_arguments || EVERYWHERE.contains(&name.name.as_str()));
    }

    fn visit_this_expression(&mut self, this: &ThisExpression) {
        self.note_capture(this.span, self.has_this);
    }

    fn visit_super(&mut self, keyword: &Super) {
        self.note_capture(keyword.span, self.has_this && !self.private_names.is_empty());
    }

    fn visit_private_identifier(&mut self, name: &PrivateIdentifier<'a>) {
        self.note_capture(name.span, self.private_names.iter().flatten().any(|own| own == name.name.as_str()));
    }

    fn visit_function(&mut self, function: &Function<'a>, flags: ScopeFlags) {
        self.with_this(|this| walk::walk_function(this, function, flags));
    }

    fn visit_static_block(&mut self, block: &StaticBlock<'a>) {
        self.with_this(|this| walk::walk_static_block(this, block));
    }

    fn visit_class_body(&mut self, body: &ClassBody<'a>) {
        let names = body.body.iter().filter_map(|element| Some(element.property_key()?.private_name()?.to_string()));
        self.with_home(names.collect(), |this| walk::walk_class_body(this, body));
    }

    fn visit_object_expression(&mut self, object: &ObjectExpression<'a>) {
        // The literal that was put around a lone method is not the one that its `super` meant.
        if object.span.start as usize == "(".len() {
            return walk::walk_object_expression(self, object);
        }
        let mut alike = AlikeKeys::new();
        for property in &object.properties {
            let first_mask = self.masks.len();
            match property.as_property().filter(|property| property.method || property.kind.is_accessor()) {
                Some(method) => self.with_home(Vec::new(), |this| this.visit_object_property(method)),
                None => self.visit_object_property_kind(property),
            }
            if let Some(ObjectProperty { key: PropertyKey::StringLiteral(key), .. }) = property.as_property() {
                self.keep_apart(key, first_mask, &mut alike);
            }
        }
    }

    fn visit_property_definition(&mut self, field: &PropertyDefinition<'a>) {
        self.visit_property_key(&field.key);
        self.note_name(field.key.name(), field.value.as_ref());
        self.with_this(|this| field.value.iter().for_each(|value| this.visit_expression(value)));
    }

    fn visit_object_property(&mut self, property: &ObjectProperty<'a>) {
        self.note_name(property.key.name(), Some(&property.value));
        walk::walk_object_property(self, property);
    }

    fn visit_variable_declarator(&mut self, declarator: &VariableDeclarator<'a>) {
        self.note_name(declarator.id.get_identifier_name(), declarator.init.as_ref());
        walk::walk_variable_declarator(self, declarator);
    }

    fn visit_formal_parameter(&mut self, parameter: &FormalParameter<'a>) {
        self.note_name(parameter.pattern.get_identifier_name(), parameter.initializer.as_deref());
        walk::walk_formal_parameter(self, parameter);
    }

    fn visit_assignment_expression(&mut self, assignment: &AssignmentExpression<'a>) {
        self.note_name(assignment.left.get_identifier_name(), Some(&assignment.right));
        walk::walk_assignment_expression(self, assignment);
    }

    fn visit_string_literal(&mut self, string: &StringLiteral<'a>) {
        self.mask_secrets(string.span, string.span.shrink(1), "***");
    }

    fn visit_template_literal(&mut self, template: &TemplateLiteral<'a>) {
        for text in &template.quasis {
            self.mask_secrets(
                if template.expressions.is_empty() { template.span } else { text.span },
                text.span,
                "***",
            );
        }
        self.visit_expressions(&template.expressions);
    }

    fn visit_reg_exp_literal(&mut self, literal: &RegExpLiteral<'a>) {
        let pattern = Span::sized(literal.span.start + 1, literal.regex.pattern.text.len() as u32);
        self.mask_secrets(pattern, pattern, r"\*\*\*");
    }
}
