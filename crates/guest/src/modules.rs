//! From an imported file's source to a function, and from places in that function back to the source.

use cellkeep_transform::{Interface, ModuleOptions, ModuleScript, Request, transform_module};

use crate::compile::{Unit, ask_map, place, too_deep, unparsed};
use crate::host::Host;
use crate::natives::Arguments;
use crate::quickjs::{JsResult, Value};
use crate::{OpValue, record};

/// Both natives take their options as a list of flags.
fn options(host: &Host, flags: &Value) -> JsResult<ModuleOptions> {
    let (is_typescript, is_es_module) =
        host.realm.copy_out(flags)?.read().map_err(|error| host.realm.throw_error(error))?;
    Ok(ModuleOptions { is_typescript, is_es_module })
}

pub(crate) fn compile(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let (file, source, options) = (host.realm.text(&args[0])?, host.realm.text(&args[1])?, options(host, &args[2])?);
    if too_deep(&source, Unit::Module(options)) {
        return host.realm.copy_in(record! { "problem": "the file is nested too deeply to parse" });
    }
    match transform_module(&source, options) {
        Ok(ModuleScript { code, interface, types, .. }) => {
            let (interface, types) = (interface.map(describe), OpValue::from_iter(types));
            let compiled = host.realm.copy_in(record! { "interface": interface, "types": types })?;
            host.realm.define(&compiled, "body", host.realm.evaluate(&file, code)?)?;
            Ok(compiled)
        }
        Err(error) => host.realm.copy_in(unparsed(error)),
    }
}

pub(crate) fn locate(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    let unit = Unit::Module(options(host, &args[4])?);
    ask_map(host, args, unit, place)
}

fn describe(Interface { requests, locals, is_async }: Interface) -> OpValue {
    let request = |Request { specifier, attributes, imports, exports, exports_all }| {
        let attributes = attributes.into_iter().map(|(key, value)| (key.into(), value.into()));
        let [imports, exports] = [imports, exports]
            .map(|names| OpValue::from_iter(names.into_iter().map(|(to, from)| OpValue::from_iter([Some(to), from]))));
        record! {
            "specifier": specifier,
            "attributes": OpValue::Record(attributes.collect()),
            "imports": imports,
            "exports": exports,
            "exportsAll": exports_all,
        }
    };
    let locals = locals.into_iter().map(|local| record! { "name": local.name, "isConstant": local.is_constant });
    record! {
        "requests": OpValue::from_iter(requests.into_iter().map(request)),
        "locals": OpValue::from_iter(locals),
        "isAsync": is_async,
    }
}
