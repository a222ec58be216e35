//! Words that depend on the locale: plural categories, relative times, lists and names.

use cellkeep_guest::{Access, OpResult, OpTable, OpValue};
use icu::experimental::dimension::provider::currency::displayname::CurrencyDisplaynameV1;
use icu::experimental::displaynames::multi::{
    LanguageDisplayNames, LocaleDisplayNamesFormatter, RegionDisplayNames, ScriptDisplayNames,
};
use icu::experimental::displaynames::{DisplayNamesOptions, LanguageDisplay, Style};
use icu::experimental::relativetime::options::Numeric;
use icu::experimental::relativetime::{RelativeTimeFormatter, RelativeTimeFormatterOptions};
use icu::list::ListFormatter;
use icu::list::options::{ListFormatterOptions, ListLength};
use icu::plurals::{PluralCategory, PluralRules, PluralRulesWithRanges};
use serde::Deserialize;

use super::digits::{Digits, parse_decimal};
use super::parts::Parts;
use super::{Width, load, parse_locale, range_error};

#[derive(Debug, Deserialize)]
struct PluralOptions {
    locale: String,
    r#type: String,
}

impl PluralOptions {
    fn rules(&self) -> OpResult<PluralRulesWithRanges<PluralRules>> {
        let locale = parse_locale(&self.locale)?.into();
        let rules = if self.r#type == "ordinal" {
            PluralRulesWithRanges::try_new_ordinal(locale)
        } else {
            PluralRulesWithRanges::try_new_cardinal(locale)
        };
        rules.map_err(range_error)
    }
}

fn category_name(category: PluralCategory) -> String {
    format!("{category:?}").to_lowercase()
}

#[derive(Debug, Deserialize)]
struct RelativeOptions {
    locale: String,
    style: Width,
    numeric: String,
}

fn relative_time(options: &RelativeOptions, unit: &str) -> OpResult<RelativeTimeFormatter> {
    type F = RelativeTimeFormatter;
    let [long, short, narrow]: [fn(_, _) -> _; 3] = match unit {
        "second" => [F::try_new_long_second, F::try_new_short_second, F::try_new_narrow_second],
        "minute" => [F::try_new_long_minute, F::try_new_short_minute, F::try_new_narrow_minute],
        "hour" => [F::try_new_long_hour, F::try_new_short_hour, F::try_new_narrow_hour],
        "day" => [F::try_new_long_day, F::try_new_short_day, F::try_new_narrow_day],
        "week" => [F::try_new_long_week, F::try_new_short_week, F::try_new_narrow_week],
        "month" => [F::try_new_long_month, F::try_new_short_month, F::try_new_narrow_month],
        "quarter" => [F::try_new_long_quarter, F::try_new_short_quarter, F::try_new_narrow_quarter],
        "year" => [F::try_new_long_year, F::try_new_short_year, F::try_new_narrow_year],
        _ => return Err(range_error(format_args!("Invalid unit argument for format() '{unit}'"))),
    };
    let build = match options.style {
        Width::Long => long,
        Width::Short => short,
        Width::Narrow => narrow,
    };
    let numeric = if options.numeric == "auto" { Numeric::Auto } else { Numeric::Always };
    build(parse_locale(&options.locale)?.into(), RelativeTimeFormatterOptions::default().with_numeric(numeric))
        .map_err(range_error)
}

#[derive(Debug, Deserialize)]
struct ListOptions {
    locale: String,
    r#type: String,
    style: Width,
}

fn list(options: &ListOptions) -> OpResult<ListFormatter> {
    let build = match options.r#type.as_str() {
        "conjunction" => ListFormatter::try_new_and,
        "disjunction" => ListFormatter::try_new_or,
        _ => ListFormatter::try_new_unit,
    };
    let length = match options.style {
        Width::Long => ListLength::Wide,
        Width::Short => ListLength::Short,
        Width::Narrow => ListLength::Narrow,
    };
    build(parse_locale(&options.locale)?.into(), ListFormatterOptions::default().with_length(length))
        .map_err(range_error)
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct NameOptions {
    locale: String,
    r#type: String,
    style: Width,
    language_display: Option<String>,
}

fn display_name(options: &NameOptions, code: &str) -> OpResult<Option<String>> {
    let locale = parse_locale(&options.locale)?;
    let mut settings = DisplayNamesOptions::default();
    settings.style = (options.style != Width::Long).then_some(Style::Short);
    if options.language_display.as_deref() == Some("standard") {
        settings.language_display = LanguageDisplay::Standard;
    }
    let preferences = (&locale).into();
    Ok(match options.r#type.as_str() {
        "region" => {
            let names = RegionDisplayNames::try_new(preferences, settings).map_err(range_error)?;
            names.of(code.parse().map_err(range_error)?).map(str::to_owned)
        }
        "script" => {
            let names = ScriptDisplayNames::try_new(preferences, settings).map_err(range_error)?;
            names.of(code.parse().map_err(range_error)?).map(str::to_owned)
        }
        "language" => {
            let named = parse_locale(code)?;
            let languages = LanguageDisplayNames::try_new(preferences, settings).map_err(range_error)?;
            let names = LocaleDisplayNamesFormatter::try_new(preferences, settings).map_err(range_error)?;
            languages.of(named.id.language).map(|_| names.of(&named).into_owned())
        }
        _ => load::<CurrencyDisplaynameV1>(&locale, code).map(|name| name.payload.get().to_string()),
    })
}

pub(super) fn register(table: &mut OpTable) {
    table.call("intl.pluralCategories", Access::Pure, |_, (options,): (PluralOptions,)| {
        Ok(options.rules()?.rules().categories().map(category_name).collect::<OpValue>())
    });
    table.call(
        "intl.plural",
        Access::Pure,
        |_, (options, digits, start, end): (PluralOptions, Digits, String, Option<String>)| {
            let (rules, start) = (options.rules()?, digits.apply(parse_decimal(&start)?));
            Ok(category_name(match end {
                None => rules.rules().category_for(&start),
                Some(end) => rules.category_for_range(&start, &digits.apply(parse_decimal(&end)?)),
            }))
        },
    );
    table.call(
        "intl.formatRelative",
        Access::Pure,
        |_, (options, digits, amount, unit): (RelativeOptions, Digits, String, String)| {
            let amount = digits.apply(parse_decimal(&amount)?);
            Ok(Parts::of(&relative_time(&options, &unit)?.format(amount)).into_value(true))
        },
    );
    table.call("intl.formatList", Access::Pure, |_, (options, items, in_parts): (ListOptions, Vec<String>, bool)| {
        Ok(Parts::of(&list(&options)?.format(items.iter())).into_value(in_parts))
    });
    table.call("intl.displayName", Access::Pure, |_, (options, code): (NameOptions, String)| {
        display_name(&options, &code)
    });
}
