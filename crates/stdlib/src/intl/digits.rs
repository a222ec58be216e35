//! Rounding and padding, as ECMA-402's digit options ask.

use cellkeep_guest::OpResult;
use fixed_decimal::{Decimal, RoundingIncrement, SignedRoundingMode, UnsignedRoundingMode};
use serde::Deserialize;

use super::range_error;

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
enum RoundingMode {
    Ceil,
    Floor,
    Expand,
    Trunc,
    HalfCeil,
    HalfFloor,
    HalfExpand,
    HalfTrunc,
    HalfEven,
}

impl From<RoundingMode> for SignedRoundingMode {
    fn from(mode: RoundingMode) -> Self {
        match mode {
            RoundingMode::Ceil => Self::Ceil,
            RoundingMode::Floor => Self::Floor,
            RoundingMode::HalfCeil => Self::HalfCeil,
            RoundingMode::HalfFloor => Self::HalfFloor,
            RoundingMode::Expand => Self::Unsigned(UnsignedRoundingMode::Expand),
            RoundingMode::Trunc => Self::Unsigned(UnsignedRoundingMode::Trunc),
            RoundingMode::HalfExpand => Self::Unsigned(UnsignedRoundingMode::HalfExpand),
            RoundingMode::HalfTrunc => Self::Unsigned(UnsignedRoundingMode::HalfTrunc),
            RoundingMode::HalfEven => Self::Unsigned(UnsignedRoundingMode::HalfEven),
        }
    }
}

/// The resolved options. There are fraction digits, significant digits, or both and a priority.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Digits {
    minimum_integer_digits: i16,
    minimum_fraction_digits: Option<i16>,
    maximum_fraction_digits: Option<i16>,
    minimum_significant_digits: Option<i16>,
    maximum_significant_digits: Option<i16>,
    rounding_increment: u16,
    rounding_mode: RoundingMode,
    rounding_priority: String,
    trailing_zero_display: String,
}

/// Reads a finite number as JavaScript writes it.
pub(super) fn parse_decimal(text: &str) -> OpResult<Decimal> {
    let mut value: Decimal = text
        .replace("e+", "e")
        .parse()
        .map_err(|error| range_error(format_args!("cannot format the number: {error}")))?;
    value.absolute.trim_start();
    value.absolute.trim_end();
    Ok(value)
}

impl Digits {
    pub(super) fn apply(&self, mut value: Decimal) -> Decimal {
        let by_fraction = self.maximum_fraction_digits.map(|digits| -digits);
        let by_significance = self
            .maximum_significant_digits
            .map(|digits| value.absolute.nonzero_magnitude_start().saturating_sub(digits - 1));
        let (position, is_by_significance) = match (by_fraction, by_significance) {
            (Some(fraction), Some(significance))
                if (significance <= fraction) == (self.rounding_priority == "lessPrecision") =>
            {
                (fraction, false)
            }
            (_, Some(significance)) => (significance, true),
            (fraction, None) => (fraction.unwrap_or(0), false),
        };

        // An increment is 1, 2, 5 or 25, times a power of ten.
        let (mut multiple, mut position) = (self.rounding_increment, position);
        while multiple >= 10 && multiple % 10 == 0 {
            (multiple, position) = (multiple / 10, position + 1);
        }
        let increment = match multiple {
            2 => RoundingIncrement::MultiplesOf2,
            5 => RoundingIncrement::MultiplesOf5,
            25 => RoundingIncrement::MultiplesOf25,
            _ => RoundingIncrement::MultiplesOf1,
        };
        value.round_with_mode_and_increment(position, self.rounding_mode.into(), increment);

        let digits = &mut value.absolute;
        digits.trim_start();
        digits.trim_end();
        if self.trailing_zero_display == "auto" || digits.nonzero_magnitude_end() < 0 {
            digits.pad_end(if is_by_significance {
                digits.nonzero_magnitude_start().saturating_sub(self.minimum_significant_digits.unwrap_or(1) - 1)
            } else {
                -self.minimum_fraction_digits.unwrap_or(0)
            });
        }
        digits.pad_start(self.minimum_integer_digits);
        value
    }
}
