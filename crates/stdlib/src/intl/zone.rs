//! Time zones. Their rules come from the system's database, as those of `Date` do.

use std::path::Path;

use cellkeep_guest::{Access, OpError, OpResult, OpTable, OpValue};
use icu::calendar::AsCalendar;
use icu::time::zone::iana::IanaParserExtended;
use icu::time::zone::models::AtTime;
use icu::time::zone::{UtcOffset, ZoneNameTimestamp};
use icu::time::{TimeZoneInfo, ZonedDateTime};
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};

use super::range_error;

pub(super) type Moment<C> = ZonedDateTime<C, TimeZoneInfo<AtTime>>;

/// The calendar repeats itself after 400 years, weekdays included.
const CYCLE_SECONDS: i64 = 146_097 * 86_400;

pub(super) struct Zone {
    rules: TimeZone,
    id: icu::time::TimeZone,
}

impl Zone {
    pub(super) fn named(name: &str) -> OpResult<Self> {
        Self::find(name).ok_or_else(|| unknown(name))
    }

    /// From an IANA name, an offset such as `+05:30`, or what else `TZ` may hold: a rule or a file.
    fn find(name: &str) -> Option<Self> {
        let rules = match name.parse::<UtcOffset>() {
            Ok(offset) => TimeZone::fixed(Offset::from_seconds(offset.to_seconds()).ok()?),
            Err(_) if name.starts_with('/') => TimeZone::tzif(name, &std::fs::read(name).ok()?).ok()?,
            Err(_) => TimeZone::get(name).or_else(|_| TimeZone::posix(name)).ok()?,
        };
        Some(Self { rules, id: icu::time::TimeZone::from_iana_id(name) })
    }

    pub(super) fn at<C: AsCalendar>(&self, epoch_ms: i64, calendar: C) -> OpResult<Moment<C>> {
        let seconds = epoch_ms.div_euclid(1000);
        // `Date` reaches further than jiff's years, which end at 9999.
        let fallback = if seconds < 0 { -CYCLE_SECONDS } else { 2 * CYCLE_SECONDS + seconds % CYCLE_SECONDS };
        let instant =
            Timestamp::from_second(seconds).or_else(|_| Timestamp::from_second(fallback)).map_err(range_error)?;
        let offset = UtcOffset::try_from_seconds(self.rules.to_offset(instant).seconds()).map_err(range_error)?;
        let local = ZonedDateTime::from_epoch_milliseconds_and_utc_offset(epoch_ms, offset);
        let zone =
            self.id.with_offset(Some(offset)).with_zone_name_timestamp(ZoneNameTimestamp::from_epoch_seconds(seconds));
        Ok(ZonedDateTime { date: local.date.to_calendar(calendar), time: local.time, zone })
    }
}

fn unknown(name: &str) -> OpError {
    range_error(format_args!("Invalid time zone specified: {name}"))
}

/// An IANA name as the database spells it.
fn spelling(name: &str) -> Option<String> {
    let zone = TimeZone::get(name).ok()?;
    let is_utc = matches!(icu::time::TimeZone::from_iana_id(name).0.as_str(), "utc" | "gmt");
    Some(if is_utc { "UTC" } else { zone.iana_name()? }.to_owned())
}

/// The guest keeps the zone of `Date` in its own `TZ`.
fn setting() -> String {
    std::env::var("TZ").unwrap_or_default()
}

/// The name of that zone. Like the C library, this takes nonsense for UTC.
fn current() -> String {
    let setting = setting();
    let setting = setting.strip_prefix(':').unwrap_or(&setting);
    let file = setting.starts_with('/').then(|| Path::new(setting).canonicalize().ok()).flatten();
    let name = file.as_ref().and_then(|file| file.to_str()?.split_once("/zoneinfo/")).map_or(setting, |(_, name)| name);
    let is_other = || name.parse::<UtcOffset>().is_err() && Zone::find(name).is_some();
    spelling(name).unwrap_or_else(|| if is_other() { name } else { "UTC" }.to_owned())
}

pub(super) fn register(table: &mut OpTable) {
    table.call("intl.zoneSetting", Access::Pure, |_, ()| Ok(setting()));
    table.call("intl.defaultZone", Access::Pure, |_, ()| Ok(current()));
    table.call("intl.zoneName", Access::Pure, |_, (name,): (String,)| spelling(&name).ok_or_else(|| unknown(&name)));
    table.call("intl.zoneNames", Access::Pure, |_, ()| {
        let names = IanaParserExtended::new().iter().map(|zone| zone.canonical);
        Ok(names.filter(|name| !name.starts_with("Etc/") && TimeZone::get(name).is_ok()).collect::<OpValue>())
    });
}
