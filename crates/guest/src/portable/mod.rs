//! The natives that `js/portable` encodes values with.

mod body;
mod environment;
mod graph;
mod guide;
mod hiding;
mod walk;

use std::cell::RefCell;
use std::ops::Range;

use cellkeep_snapshot::{Redactor, can_be_secret, secret_values};
use cellkeep_transform::{Definition, Form, Member, MemberKey};

pub(crate) use self::environment::SecretWatch;
pub(crate) use self::graph::encode_graph;
use crate::host::Host;
use crate::natives::Arguments;
use crate::quickjs::{Content, JsResult, Property, Value};
use crate::{OpValue, record, scripts};

thread_local! {
    /// Set at the start of an export, which has a guest to itself. Without one, secrets are kept.
    static REDACTOR: RefCell<Option<Redactor>> = const { RefCell::new(None) };
}

pub(crate) fn own_properties(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let (realm, mut keys, mut values) = (host.realm, Vec::new(), Vec::new());
    let properties = realm.own_properties(&args[0], 0)?;
    let digits = realm.string(&digits(&properties))?;
    for Property { key, content, .. } in properties {
        keys.push(realm.key_value(&key)?);
        values.push(match content {
            Content::Data(value) => value,
            Content::Accessor { get, set } => realm.array(vec![get, set])?,
        });
    }
    realm.array(vec![realm.array(keys)?, digits, realm.array(values)?])
}

/// The attributes of a shape: see `format.d.ts`.
fn digits(properties: &[Property]) -> String {
    properties.iter().filter_map(|property| char::from_digit(property.attributes.into(), 16)).collect()
}

pub(crate) fn start_redacting(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let given = OpValue::List(vec![host.realm.copy_out(&args[0])?, host.realm.copy_out(&args[1])?]);
    let (values, environment): (Vec<String>, Vec<(String, String)>) =
        given.read().map_err(|error| host.realm.throw_error(error))?;
    let own = secret_values(environment.iter().map(|(name, value)| (name.as_bytes(), value.as_bytes())));
    REDACTOR.set(Some(Redactor::new(values.into_iter().chain(own))));
    Ok(Value::UNDEFINED)
}

pub(crate) fn is_secret_setting(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let (name, value) = (host.realm.text(&args[0])?, host.realm.text(&args[1])?);
    Ok(Value::boolean(!secret_values([(name.as_bytes(), value.as_bytes())]).is_empty()))
}

pub(crate) fn undo_changes(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    host.realm.in_fresh_context(|| {
        scripts::boot(host)?;
        scripts::call(host.realm, "guest/portable/changes.js", "undoChanges", args[0].clone())
    })
}

pub(crate) fn mask_bytes(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let masked = REDACTOR.with_borrow(|redactor| {
        let Some(redactor) = redactor else { return Ok(None) };
        let mut bytes = host.realm.with_data(&args[0], <[u8]>::to_vec)?;
        Ok(redactor.mask(&mut bytes).then_some(bytes))
    })?;
    host.realm.copy_in(masked.map_or(OpValue::Undefined, OpValue::Bytes))
}

pub(crate) fn define_function(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let member = |Member { ending, is_static, key, slot }| {
        let key = match key {
            MemberKey::Name(name) => OpValue::from(name),
            MemberKey::Symbol(name) => OpValue::from_iter(["Symbol", &name]),
        };
        record! { "ending": ending, "place": record! { "isStatic": is_static, "key": key, "slot": slot } }
    };
    host.realm.copy_in(match Definition::of(&host.realm.text(&args[0])?, &secrets_in_literal) {
        Ok(Definition { form, source, variable, members, is_redacted }) => record! {
            "kind": match form {
                Form::Function => "Function",
                Form::Declaration => "Declaration",
                Form::Method => "Method",
                Form::Class => "Class",
            },
            "source": source,
            "variable": variable,
            "members": OpValue::from_iter(members.into_iter().map(member)),
            "isRedacted": is_redacted,
        },
        Err(obstacle) => record! { "obstacle": obstacle.to_string() },
    })
}

fn hides(name: &str) -> bool {
    REDACTOR.with_borrow(Option::is_some) && cellkeep_snapshot::is_secret_name(name)
}

/// The private members of a JSON Web Key (RFC 7518), whose names say nothing elsewhere.
fn hides_in_jwk(name: &str) -> bool {
    REDACTOR.with_borrow(Option::is_some) && ["d", "p", "q", "dp", "dq", "qi", "oth", "k"].contains(&name)
}

fn secrets_in(text: &[u8]) -> Vec<Range<usize>> {
    REDACTOR.with_borrow(|redactor| redactor.as_ref().map(|redactor| redactor.find(text))).unwrap_or_default()
}

fn secrets_in_literal(name: Option<&str>, text: &str) -> Vec<Range<usize>> {
    if can_be_secret(text.as_bytes()) && name.is_some_and(hides) {
        return Vec::from_iter(Some(0..text.len()));
    }
    secrets_in(text.as_bytes())
}
