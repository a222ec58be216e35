//! How a number is written with its unit.

use icu::experimental::dimension::provider::units::categorized_display_names::*;
use icu::locale::Locale;
use icu::plurals::{PluralOperands, PluralRules};
use icu_provider::{DataMarker, DataPayload, DataProvider};

use super::{Width, load};

type Names = DataPayload<UnitsNamesAreaCoreV1>;

/// How closely the locale of some names fits the one asked for, and the names.
type Candidate = (usize, Names);

/// Looks for a unit in one of ICU4X's collections.
fn candidate<M>(locale: &Locale, key: &str) -> Option<Candidate>
where
    M: DataMarker<DataStruct = <UnitsNamesAreaCoreV1 as icu_provider::DynamicDataMarker>::DataStruct>,
    icu::experimental::provider::Baked: DataProvider<M>,
{
    let response = load::<M>(locale, key)?;
    let fit = response
        .metadata
        .locale
        .map_or(usize::MAX, |found| if found.is_unknown() { 0 } else { found.to_string().len() });
    Some((fit, response.payload.cast()))
}

/// Which collection holds a unit depends on whether the locale's region uses it.
const COLLECTIONS: [fn(&Locale, &str) -> Option<Candidate>; 15] = [
    candidate::<UnitsNamesAreaCoreV1>,
    candidate::<UnitsNamesAreaExtendedV1>,
    candidate::<UnitsNamesAreaOutlierV1>,
    candidate::<UnitsNamesDurationCoreV1>,
    candidate::<UnitsNamesDurationExtendedV1>,
    candidate::<UnitsNamesDurationOutlierV1>,
    candidate::<UnitsNamesLengthCoreV1>,
    candidate::<UnitsNamesLengthExtendedV1>,
    candidate::<UnitsNamesLengthOutlierV1>,
    candidate::<UnitsNamesMassCoreV1>,
    candidate::<UnitsNamesMassExtendedV1>,
    candidate::<UnitsNamesMassOutlierV1>,
    candidate::<UnitsNamesVolumeCoreV1>,
    candidate::<UnitsNamesVolumeExtendedV1>,
    candidate::<UnitsNamesVolumeOutlierV1>,
];

pub(super) struct Unit(Names);

impl Unit {
    pub(super) fn find(locale: &Locale, name: &str, width: Width) -> Option<Self> {
        let key = format!("{width:?}-{name}").to_lowercase();
        COLLECTIONS
            .iter()
            .filter_map(|find| find(locale, &key))
            .max_by_key(|(fit, _)| *fit)
            .map(|(_, names)| Self(names))
    }

    /// The text for that amount, with `number` in the number's place.
    pub(super) fn template(&self, amount: PluralOperands, rules: &PluralRules, number: char) -> String {
        self.0.get().get(amount, rules).interpolate([number]).to_string()
    }
}
