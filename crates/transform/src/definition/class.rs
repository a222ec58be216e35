//! Takes out of a class whatever runs when it is defined.

use oxc::ast::ast::{Class, ClassElement, Expression, MethodDefinitionKind, PropertyKey};
use oxc::span::{GetSpan, Span};

use super::{Draft, FindSecrets, Obstacle};
use crate::INSERTION_START;
use crate::rewrite::PAD;

/// The symbols that mean the same in every realm, and so may stay as keys.
const WELL_KNOWN_SYMBOLS: &[&str] =
    &["asyncDispose", "asyncIterator", "dispose", "hasInstance", "iterator", "species", "toPrimitive", "toStringTag"];

/// A function that a class's source makes along with it, and where to find it in the new class.
#[derive(Debug, PartialEq, Eq)]
pub struct Member {
    /// How its script ends, by which it is told from a function that has since taken its place.
    pub ending: String,
    /// Whether it is on the class, and not on its prototype.
    pub is_static: bool,
    /// Its property.
    pub key: MemberKey,
    /// The field of that property's descriptor: `value`, `get` or `set`.
    pub slot: &'static str,
}

/// The key of a property.
#[derive(Debug, PartialEq, Eq)]
pub enum MemberKey {
    /// A string.
    Name(String),
    /// The symbol that `Symbol` has under this name.
    Symbol(String),
}

pub(super) fn disarm(
    class: &Class<'_>,
    text: &str,
    find_secrets: FindSecrets<'_>,
    draft: &mut Draft,
) -> Result<(), Obstacle> {
    if let Some(heritage) = &class.heritage {
        let own_name = class.id.as_ref().map(|id| id.name.as_str());
        let parent = name_of(&heritage.expression).filter(|&name| Some(name) != own_name).unwrap_or("Object");
        draft.replace(with_mark(heritage.expression.span(), text), parent);
        draft.variable = Some(parent.to_owned());
    }
    for element in &class.body.body {
        let (key, function, slot) = match element {
            ClassElement::MethodDefinition(method) => {
                let slot = match method.kind {
                    MethodDefinitionKind::Constructor => continue,
                    MethodDefinitionKind::Method => "value",
                    MethodDefinitionKind::Get => "get",
                    MethodDefinitionKind::Set => "set",
                };
                (&method.key, method.value.span, slot)
            }
            ClassElement::PropertyDefinition(field) if !field.r#static => {
                if field.computed && constant_key(&field.key).is_none() {
                    return Err(Obstacle::ComputedField);
                }
                continue;
            }
            ClassElement::PropertyDefinition(field) => match (&field.key, &field.value) {
                (PropertyKey::PrivateIdentifier(name), _) => {
                    return Err(Obstacle::PrivateStatic(name.name.to_string()));
                }
                // Making a function runs nothing, and only here can it see the class's `this` and name.
                (_, Some(value)) if value.is_function() => (&field.key, value.span(), "value"),
                _ => {
                    draft.replace(field.span, "");
                    continue;
                }
            },
            _ => {
                draft.replace(element.span(), "");
                continue;
            }
        };
        if !key.is_private_identifier() {
            let (key, ending) = (settle_key(key, text, find_secrets, draft), function.source_text(text).to_owned());
            draft.members.push(Member { ending, is_static: element.r#static(), key, slot });
        }
    }
    Ok(())
}

/// The key that a method will have. One that holds a secret, or would have to be computed again,
/// gives way to a made-up name.
pub(super) fn settle_key(
    key: &PropertyKey<'_>,
    text: &str,
    find_secrets: FindSecrets<'_>,
    draft: &mut Draft,
) -> MemberKey {
    let is_secret = |key: &MemberKey| matches!(key, MemberKey::Name(name) if !find_secrets(None, name).is_empty());
    constant_key(key).filter(|key| !is_secret(key)).unwrap_or_else(|| {
        let name = format!("computed {}", draft.members.len());
        draft.replace(with_mark(key.span(), text), format!("\"{name}\""));
        MemberKey::Name(name)
    })
}

fn constant_key(key: &PropertyKey<'_>) -> Option<MemberKey> {
    match key {
        PropertyKey::StaticMemberExpression(member) => {
            let name = member.property.name.as_str();
            let is_symbol = name_of(&member.object) == Some("Symbol") && WELL_KNOWN_SYMBOLS.contains(&name);
            is_symbol.then(|| MemberKey::Symbol(name.to_owned()))
        }
        other => other.static_name().map(|name| MemberKey::Name(name.into_owned())),
    }
}

/// The name that an expression was typed as, if it was only a name.
fn name_of<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    match expression {
        Expression::Identifier(name) => Some(name.name.as_str()),
        Expression::StaticMemberExpression(member) if member.object.is_specific_id(PAD) => {
            Some(member.property.name.as_str())
        }
        _ => None,
    }
}

/// Marks are white space, so the one that opens an expression lies outside its span.
fn with_mark(span: Span, text: &str) -> Span {
    let has_mark = text[..span.start as usize].ends_with(INSERTION_START);
    if has_mark { span.expand_left(INSERTION_START.len() as u32) } else { span }
}
