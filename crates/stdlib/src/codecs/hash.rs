//! Hashes and what is built on them. A half-fed hash travels as its serialised state, so that it is saved with the heap.

use std::marker::PhantomData;

use cellkeep_guest::{Access, OpError, OpResult, OpTable, OpValue, record};
use hmac::SimpleHmac;
use serde_bytes::ByteBuf;
use sha2::Digest;
use sha2::digest::common::BlockSizeUser;
use sha2::digest::common::hazmat::SerializableState;

const ALGORITHMS: &[(&str, &dyn Algorithm)] = &[
    ("md5", &Using::<md5::Md5>(PhantomData)),
    ("sha1", &Using::<sha1::Sha1>(PhantomData)),
    ("sha224", &Using::<sha2::Sha224>(PhantomData)),
    ("sha256", &Using::<sha2::Sha256>(PhantomData)),
    ("sha3-224", &Using::<sha3::Sha3_224>(PhantomData)),
    ("sha3-256", &Using::<sha3::Sha3_256>(PhantomData)),
    ("sha3-384", &Using::<sha3::Sha3_384>(PhantomData)),
    ("sha3-512", &Using::<sha3::Sha3_512>(PhantomData)),
    ("sha384", &Using::<sha2::Sha384>(PhantomData)),
    ("sha512", &Using::<sha2::Sha512>(PhantomData)),
    ("sha512-224", &Using::<sha2::Sha512_224>(PhantomData)),
    ("sha512-256", &Using::<sha2::Sha512_256>(PhantomData)),
];

/// A state, or `None` for a hash that has had no input.
type State = Option<ByteBuf>;

trait Algorithm {
    fn describe(&self, name: &str) -> OpValue;
    fn update(&self, state: State, data: &[u8]) -> OpResult<Vec<u8>>;
    fn finish(&self, state: State, data: &[u8]) -> OpResult<Vec<u8>>;
    /// The states of HMAC's inner and outer hashes (RFC 2104). The `hmac` crate's own cannot be serialised.
    fn key_hmac(&self, key: &[u8]) -> [Vec<u8>; 2];
    fn pbkdf2(&self, password: &[u8], salt: &[u8], rounds: u32, key: &mut [u8]) -> OpResult<()>;
    fn hkdf(&self, secret: &[u8], salt: &[u8], info: &[u8], key: &mut [u8]) -> OpResult<()>;
}

struct Using<D>(PhantomData<D>);

fn resume<D: Digest + SerializableState>(state: State, data: &[u8]) -> OpResult<D> {
    let hash = match state {
        None => Some(D::new()),
        Some(bytes) => bytes.as_slice().try_into().ok().and_then(|state| D::deserialize(state).ok()),
    };
    Ok(hash.ok_or_else(|| OpError::new("the state of the hash is damaged"))?.chain_update(data))
}

impl<D: Digest + BlockSizeUser + SerializableState + Clone> Algorithm for Using<D> {
    fn describe(&self, name: &str) -> OpValue {
        record! { "name": name, "blockBytes": D::block_size() }
    }

    fn update(&self, state: State, data: &[u8]) -> OpResult<Vec<u8>> {
        Ok(resume::<D>(state, data)?.serialize().to_vec())
    }

    fn finish(&self, state: State, data: &[u8]) -> OpResult<Vec<u8>> {
        Ok(resume::<D>(state, data)?.finalize().to_vec())
    }

    fn key_hmac(&self, key: &[u8]) -> [Vec<u8>; 2] {
        let mut block = if key.len() > D::block_size() { D::digest(key).to_vec() } else { key.to_vec() };
        block.resize(D::block_size(), 0);
        [0x36, 0x5c].map(|pad| {
            let padded: Vec<u8> = block.iter().map(|byte| byte ^ pad).collect();
            D::new_with_prefix(padded).serialize().to_vec()
        })
    }

    fn pbkdf2(&self, password: &[u8], salt: &[u8], rounds: u32, key: &mut [u8]) -> OpResult<()> {
        pbkdf2::pbkdf2::<SimpleHmac<D>>(password, salt, rounds, key).map_err(OpError::new)
    }

    fn hkdf(&self, secret: &[u8], salt: &[u8], info: &[u8], key: &mut [u8]) -> OpResult<()> {
        hkdf::SimpleHkdf::<D>::new(Some(salt), secret)
            .expand(info, key)
            .map_err(|_| OpError::of_kind("RangeError", "Invalid key length").with("code", "ERR_CRYPTO_INVALID_KEYLEN"))
    }
}

fn algorithm(name: &str) -> OpResult<&'static dyn Algorithm> {
    let found = ALGORITHMS.iter().find(|(known, _)| *known == name);
    found.map(|&(_, algorithm)| algorithm).ok_or_else(|| OpError::new(format_args!("there is no hash named {name}")))
}

fn derive_key(length: usize, fill: impl FnOnce(&mut [u8]) -> OpResult<()>) -> OpResult<Vec<u8>> {
    let mut key = vec![0; length];
    if length > 0 {
        fill(&mut key)?;
    }
    Ok(key)
}

pub(super) fn register(table: &mut OpTable) {
    table.call("hash.algorithms", Access::Pure, |_, ()| {
        Ok(ALGORITHMS.iter().map(|(name, algorithm)| algorithm.describe(name)).collect::<OpValue>())
    });
    table.call("hash.update", Access::Pure, |_, (name, state, data): (String, State, ByteBuf)| {
        algorithm(&name)?.update(state, &data)
    });
    table.call("hash.finish", Access::Pure, |_, (name, state, data): (String, State, ByteBuf)| {
        algorithm(&name)?.finish(state, &data)
    });
    table.call("hash.keyHmac", Access::Pure, |_, (name, key): (String, ByteBuf)| {
        Ok(OpValue::from_iter(algorithm(&name)?.key_hmac(&key)))
    });
    table.call(
        "hash.pbkdf2",
        Access::Pure,
        |_, (name, password, salt, rounds, length): (String, ByteBuf, ByteBuf, u32, usize)| {
            derive_key(length, |key| algorithm(&name)?.pbkdf2(&password, &salt, rounds, key))
        },
    );
    table.call(
        "hash.hkdf",
        Access::Pure,
        |_, (name, secret, salt, info, length): (String, ByteBuf, ByteBuf, ByteBuf, usize)| {
            derive_key(length, |key| algorithm(&name)?.hkdf(&secret, &salt, &info, key))
        },
    );
    table.call(
        "hash.scrypt",
        Access::Pure,
        |_, (password, salt, log_cost, block_size, lanes, length): (ByteBuf, ByteBuf, u8, u32, u32, usize)| {
            let parameters = scrypt::Params::new(log_cost, block_size, lanes).map_err(OpError::new)?;
            derive_key(length, |key| scrypt::scrypt(&password, &salt, &parameters, key).map_err(OpError::new))
        },
    );
}
