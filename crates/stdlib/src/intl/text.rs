//! Comparing text, changing its case, and cutting it into segments.

use std::rc::Rc;

use cellkeep_guest::{Access, OpResult, OpTable};
use icu::casemap::CaseMapper;
use icu::collator::CollatorBorrowed;
use icu::collator::options::{AlternateHandling, CaseLevel, CollatorOptions, Strength};
use icu::collator::provider::{Baked, CollationMetadataV1};
use icu::segmenter::{GraphemeClusterSegmenter, SentenceSegmenter, WordSegmenter};
use serde::Deserialize;

use super::cache::{Build, Cache};
use super::{load_from, parse_locale, range_error};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Sensitivity {
    Base,
    Accent,
    Case,
    Variant,
}

impl Build for CollatorBorrowed<'static> {
    /// The other options are keywords of the locale.
    type Options = (String, Sensitivity, bool);

    fn build((locale, sensitivity, ignores_punctuation): Self::Options) -> OpResult<Self> {
        let mut options = CollatorOptions::default();
        options.strength = Some(match sensitivity {
            Sensitivity::Base | Sensitivity::Case => Strength::Primary,
            Sensitivity::Accent => Strength::Secondary,
            Sensitivity::Variant => Strength::Tertiary,
        });
        options.case_level = matches!(sensitivity, Sensitivity::Case).then_some(CaseLevel::On);
        options.alternate_handling =
            Some(if ignores_punctuation { AlternateHandling::Shifted } else { AlternateHandling::NonIgnorable });
        Self::try_new(parse_locale(&locale)?.into(), options).map_err(range_error)
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Granularity {
    Grapheme,
    Word,
    Sentence,
}

/// The bytes of a `Uint32Array`. Each item is twice a boundary's index, plus one if a word ends there.
fn boundaries(text: &str, granularity: Granularity) -> Vec<u8> {
    let text: Vec<u16> = text.encode_utf16().collect();
    let pack = |index: usize, is_word: bool| (index as u32 * 2 + u32::from(is_word)).to_ne_bytes();
    match granularity {
        Granularity::Grapheme => {
            GraphemeClusterSegmenter::new().segment_utf16(&text).flat_map(|index| pack(index, false)).collect()
        }
        Granularity::Sentence => SentenceSegmenter::new(Default::default())
            .segment_utf16(&text)
            .flat_map(|index| pack(index, false))
            .collect(),
        Granularity::Word => {
            let words = WordSegmenter::new_auto(Default::default()).segment_utf16(&text).iter_with_word_type();
            words.flat_map(|(index, kind)| pack(index, kind.is_word_like())).collect()
        }
    }
}

pub(super) fn register(table: &mut OpTable) {
    // A sort compares a million times, so it passes a number, and the spec only when that gets no answer.
    let cache = Rc::new(Cache::<CollatorBorrowed<'static>, u64>::new());
    let known = cache.clone();
    table.compare("intl.compare", move |id, a, b| known.get(&id).map(|collator| collator.compare(a, b)));
    table.call("intl.compareAnew", Access::Pure, move |_, (id, a, b, spec): (u64, String, String, String)| {
        Ok(cache.add(id, &spec)?.compare(&a, &b) as i32)
    });
    table.call("intl.hasCollation", Access::Pure, |_, (locale, name): (String, String)| {
        Ok(load_from::<CollationMetadataV1>(&Baked, &parse_locale(&locale)?, &name).is_some())
    });
    table.call("intl.changeCase", Access::Pure, |_, (locale, text, to_upper): (String, String, bool)| {
        let (mapper, language) = (CaseMapper::new(), parse_locale(&locale)?.id);
        let changed = if to_upper {
            mapper.uppercase_to_string(&text, &language)
        } else {
            mapper.lowercase_to_string(&text, &language)
        };
        Ok(changed.into_owned())
    });
    table.call("intl.segment", Access::Pure, |_, (text, granularity): (String, Granularity)| {
        Ok(boundaries(&text, granularity))
    });
}
