//! Numbers. ICU4X gives the digits and each pattern, and they are put together here, since its own
//! formatters for currencies, percentages and units neither combine with a notation nor give parts.

use std::borrow::Cow;
use std::cell::OnceCell;

use cellkeep_guest::{Access, OpError, OpResult, OpTable};
use fixed_decimal::{Decimal, Sign};
use icu::decimal::options::GroupingStrategy;
use icu::decimal::provider::DecimalSymbolsV1;
use icu::decimal::{CompactDecimalFormatter, DecimalFormatter};
use icu::experimental::dimension::provider::currency::essentials::CurrencyEssentialsV1;
use icu::experimental::dimension::provider::currency::extended::CurrencyExtendedDataV1;
use icu::experimental::dimension::provider::currency::fractions::CurrencyFractionsV1;
use icu::experimental::dimension::provider::currency::patterns::CurrencyPatternsDataV1;
use icu::experimental::dimension::provider::currency::symbols::CurrencySymbolsV1;
use icu::experimental::dimension::provider::percent::DecimalPercentV1;
use icu::locale::Locale;
use icu::plurals::{PluralCategory, PluralOperands, PluralRules};
use serde::Deserialize;

use super::cache::{Build, Cache};
use super::digits::{Digits, parse_decimal};
use super::parts::{LITERAL, Parts};
use super::units::Unit;
use super::{Width, load, load_from, parse_locale, range_error};

/// Private-use characters, which hold places in a template.
const NUMBER: char = '\u{e000}';
const SIGN: char = '\u{e001}';
const CURRENCY: char = '\u{e002}';

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Notation {
    Standard,
    Scientific,
    Engineering,
    Compact,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
enum SignDisplay {
    Auto,
    Never,
    Always,
    ExceptZero,
    Negative,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "style", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Style {
    Decimal,
    Percent,
    Currency {
        currency: String,
        currency_display: String,
        currency_sign: String,
    },
    /// `unit_forms` are a singular and a plural around `{0}`, for a unit that ICU4X lacks.
    Unit {
        unit: String,
        unit_display: Width,
        unit_forms: Option<[String; 2]>,
    },
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    locale: String,
    #[serde(flatten)]
    style: Style,
    #[serde(flatten)]
    digits: Digits,
    use_grouping: String,
    notation: Notation,
    compact_display: Option<Width>,
    sign_display: SignDisplay,
}

struct NumberFormatter {
    options: Options,
    locale: Locale,
    decimal: DecimalFormatter,
    compact: Option<CompactDecimalFormatter>,
    plurals: PluralRules,
    unit: Option<Unit>,
    /// For each sign, where the template does not depend on the amount.
    templates: [OnceCell<(String, String)>; 3],
}

impl Build for NumberFormatter {
    type Options = Options;

    fn build(options: Options) -> OpResult<Self> {
        let locale = parse_locale(&options.locale)?;
        let grouping = match options.use_grouping.as_str() {
            "auto" => GroupingStrategy::Auto,
            "always" => GroupingStrategy::Always,
            "min2" => GroupingStrategy::Min2,
            _ => GroupingStrategy::Never,
        };
        let compact = options.compact_display.map(|width| match width {
            Width::Long => CompactDecimalFormatter::try_new_long((&locale).into(), grouping.into()),
            _ => CompactDecimalFormatter::try_new_short((&locale).into(), grouping.into()),
        });
        let unit = match &options.style {
            Style::Unit { unit, unit_display, .. } => Unit::find(&locale, unit, *unit_display),
            _ => None,
        };
        Ok(Self {
            decimal: DecimalFormatter::try_new((&locale).into(), grouping.into()).map_err(range_error)?,
            compact: compact.transpose().map_err(range_error)?,
            plurals: PluralRules::try_new_cardinal((&locale).into()).map_err(range_error)?,
            unit,
            templates: Default::default(),
            locale,
            options,
        })
    }
}

/// A number as it will be shown, before its sign and its unit are added.
struct Amount {
    parts: Parts,
    operands: PluralOperands,
    is_negative: bool,
    is_zero: bool,
}

impl NumberFormatter {
    fn format(&self, text: &str) -> OpResult<Parts> {
        let amount = self.amount(text)?;
        let sign = match (self.options.sign_display, amount.is_negative) {
            (SignDisplay::Never, _) => Sign::None,
            (SignDisplay::ExceptZero | SignDisplay::Negative, _) if amount.is_zero => Sign::None,
            (_, true) => Sign::Negative,
            (SignDisplay::Always | SignDisplay::ExceptZero, false) => Sign::Positive,
            (SignDisplay::Auto | SignDisplay::Negative, false) => Sign::None,
        };
        let filled = self.cached_template(amount.operands, sign)?;
        let (template, currency) = &*filled;

        let word = match self.options.style {
            Style::Percent => "percentSign",
            Style::Unit { .. } => "unit",
            Style::Decimal | Style::Currency { .. } => LITERAL,
        };
        let mut parts = Parts::default();
        for piece in template.split_inclusive([NUMBER, SIGN, CURRENCY]) {
            parts.push_word(word, piece.trim_end_matches([NUMBER, SIGN, CURRENCY]));
            match piece.chars().last() {
                Some(NUMBER) => parts.append(&amount.parts),
                Some(SIGN) if sign != Sign::None => self.write_sign(sign, &mut parts),
                Some(CURRENCY) => parts.push("currency", currency),
                _ => {}
            }
        }
        Ok(parts)
    }

    fn write_sign(&self, sign: Sign, parts: &mut Parts) {
        let signed = Parts::of(&self.decimal.format(&Decimal::from(1).with_sign(sign)));
        signed.iter().filter(|(kind, _)| *kind != "integer").for_each(|(kind, text)| parts.push_word(kind, text));
    }

    fn amount(&self, text: &str) -> OpResult<Amount> {
        let (is_negative, mut parts) = (text.starts_with('-'), Parts::default());
        if text == "NaN" || text.ends_with("Infinity") {
            let (kind, symbol) = if text == "NaN" { ("nan", "NaN") } else { ("infinity", "∞") };
            parts.push(kind, symbol);
            return Ok(Amount { parts, operands: 100u32.into(), is_negative, is_zero: text == "NaN" });
        }
        let mut value = parse_decimal(text)?;
        if matches!(self.options.style, Style::Percent) {
            value.absolute.multiply_pow10(2);
        }
        let (mut significand, exponent) = self.round(&value);
        significand.sign = Sign::None;

        if let Some(compact) = &self.compact {
            let text = compact.format_with_exponent(&significand, exponent as u8).map_err(range_error)?;
            for (kind, text) in Parts::of(&text).iter() {
                if kind == LITERAL { parts.push_word("compact", text) } else { parts.push(kind, text) }
            }
        } else {
            parts.write(&self.decimal.format(&significand));
        }
        if matches!(self.options.notation, Notation::Scientific | Notation::Engineering) {
            parts.push("exponentSeparator", "E");
            for (kind, text) in Parts::of(&self.decimal.format(&exponent.into())).iter() {
                parts.push(if kind == "minusSign" { "exponentMinusSign" } else { "exponentInteger" }, text);
            }
        }
        let is_zero = significand.absolute.is_zero();
        significand.absolute.multiply_pow10(exponent);
        Ok(Amount { parts, operands: (&significand).into(), is_negative, is_zero })
    }

    /// The rounded significand, and its power of ten.
    fn round(&self, value: &Decimal) -> (Decimal, i16) {
        let exponent_for = |magnitude: i16| match (&self.compact, self.options.notation) {
            (Some(compact), _) => compact.compact_exponent_for_magnitude(magnitude).into(),
            (None, Notation::Scientific) => magnitude,
            (None, Notation::Engineering) => magnitude.div_euclid(3) * 3,
            (None, _) => 0,
        };
        let round_at = |exponent: i16| {
            let mut scaled = value.clone();
            scaled.absolute.multiply_pow10(-exponent);
            (self.options.digits.apply(scaled), exponent)
        };
        let (rounded, exponent) = round_at(exponent_for(value.absolute.nonzero_magnitude_start()));
        // Rounding can carry into the next power: 999,950 is 1M, and not 1000K.
        let carried = exponent_for(rounded.absolute.nonzero_magnitude_start() + exponent);
        if carried == exponent || rounded.absolute.is_zero() { (rounded, exponent) } else { round_at(carried) }
    }

    fn cached_template(&self, amount: PluralOperands, sign: Sign) -> OpResult<Cow<'_, (String, String)>> {
        let slot = &self.templates[sign as usize];
        if let Some(template) = slot.get() {
            return Ok(Cow::Borrowed(template));
        }
        let template = self.template(amount, sign)?;
        let has_plurals = match &self.options.style {
            Style::Decimal | Style::Percent => false,
            Style::Currency { currency_display, .. } => currency_display == "name",
            Style::Unit { .. } => true,
        };
        Ok(if has_plurals { Cow::Owned(template) } else { Cow::Borrowed(slot.get_or_init(|| template)) })
    }

    /// Where the number, the sign and the currency stand, and what the currency is called.
    fn template(&self, amount: PluralOperands, sign: Sign) -> OpResult<(String, String)> {
        let signed_number = format!("{SIGN}{NUMBER}");
        let template = match &self.options.style {
            Style::Decimal => signed_number,
            Style::Percent => {
                let data = load::<DecimalPercentV1>(&self.locale, "").ok_or_else(|| self.no_data("percentages"))?;
                match sign {
                    Sign::None => data.payload.get().unsigned_pattern.interpolate([NUMBER]).to_string(),
                    _ => data.payload.get().signed_pattern.interpolate((NUMBER, SIGN)).to_string(),
                }
            }
            Style::Unit { unit_forms: Some([one, other]), .. } => {
                let is_one = self.plurals.category_for(amount) == PluralCategory::One;
                if is_one { one } else { other }.replace("{0}", &signed_number)
            }
            Style::Unit { unit, .. } => {
                let unit = self.unit.as_ref().ok_or_else(|| self.no_data(&format!("the unit {unit}")))?;
                unit.template(amount, &self.plurals, NUMBER).replace(NUMBER, &signed_number)
            }
            Style::Currency { currency, currency_display, .. } if currency_display == "name" => {
                let patterns =
                    load::<CurrencyPatternsDataV1>(&self.locale, "").ok_or_else(|| self.no_data("currencies"))?;
                let name = load::<CurrencyExtendedDataV1>(&self.locale, currency).map_or_else(
                    || currency.clone(),
                    |names| names.payload.get().get(amount, &self.plurals).to_owned(),
                );
                let pattern = patterns.payload.get().get(amount, &self.plurals);
                return Ok((pattern.interpolate((signed_number, CURRENCY)).to_string(), name));
            }
            Style::Currency { currency, currency_display, currency_sign } => {
                return self.currency_template(currency, currency_display, currency_sign == "accounting", sign);
            }
        };
        Ok((template, String::new()))
    }

    fn currency_template(
        &self,
        code: &str,
        display: &str,
        is_accounting: bool,
        sign: Sign,
    ) -> OpResult<(String, String)> {
        let symbol = |suffix| load::<CurrencySymbolsV1>(&self.locale, &format!("{code}{suffix}"));
        let symbol = match display {
            "narrowSymbol" => symbol("n").or_else(|| symbol("")),
            "symbol" => symbol(""),
            _ => None,
        };
        let (symbol, starts_with_letter, ends_with_letter) = symbol.as_ref().map_or((code, true, true), |symbol| {
            let symbol = symbol.payload.get();
            (symbol.as_str(), symbol.starts_with_letter(), symbol.ends_with_letter())
        });

        let patterns = load::<CurrencyEssentialsV1>(&self.locale, "").ok_or_else(|| self.no_data("currencies"))?;
        let patterns = patterns.payload.get();
        let with_sign = match sign {
            Sign::None => None,
            Sign::Negative if is_accounting => patterns.get_negative_accounting(starts_with_letter, ends_with_letter),
            _ => patterns.get_negative(starts_with_letter, ends_with_letter),
        };
        let template = if let Some(pattern) = with_sign {
            pattern.interpolate((NUMBER, CURRENCY)).to_string().replace('-', &SIGN.to_string())
        } else {
            let pattern = if is_accounting {
                patterns.get_positive_accounting(starts_with_letter, ends_with_letter)
            } else {
                patterns.get_positive(starts_with_letter, ends_with_letter)
            };
            format!("{SIGN}{}", pattern.interpolate((NUMBER, CURRENCY)))
        };
        Ok((template, symbol.to_owned()))
    }

    fn no_data(&self, what: &str) -> OpError {
        range_error(format_args!("cellkeep does not support {what} in the locale {}", self.locale.id))
    }
}

pub(super) fn register(table: &mut OpTable) {
    let cache = Cache::<NumberFormatter>::new();
    table.call("intl.formatNumber", Access::Pure, move |_, (spec, number, in_parts): (String, String, bool)| {
        cache.with(spec, |formatter| Ok(formatter.format(&number)?.into_value(in_parts)))
    });
    table.call("intl.currencyDigits", Access::Pure, |_, (code,): (String,)| {
        let data = load::<CurrencyFractionsV1>(&Locale::UNKNOWN, "").ok_or_else(|| range_error("no currency data"))?;
        let currency =
            icu::experimental::dimension::currency::CurrencyType::try_from_str(&code).map_err(range_error)?;
        Ok(u32::from(data.payload.get().resolve(currency).digits))
    });
    table.call("intl.numberingSystem", Access::Pure, |_, (locale,): (String,)| {
        let symbols = load_from::<DecimalSymbolsV1>(&icu::decimal::provider::Baked, &parse_locale(&locale)?, "");
        Ok(symbols.map_or_else(|| "latn".to_owned(), |symbols| symbols.payload.get().numsys().to_owned()))
    });
}
