//! Dates. ICU4X picks a pattern for a set of fields, JavaScript fits it to the options, and ICU4X fills it in.

use cellkeep_guest::{Access, OpResult, OpTable};
use icu::calendar::Gregorian;
use icu::calendar::cal::{Buddhist, Persian};
use icu::datetime::FixedCalendarDateTimeFormatter;
use icu::datetime::fieldsets::builder::{DateFields, FieldSetBuilder, ZoneStyle};
use icu::datetime::fieldsets::enums::{CompositeDateTimeFieldSet, CompositeFieldSet};
use icu::datetime::options::{Length, TimePrecision, YearStyle};
use icu::datetime::pattern::{DateTimePattern, FixedCalendarDateTimeNames};
use icu::datetime::provider::Baked;
use icu::datetime::provider::pattern::GenericPatternItem;
use icu::datetime::provider::range_patterns::DatetimePatternsRangeGlueV1;
use icu::datetime::range::FixedCalendarDateRangeFormatter;
use icu::locale::Locale;
use icu::locale::extensions::unicode::key;
use serde::Deserialize;
use writeable::TryWriteable;

use super::cache::{Build, Cache};
use super::parts::Parts;
use super::zone::Zone;
use super::{load_from, parse_locale, range_error};

/// Evaluates the body with `$calendar` as the one that the locale's keyword names.
/// ICU4X can choose at run time too, but that would link the data of all its calendars.
macro_rules! with_calendar {
    ($locale:expr, $calendar:ident => $body:expr) => {
        match $locale.extensions.unicode.keywords.get(&key!("ca")).map(ToString::to_string).as_deref() {
            Some("buddhist") => {
                let $calendar = Buddhist;
                $body
            }
            Some("persian") => {
                let $calendar = Persian;
                $body
            }
            _ => {
                let $calendar = Gregorian;
                $body
            }
        }
    };
}

/// What a pattern must show, in the letters of Unicode's date skeletons.
#[derive(Debug, Deserialize)]
struct Fields {
    length: Option<String>,
    date: Option<String>,
    year: Option<String>,
    time: Option<String>,
    zone: Option<bool>,
}

impl Fields {
    fn into_builder(self) -> FieldSetBuilder {
        let mut builder = FieldSetBuilder::new();
        builder.length = self.length.map(|length| match length.as_str() {
            "long" => Length::Long,
            "medium" => Length::Medium,
            _ => Length::Short,
        });
        builder.date_fields = self.date.map(|date| match date.as_str() {
            "y" => DateFields::Y,
            "M" => DateFields::M,
            "d" => DateFields::D,
            "E" => DateFields::E,
            "yM" => DateFields::YM,
            "Md" => DateFields::MD,
            "dE" => DateFields::DE,
            "MdE" => DateFields::MDE,
            "yMd" => DateFields::YMD,
            _ => DateFields::YMDE,
        });
        builder.year_style = self.year.map(|year| match year.as_str() {
            "Gy" => YearStyle::WithEra,
            "y" => YearStyle::Full,
            _ => YearStyle::Auto,
        });
        builder.time_precision = self.time.map(|time| match time.as_str() {
            "j" => TimePrecision::Hour,
            "jm" => TimePrecision::Minute,
            _ => TimePrecision::Second,
        });
        builder.zone_style = (self.zone == Some(true)).then_some(ZoneStyle::SpecificShort);
        builder
    }
}

fn pattern_for(locale: &Locale, fields: Fields) -> OpResult<String> {
    /// In 2020. ICU4X has other patterns, with the century and the era, for years that could mislead.
    const ORDINARY_MS: i64 = 1_600_000_000_000;
    let (fields, zone) = (fields.into_builder().build_composite().map_err(range_error)?, Zone::named("+00:00")?);
    with_calendar!(locale, calendar => {
        let formatter = FixedCalendarDateTimeFormatter::try_new(locale.into(), fields).map_err(range_error)?;
        Ok(formatter.format(&zone.at(ORDINARY_MS, calendar)?).pattern().to_string())
    })
}

#[derive(Debug, Deserialize)]
struct Options {
    locale: String,
    pattern: String,
    zone: String,
}

/// From milliseconds since 1970.
struct DateFormatter(Box<dyn Fn(i64) -> OpResult<Parts>>);

impl Build for DateFormatter {
    type Options = Options;

    fn build(options: Options) -> OpResult<Self> {
        let pattern: DateTimePattern = options.pattern.parse().map_err(range_error)?;
        let (locale, zone) = (parse_locale(&options.locale)?, Zone::named(&options.zone)?);
        with_calendar!(locale, calendar => {
            let names = FixedCalendarDateTimeNames::<_, CompositeFieldSet>::try_new((&locale).into());
            let mut names = names.map_err(range_error)?;
            names.include_for_pattern(&pattern).map_err(range_error)?;
            Ok(Self(Box::new(move |epoch_ms| {
                let mut parts = Parts::default();
                let text = names.with_pattern_unchecked(&pattern).format(&zone.at(epoch_ms, calendar)?);
                text.try_write_to_parts(&mut parts).map_err(range_error)?.map_err(range_error)?;
                Ok(parts)
            })))
        })
    }
}

/// It shows once what both ends share.
struct RangeFormatter(FixedCalendarDateRangeFormatter<Gregorian, CompositeDateTimeFieldSet>, Zone);

impl Build for RangeFormatter {
    type Options = (String, Fields, String);

    fn build((locale, fields, zone): Self::Options) -> OpResult<Self> {
        let fields = fields.into_builder().build_composite_datetime().map_err(range_error)?;
        let formatter = FixedCalendarDateRangeFormatter::try_new(parse_locale(&locale)?.into(), fields);
        Ok(Self(formatter.map_err(range_error)?, Zone::named(&zone)?))
    }
}

/// How the locale joins two whole dates, with `{0}` and `{1}` in their places.
fn range_glue(locale: &Locale) -> OpResult<String> {
    let glue =
        load_from::<DatetimePatternsRangeGlueV1>(&Baked, locale, "").ok_or_else(|| range_error("no range data"))?;
    let items = glue.payload.get().pattern.items.iter().map(|item| match item {
        GenericPatternItem::Placeholder(place) => format!("{{{place}}}"),
        GenericPatternItem::Literal(character) => character.to_string(),
    });
    Ok(items.collect())
}

pub(super) fn register(table: &mut OpTable) {
    table.call("intl.datePattern", Access::Pure, |_, (locale, fields): (String, Fields)| {
        pattern_for(&parse_locale(&locale)?, fields)
    });
    let cache = Cache::<DateFormatter>::new();
    table.call("intl.formatDate", Access::Pure, move |_, (spec, epoch_ms, in_parts): (String, i64, bool)| {
        cache.with(spec, |DateFormatter(format)| Ok(format(epoch_ms)?.into_value(in_parts)))
    });
    let cache = Cache::<RangeFormatter>::new();
    table.call("intl.formatDateRange", Access::Pure, move |_, (spec, start_ms, end_ms): (String, i64, i64)| {
        cache.with(spec, |RangeFormatter(formatter, zone)| {
            let range = formatter.format(&zone.at(start_ms, Gregorian)?, &zone.at(end_ms, Gregorian)?);
            Ok(Parts::of(&range).into_value(true))
        })
    });
    table.call("intl.rangeGlue", Access::Pure, |_, (locale,): (String,)| range_glue(&parse_locale(&locale)?));
}
