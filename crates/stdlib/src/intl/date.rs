//! Dates. ICU4X picks a pattern for a set of fields, JavaScript fits it to the options, and ICU4X fills it in.

use cellkeep_guest::{Access, OpResult, OpTable};
use icu::calendar::Gregorian;
use icu::datetime::FixedCalendarDateTimeFormatter;
use icu::datetime::fieldsets::builder::{DateFields, FieldSetBuilder, ZoneStyle};
use icu::datetime::fieldsets::enums::CompositeFieldSet;
use icu::datetime::options::{Length, TimePrecision, YearStyle};
use icu::datetime::pattern::{DateTimePattern, FixedCalendarDateTimeNames};
use serde::Deserialize;
use writeable::TryWriteable;

use super::cache::{Build, Cache};
use super::parts::Parts;
use super::zone::Zone;
use super::{parse_locale, range_error};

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
    fn into_set(self) -> OpResult<CompositeFieldSet> {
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
        builder.build_composite().map_err(range_error)
    }
}

fn find_zone(name: &str) -> OpResult<Zone> {
    Zone::find(name).ok_or_else(|| range_error(format_args!("Invalid time zone specified: {name}")))
}

fn pattern_for(locale: &str, fields: Fields) -> OpResult<String> {
    /// In 2020. ICU4X has other patterns, with the century and the era, for years that could mislead.
    const ORDINARY_MS: i64 = 1_600_000_000_000;
    let formatter =
        FixedCalendarDateTimeFormatter::<Gregorian, _>::try_new(parse_locale(locale)?.into(), fields.into_set()?);
    Ok(formatter.map_err(range_error)?.format(&find_zone("+00:00")?.at(ORDINARY_MS)?).pattern().to_string())
}

#[derive(Debug, Deserialize)]
struct Options {
    locale: String,
    pattern: String,
    zone: String,
}

struct DateFormatter {
    names: FixedCalendarDateTimeNames<Gregorian, CompositeFieldSet>,
    pattern: DateTimePattern,
    zone: Zone,
}

impl Build for DateFormatter {
    type Options = Options;

    fn build(options: Options) -> OpResult<Self> {
        let pattern: DateTimePattern = options.pattern.parse().map_err(range_error)?;
        let mut names =
            FixedCalendarDateTimeNames::try_new(parse_locale(&options.locale)?.into()).map_err(range_error)?;
        names.include_for_pattern(&pattern).map_err(range_error)?;
        Ok(Self { names, pattern, zone: find_zone(&options.zone)? })
    }
}

impl DateFormatter {
    fn format(&self, epoch_ms: i64) -> OpResult<Parts> {
        let mut parts = Parts::default();
        let text = self.names.with_pattern_unchecked(&self.pattern).format(&self.zone.at(epoch_ms)?);
        text.try_write_to_parts(&mut parts).map_err(range_error)?.map_err(range_error)?;
        Ok(parts)
    }
}

pub(super) fn register(table: &mut OpTable) {
    table.call("intl.datePattern", Access::Pure, |_, (locale, fields): (String, Fields)| pattern_for(&locale, fields));
    let cache = Cache::<DateFormatter>::new();
    table.call("intl.formatDate", Access::Pure, move |_, (spec, epoch_ms, in_parts): (String, i64, bool)| {
        cache.with(spec, |formatter| Ok(formatter.format(epoch_ms)?.into_value(in_parts)))
    });
}
