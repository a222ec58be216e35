#![doc = include_str!("../README.md")]

mod basics;
mod codecs;
mod environment;
mod host;
mod intl;
mod modules;
mod system;
mod web;

use cellkeep_guest::{OpTable, Ops};
use include_dir::{Dir, include_dir};

static SCRIPTS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/js");

/// The standard library.
#[derive(Debug, Clone, Copy, Default)]
pub struct Stdlib;

impl Ops for Stdlib {
    fn register(&self, table: &mut OpTable) {
        for register in [
            basics::register,
            codecs::register,
            host::register,
            intl::register,
            modules::register,
            system::register,
            web::register,
        ] {
            register(table);
        }
    }

    fn script(&self, path: &str) -> Option<&'static str> {
        SCRIPTS.get_file(path)?.contents_utf8()
    }
}
