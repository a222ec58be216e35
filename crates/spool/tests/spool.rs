//! Framing, quotas and paging, against a plain model.

use std::path::Path;
use std::sync::Arc;

use cellkeep_disk::{Position, SimulatedDisk};
use cellkeep_spool::{Channel, ENTRY_BYTES, Entry, Extent, LogSpool, OutputCursor, Spool, SpoolError, Stream};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const MAIN: Channel = Channel(1);

fn spool(quota_bytes: u64) -> LogSpool {
    let (mut spool, _) = LogSpool::open(Arc::new(SimulatedDisk::new()), Path::new("/output")).unwrap();
    spool.open_channel(MAIN, Extent::default(), quota_bytes);
    spool
}

fn entries(spool: &LogSpool, after: u64, limit: u64) -> Vec<Entry> {
    spool.reader().replay(MAIN, spool.published(MAIN), OutputCursor(after)).unwrap().page(limit).unwrap().entries
}

fn texts(spool: &mut LogSpool) -> Vec<String> {
    spool.commit().unwrap();
    entries(spool, 0, u64::MAX).into_iter().map(|entry| entry.text).collect()
}

#[test]
fn an_unfinished_line_is_invisible_until_it_ends() {
    let mut spool = spool(100);
    spool.receive(MAIN, Stream::Stdout, b"a\nhal").unwrap();
    spool.receive(MAIN, Stream::Stderr, b"\xff\n").unwrap();
    assert_eq!(spool.published(MAIN).cursor, OutputCursor(0));
    assert_eq!(texts(&mut spool), ["a\n", "\u{fffd}\n"]);
    spool.receive(MAIN, Stream::Stdout, b"f").unwrap();
    spool.end_line(MAIN, Stream::Stdout).unwrap();
    spool.receive(MAIN, Stream::Stdout, b"next\n").unwrap();
    assert_eq!(texts(&mut spool), ["a\n", "\u{fffd}\n", "half", "next\n"]);
}

#[test]
fn the_line_that_would_pass_the_quota_is_not_stored_in_part() {
    let input = b"abc\ndef\nghi\n";
    for split in 0..=input.len() {
        let mut spool = spool(11);
        let outcome =
            [&input[..split], &input[split..]].iter().try_for_each(|part| spool.receive(MAIN, Stream::Stdout, part));
        assert!(matches!(outcome, Err(SpoolError::Quota(11))));
        assert!(matches!(spool.receive(MAIN, Stream::Stderr, b"\n"), Err(SpoolError::Ended)));
        assert_eq!(texts(&mut spool), ["abc\n", "def\n"]);
    }
}

#[test]
fn output_may_fill_the_quota_exactly_and_both_streams_share_it() {
    let mut spool = spool(6);
    spool.receive(MAIN, Stream::Stdout, b"ab").unwrap();
    spool.receive(MAIN, Stream::Stderr, b"cdefg\n").unwrap();
    assert!(matches!(spool.end_line(MAIN, Stream::Stdout), Err(SpoolError::Quota(6))));
    assert_eq!(texts(&mut spool), ["cdefg\n"]);
}

#[test]
fn the_other_stream_comes_between_the_parts_of_a_line_only_past_8_mib() {
    for (bytes, is_published_early) in [(8 << 20, false), ((8 << 20) + 4, true)] {
        let (mut spool, line) = (spool(u64::MAX), "🙂".repeat(bytes / 4));
        spool.receive(MAIN, Stream::Stdout, line.as_bytes()).unwrap();
        spool.receive(MAIN, Stream::Stderr, b"between\n").unwrap();
        spool.receive(MAIN, Stream::Stdout, b"\n").unwrap();
        spool.commit().unwrap();
        let mut all = entries(&spool, 0, u64::MAX);
        let between = all.iter().position(|entry| entry.stream == Stream::Stderr).unwrap();
        assert_eq!((between > 0, all.remove(between).continued), (is_published_early, false));
        assert!(
            all.iter().all(|entry| entry.text.len() <= ENTRY_BYTES && entry.continued != entry.text.ends_with('\n'))
        );
        assert!(all.into_iter().map(|entry| entry.text).collect::<String>() == line + "\n");
    }
}

#[test]
fn a_cursor_past_the_end_is_refused() {
    let spool = spool(10);
    let refused = spool.reader().replay(MAIN, spool.published(MAIN), OutputCursor(1));
    assert!(matches!(refused, Err(SpoolError::PastTheEnd { .. })));
}

fn line() -> impl Strategy<Value = String> {
    (prop::sample::select(vec!["x", "é", "🙂"]), prop_oneof![0..4usize, 2000..30_000usize])
        .prop_map(|(character, count)| format!("-{}\n", character.repeat(count)))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_split_and_any_cursor_give_the_same_entries(lines in prop::collection::vec(line(), 1..20), split in 1..50_000usize) {
        let (mut spool, other, text) = (spool(u64::MAX), Channel(2), lines.concat());
        spool.open_channel(other, Extent::default(), u64::MAX);
        for part in text.as_bytes().chunks(split.max(text.len() / 50)) {
            spool.receive(MAIN, Stream::Stdout, part).unwrap();
            spool.receive(other, Stream::Stdout, b"noise\n").unwrap();
            spool.commit().unwrap();
        }
        let all = entries(&spool, 0, u64::MAX);
        prop_assert_eq!(all.iter().map(|entry| &*entry.text).collect::<String>(), text);
        prop_assert_eq!(spool.reader().published_since(Position::START).unwrap().0[&MAIN], spool.published(MAIN));
        for (index, entry) in all.iter().enumerate() {
            prop_assert!(entry.text.len() <= ENTRY_BYTES && entry.continued != entry.text.ends_with('\n'));
            prop_assert_eq!(&entries(&spool, index as u64, 1)[..], &all[index..=index]);
        }
    }
}
