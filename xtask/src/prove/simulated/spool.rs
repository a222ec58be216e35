//! The spool: two channels of numbered lines that arrive in pieces, one of them with a small quota.

use std::path::Path;
use std::sync::Arc;

use cellkeep_disk::SimulatedDisk;
use cellkeep_spool::{Channel, LogSpool, OutputCursor, Spool, SpoolError, Stream};
use fastrand::Rng;

use super::{Model, Outcome};

const QUOTAS: [u64; 2] = [u64::MAX, 1500];

#[derive(Debug, Clone, Default, Hash)]
pub(in crate::prove) struct Spools([Lines; 2]);

#[derive(Debug, Clone, Copy, Default, Hash)]
struct Lines {
    /// The highest cursor that anyone has been shown.
    published: u64,
    /// The last whole line inside the quota that the spool has been given.
    given: u64,
}

fn line(channel: usize, cursor: u64) -> (Stream, String) {
    let stream = if cursor.is_multiple_of(3) { Stream::Stderr } else { Stream::Stdout };
    (stream, format!("{channel} {cursor} {}\n", "é".repeat(cursor as usize * 97 % 300)))
}

/// A channel's producer, which may be in the middle of a line.
struct Producer {
    index: usize,
    lines: u64,
    sent_of_line: usize,
    bytes: u64,
}

impl Producer {
    fn send(&mut self, spool: &mut LogSpool, model: &mut Lines, rng: &mut Rng) -> Result<(), SpoolError> {
        let (stream, text) = line(self.index, self.lines + 1);
        let rest = &text.as_bytes()[self.sent_of_line..];
        let piece = if rng.u8(..3) == 0 { &rest[..rng.usize(..rest.len())] } else { rest };
        self.sent_of_line = (self.sent_of_line + piece.len()) % text.len();
        self.bytes += piece.len() as u64;
        if piece.len() == rest.len() && self.bytes <= QUOTAS[self.index] {
            self.lines += 1;
            model.given = model.given.max(self.lines);
        }
        spool.receive(Channel(self.index as u64), stream, piece)
    }
}

impl Model for Spools {
    const STEPS: usize = 8;

    fn live(&mut self, disk: &SimulatedDisk, rng: &mut Rng, steps: usize) -> Outcome {
        let (mut spool, _) = LogSpool::open(Arc::new(disk.clone()), Path::new("/output"))?;
        let mut producers = Vec::new();
        for (index, model) in self.0.iter_mut().enumerate() {
            let channel = Channel(index as u64);
            let extent = spool.reader().published(channel)?;
            let OutputCursor(last) = extent.cursor;
            for after in [0, rng.u64(..=last)] {
                let page = spool.reader().replay(channel, extent, OutputCursor(after))?.page(u64::MAX)?;
                let found = page.entries.into_iter().map(|entry| (entry.stream, entry.text));
                assert!(found.eq((after + 1..=last).map(|cursor| line(index, cursor))), "a line is wrong or not whole");
            }
            assert!(last >= model.published, "a published line is lost: {last} and {model:?}");
            assert!(last <= model.given, "a line came from nowhere: {last} and {model:?}");
            model.published = last;
            spool.open_channel(channel, extent, QUOTAS[index]);
            producers.push(Producer { index, lines: last, sent_of_line: 0, bytes: extent.bytes });
        }

        let mut has_failed = false;
        for _ in 0..steps {
            for _ in 0..rng.usize(1..10) {
                let index = rng.usize(..producers.len());
                let sent = producers[index].send(&mut spool, &mut self.0[index], rng);
                has_failed |= matches!(sent, Err(SpoolError::Log(_)));
            }
            has_failed |= spool.commit().is_err();
            for (producer, model) in producers.iter().zip(&mut self.0) {
                let published = spool.published(Channel(producer.index as u64));
                assert!(published.bytes <= QUOTAS[producer.index], "a channel has passed its quota");
                assert!(published.cursor.0 <= producer.lines, "an unfinished line was published");
                assert!(has_failed || published.cursor.0 == producer.lines, "a whole line was not published");
                model.published = published.cursor.0;
            }
        }
        Ok(())
    }
}
