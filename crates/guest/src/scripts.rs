//! The guest's own JavaScript and its library's, compiled on first use.

use include_dir::{Dir, include_dir};

use crate::host::Host;
use crate::natives::{self, Arguments};
use crate::quickjs::{JsResult, Realm, Value};

static GUEST_SCRIPTS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/js");

/// Our scripts see these globals as they were at boot, whatever a cell puts in their place.
const BUILT_INS: &str = "{globalThis,Object,Function,Array,String,Number,Boolean,Symbol,BigInt,Math,JSON,Reflect,Proxy,\
    Promise,RegExp,Date,Map,Set,WeakMap,WeakSet,WeakRef,Iterator,ArrayBuffer,DataView,Uint8Array,\
    Error,TypeError,RangeError,SyntaxError,ReferenceError}";

/// Runs the scripts that set up an empty realm.
pub(crate) fn boot(host: &Host) -> JsResult<()> {
    let (loader, built_ins) = (host.realm.object()?, host.realm.evaluate("cellkeep:", format!("({BUILT_INS})"))?);
    let script = host.realm.call(&compile(host, "guest/loader.js")?, std::slice::from_ref(&built_ins))?;
    host.realm.call(&script, std::slice::from_ref(&loader))?;
    let native = natives::object(host)?;
    host.realm.define(&native, "builtIns", built_ins)?;
    let require = host.realm.call(&host.realm.get(&loader, "start")?, &[native])?;
    let entry_points = host.realm.call(&require, &[host.realm.string("guest/main.js")?])?;
    host.realm.define(&entry_points, "require", require)?;
    host.realm.set_entry_points(entry_points);
    host.realm.call_entry_point("finishBoot", &[Value::boolean(host.library.script("main.js").is_some())]).map(drop)
}

/// Calls an export of a script that most pads never load.
pub(crate) fn call(realm: Realm, path: &str, name: &str, argument: Value) -> JsResult<Value> {
    realm.call(&realm.get(&realm.call_entry_point("require", &[realm.string(path)?])?, name)?, &[argument])
}

pub(crate) fn load(host: &Host, args: Arguments<'_>) -> JsResult<Value> {
    compile(host, &host.realm.text(&args[0])?)
}

/// A script as `builtIns => function (exports, require, module)`, or `undefined` if there is none.
fn compile(host: &Host, path: &str) -> JsResult<Value> {
    let source = match path.split_once('/') {
        Some(("guest", name)) => GUEST_SCRIPTS.get_file(name).and_then(|file| file.contents_utf8()),
        Some(("library", name)) => host.library.script(name),
        _ => None,
    };
    let Some(source) = source else { return Ok(Value::UNDEFINED) };
    let wrapped = format!("(({BUILT_INS})=>function (exports, require, module) {{\"use strict\";{source}\n}})");
    host.realm.evaluate(&format!("cellkeep:{path}"), wrapped)
}
