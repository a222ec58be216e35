//! The natives that `js/portable` encodes values with.

use std::cell::RefCell;
use std::ops::Range;

use cellkeep_snapshot::{Redactor, secret_values};
use cellkeep_transform::{Definition, Form, Member, MemberKey};

use crate::host::Host;
use crate::natives::Arguments;
use crate::quickjs::{Content, JsResult, Property, Value};
use crate::{OpValue, record};

/// In the attributes of `ownProperties`, this stands in the place of "writable" for an accessor.
const ACCESSOR: u8 = 8;

thread_local! {
    /// Set at the start of an export, which has a guest to itself. Without one, secrets are kept.
    static REDACTOR: RefCell<Option<Redactor>> = const { RefCell::new(None) };
}

pub(crate) fn own_properties(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let realm = host.realm;
    let (mut keys, mut digits, mut values) = (Vec::new(), String::new(), Vec::new());
    for Property { key, attributes, content } in realm.own_properties(&args[0], args.number(1) as usize)? {
        let (attributes, value) = match content {
            Content::Data(value) => (attributes, value),
            Content::Accessor { get, set } => (attributes | ACCESSOR, realm.array(vec![get, set])?),
        };
        keys.push(key);
        digits.extend(char::from_digit(attributes.into(), 16));
        values.push(value);
    }
    let has_private_members = Value::boolean(realm.has_private_members(&args[0])?);
    realm.array(vec![realm.array(keys)?, realm.string(&digits)?, realm.array(values)?, has_private_members])
}

pub(crate) fn has_plain_elements(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    host.realm.has_plain_elements(&args[0], args.number(1) as usize).map(Value::boolean)
}

pub(crate) fn start_redacting(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let given = OpValue::List(vec![host.realm.copy_out(&args[0])?, host.realm.copy_out(&args[1])?]);
    let (values, environment): (Vec<String>, Vec<(String, String)>) =
        given.read().map_err(|error| host.realm.throw_error(error))?;
    let own = secret_values(environment.iter().map(|(name, value)| (name.as_bytes(), value.as_bytes())));
    REDACTOR.set(Some(Redactor::new(values.into_iter().chain(own))));
    Ok(Value::UNDEFINED)
}

pub(crate) fn is_secret_name(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    host.realm.with_text(&args[0], |name| Value::boolean(hides(&name)))
}

pub(crate) fn find_secrets(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let bounds = host.realm.with_text(&args[0], |text| {
        let (mut byte, mut unit) = (0, 0);
        let in_utf16 = |next: usize| {
            unit += text[std::mem::replace(&mut byte, next)..next].encode_utf16().count();
            unit
        };
        secrets_in(None, &text)
            .into_iter()
            .flat_map(|secret| [secret.start, secret.end])
            .map(in_utf16)
            .collect::<Vec<_>>()
    })?;
    if bounds.is_empty() { Ok(Value::UNDEFINED) } else { host.realm.copy_in(OpValue::from_iter(bounds)) }
}

pub(crate) fn mask_bytes(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let OpValue::Bytes(mut bytes) = host.realm.copy_out(&args[0])? else { return Ok(Value::UNDEFINED) };
    // In bytes that are not text, a secret's shape could only be an accident.
    let secrets = str::from_utf8(&bytes).map(|text| secrets_in(None, text)).unwrap_or_default();
    if secrets.is_empty() {
        return Ok(Value::UNDEFINED);
    }
    for secret in secrets {
        bytes[secret].fill(b'*');
    }
    host.realm.copy_in(OpValue::Bytes(bytes))
}

pub(crate) fn define_function(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let member = |Member { ending, is_static, key, slot }| {
        let key = match key {
            MemberKey::Name(name) => OpValue::from(name),
            MemberKey::Symbol(name) => OpValue::from_iter(["Symbol", &name]),
        };
        record! { "ending": ending, "place": record! { "isStatic": is_static, "key": key, "slot": slot } }
    };
    host.realm.copy_in(match Definition::of(&host.realm.text(&args[0])?, &secrets_in) {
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

fn secrets_in(name: Option<&str>, text: &str) -> Vec<Range<usize>> {
    if !text.is_empty() && name.is_some_and(hides) {
        return Vec::from_iter(Some(0..text.len()));
    }
    REDACTOR.with_borrow(|redactor| redactor.as_ref().map(|redactor| redactor.find(text))).unwrap_or_default()
}
