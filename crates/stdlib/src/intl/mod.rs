//! Ops for `Intl`, on ICU4X. Its data is part of the executable, and is read only when it is used.
//!
//! JavaScript reads and checks the options, and keeps them as a *spec*: a JSON string that it passes
//! with every call. The formatter for a spec is only cached here, so a woken guest just builds it again.

mod cache;
mod date;
mod digits;
mod locale;
mod number;
mod parts;
mod phrases;
mod text;
mod units;
mod zone;

use cellkeep_guest::{OpError, OpResult, OpTable};
use icu::locale::Locale;
use icu_provider::prelude::*;
use serde::Deserialize;

pub(crate) fn register(table: &mut OpTable) {
    for register in
        [date::register, locale::register, number::register, phrases::register, text::register, zone::register]
    {
        register(table);
    }
}

/// How much room a word may take.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Width {
    Long,
    Short,
    Narrow,
}

fn range_error(message: impl std::fmt::Display) -> OpError {
    OpError::of_kind("RangeError", message)
}

fn parse_locale(tag: &str) -> OpResult<Locale> {
    tag.parse().map_err(|_| range_error(format_args!("Incorrect locale information provided: {tag}")))
}

/// Data that ICU4X's experimental formatters hold, but do not offer with all of ECMA-402's options.
fn load<M: DataMarker>(locale: &Locale, attributes: &str) -> Option<DataResponse<M>>
where
    icu::experimental::provider::Baked: DataProvider<M>,
{
    load_from(&icu::experimental::provider::Baked, locale, attributes)
}

fn load_from<M: DataMarker>(
    provider: &impl DataProvider<M>,
    locale: &Locale,
    attributes: &str,
) -> Option<DataResponse<M>> {
    let locale = M::make_locale(locale.into());
    let attributes = DataMarkerAttributes::try_from_str(attributes).ok()?;
    let id = DataIdentifierBorrowed::for_marker_attributes_and_locale(attributes, &locale);
    provider.load(DataRequest { id, ..DataRequest::default() }).ok()
}
