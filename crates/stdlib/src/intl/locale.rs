//! Language tags, and the caller's own.

use cellkeep_guest::{Access, OpTable};
use icu::experimental::relativetime::provider::DatetimeRelativeDayLongV1;
use icu::locale::{Locale, LocaleCanonicalizer, LocaleExpander};

use super::{load, parse_locale};

/// Whether there is data for the locale's language. Every language has its own word for "tomorrow".
fn is_supported(locale: &Locale) -> bool {
    let is_own = |found: icu_provider::DataLocale| !found.language.is_unknown();
    !locale.id.language.is_unknown()
        && load::<DatetimeRelativeDayLongV1>(locale, "").is_some_and(|data| data.metadata.locale.is_none_or(is_own))
}

fn canonical(mut locale: Locale) -> Locale {
    LocaleCanonicalizer::new_extended().canonicalize(&mut locale);
    locale
}

/// From a name such as `de_AT.UTF-8@euro`.
fn from_posix(name: &[u8]) -> Option<Locale> {
    let tag = str::from_utf8(name).ok()?.split(['.', '@']).next()?.replace('_', "-");
    tag.parse().ok().map(canonical).filter(is_supported)
}

pub(super) fn register(table: &mut OpTable) {
    table.call("intl.defaultLocale", Access::Pure, |context, ()| {
        let caller = context.caller();
        let mut names = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().filter_map(|name| caller.variable(name));
        let locale = names.find(|name| !name.is_empty()).and_then(from_posix);
        Ok(locale.map_or_else(|| "en-US".to_owned(), |locale| locale.to_string()))
    });
    table.call("intl.canonicalLocale", Access::Pure, |_, (tag,): (String,)| {
        Ok(canonical(parse_locale(&tag)?).to_string())
    });
    table.call("intl.supportsLocale", Access::Pure, |_, (tag,): (String,)| Ok(is_supported(&parse_locale(&tag)?)));
    table.call("intl.likelyLocale", Access::Pure, |_, (tag, maximizes): (String, bool)| {
        let (mut locale, expander) = (parse_locale(&tag)?, LocaleExpander::new_extended());
        let _ = if maximizes { expander.maximize(&mut locale.id) } else { expander.minimize(&mut locale.id) };
        Ok(locale.to_string())
    });
}
