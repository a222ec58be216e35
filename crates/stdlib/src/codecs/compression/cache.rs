//! Live coders that JavaScript can make again by replaying their input. They are no handles, since losing one loses nothing.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use cellkeep_guest::{Access, OpTable};
use serde_bytes::ByteBuf;

use super::coders::coder;
use super::{Coder, Flush, Settings};

/// This bounds what abandoned streams leave behind.
const CAPACITY: usize = 256;

/// Coders by JavaScript's ids, with the one that was used last at the back.
#[derive(Default)]
struct Cache(RefCell<VecDeque<(u64, Box<dyn Coder>)>>);

impl Cache {
    fn put(&self, id: u64, coder: Box<dyn Coder>) {
        let mut entries = self.0.borrow_mut();
        if entries.len() == CAPACITY {
            entries.pop_front();
        }
        entries.push_back((id, coder));
    }

    fn take(&self, id: u64) -> Option<Box<dyn Coder>> {
        let mut entries = self.0.borrow_mut();
        let index = entries.iter().rposition(|(known, _)| *known == id)?;
        entries.remove(index).map(|(_, coder)| coder)
    }
}

pub(super) fn register(table: &mut OpTable) {
    let cache = Rc::new(Cache::default());
    let (opened, closed) = (cache.clone(), cache.clone());
    table.call("zlib.openCached", Access::Pure, move |_, (id, settings): (u64, Settings)| {
        coder(settings).map(|coder| opened.put(id, coder))
    });
    table.call("zlib.closeCached", Access::Pure, move |_, (id,): (u64,)| Ok(closed.take(id).is_some()));
    table.call("zlib.stepCached", Access::Pure, move |_, (id, input, room): (u64, ByteBuf, usize)| {
        let Some(mut coder) = cache.take(id) else { return Ok(None) };
        let answer = coder.answer(&input, room, Flush::None)?;
        cache.put(id, coder);
        Ok(Some(answer))
    });
}
