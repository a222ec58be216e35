//! Noticing when the value of a secret-like environment variable enters the heap.
//!
//! An export may come long after the caller has gone, so the heap keeps a list of such values. It never
//! gets one that it does not hold already: however a cell has read it, it came through here.

use std::cell::RefCell;
use std::rc::Rc;

use cellkeep_protocol::Caller;
use cellkeep_snapshot::secret_values;
use memchr::memmem::Finder;

use crate::quickjs::{JsResult, Realm};
use crate::{OpValue, scripts};

/// What earlier callers started may still bring their secrets, but a token that changes with each cell must not pile up.
const MOST_FROM_EARLIER_CALLERS: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct SecretWatch {
    caller: RefCell<Rc<Caller>>,
    /// The values that have not entered yet, the latest caller's first.
    unseen: RefCell<Vec<Finder<'static>>>,
}

impl SecretWatch {
    /// Starts to watch for that caller's secrets.
    pub(crate) fn meet(&self, caller: &Rc<Caller>) {
        if self.caller.replace(caller.clone()) == *caller {
            return;
        }
        let (values, mut unseen) = (secret_values(caller.variables()), self.unseen.borrow_mut());
        unseen.retain(|earlier| values.iter().all(|value| value.as_bytes() != earlier.needle()));
        unseen.truncate(MOST_FROM_EARLIER_CALLERS);
        unseen.splice(..0, values.iter().map(|value| Finder::new(value).into_owned()));
    }

    /// Has the heap remember the secrets in what an op is about to give it.
    pub(crate) fn check(&self, realm: Realm, data: &OpValue) -> JsResult<()> {
        if self.unseen.borrow().is_empty() {
            return Ok(());
        }
        match data {
            OpValue::Text(text) => self.check_bytes(realm, text.as_bytes()),
            OpValue::Bytes(bytes) => self.check_bytes(realm, bytes),
            OpValue::List(items) => items.iter().try_for_each(|item| self.check(realm, item)),
            OpValue::Record(fields) => fields.iter().try_for_each(|(_, field)| self.check(realm, field)),
            OpValue::Undefined | OpValue::Null | OpValue::Bool(_) | OpValue::Number(_) => Ok(()),
        }
    }

    pub(crate) fn check_bytes(&self, realm: Realm, bytes: &[u8]) -> JsResult<()> {
        loop {
            let Some(index) = self.unseen.borrow().iter().position(|value| value.find(bytes).is_some()) else {
                return Ok(());
            };
            let value = realm.string(&String::from_utf8_lossy(self.unseen.borrow()[index].needle()))?;
            scripts::call(realm, "guest/portable/secrets.js", "remember", value)?;
            self.unseen.borrow_mut().remove(index);
        }
    }
}
