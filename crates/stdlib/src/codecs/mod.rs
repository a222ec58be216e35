//! Ops for `node:crypto`, `crypto.subtle` and `node:zlib`.

mod aes;
mod compression;
mod hash;
mod keys;

use cellkeep_guest::{Access, OpError, OpResult, OpTable};
use serde_bytes::ByteBuf;
use subtle::ConstantTimeEq;

pub(crate) use self::compression::ContentDecoder;

/// No generator is kept, least of all in the heap, where forks would repeat each other.
fn random(length: usize) -> OpResult<Vec<u8>> {
    let mut bytes = vec![0; length];
    getrandom::fill(&mut bytes).map_err(OpError::new)?;
    Ok(bytes)
}

pub(crate) fn register(table: &mut OpTable) {
    aes::register(table);
    compression::register(table);
    hash::register(table);
    keys::register(table);

    table.call("crypto.random", Access::Pure, |_, (length,): (usize,)| random(length));
    table.call("crypto.equal", Access::Pure, |_, (a, b): (ByteBuf, ByteBuf)| Ok(bool::from(a.ct_eq(&b))));
}
