//! Public-key operations, on AWS-LC. A key is plain bytes in the heap, and is parsed anew for each use.

mod curves;
mod formats;
mod rsa;

use std::fmt::Display;

use cellkeep_guest::{Access, OpError, OpResult, OpTable, OpValue, record};
use serde::Deserialize;
use serde_bytes::ByteBuf;

use self::curves::Curve;

#[derive(Deserialize)]
struct Key {
    /// There is none for RSA.
    curve: Option<Curve>,
    /// An uncompressed point, or PKCS #1's `RSAPublicKey`.
    public: ByteBuf,
    /// A scalar, a seed, or PKCS #1's `RSAPrivateKey`.
    private: Option<ByteBuf>,
}

impl Key {
    fn from_public(curve: Option<Curve>, public: &[u8]) -> OpResult<Self> {
        curve.map_or_else(|| rsa::check_public(public), |curve| curve.check_public(public))?;
        Ok(Self { curve, public: ByteBuf::from(public), private: None })
    }

    /// The public half is always derived, so the two cannot disagree.
    fn from_private(curve: Option<Curve>, private: &[u8]) -> OpResult<Self> {
        let (public, private) = match curve {
            Some(curve) => curve.pair_of(private)?,
            None => (rsa::public_of(private)?, private.to_vec()),
        };
        Ok(Self { curve, public: public.into(), private: Some(private.into()) })
    }

    fn private(&self) -> OpResult<&[u8]> {
        self.private.as_ref().map(|private| private.as_slice()).ok_or_else(|| invalid_key("it is not a private key"))
    }
}

impl From<Key> for OpValue {
    fn from(Key { curve, public, private }: Key) -> Self {
        record! { "curve": curve.map(Curve::name), "public": public.into_vec(), "private": private.map(ByteBuf::into_vec) }
    }
}

/// How to sign. What is signed is the digest, except for Ed25519, which takes the message.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Scheme {
    hash: Option<String>,
    /// RSA's padding is PSS if there is one, and otherwise that of PKCS #1 v1.5.
    salt: Option<rsa::Salt>,
    /// Whether ECDSA's two numbers stand side by side, and not in DER.
    is_fixed: bool,
}

/// With the code that Node gives for a key that it cannot read.
fn invalid_key(reason: impl Display) -> OpError {
    OpError::new(format_args!("Invalid key: {reason}")).with("code", "ERR_OSSL_UNSUPPORTED")
}

fn unsupported(what: impl Display) -> OpError {
    OpError::new(format_args!("cellkeep does not support {what}")).with("code", "ERR_FEATURE_UNAVAILABLE_ON_PLATFORM")
}

pub(super) fn register(table: &mut OpTable) {
    curves::register(table);
    formats::register(table);
    rsa::register(table);

    table.call("key.sign", Access::Pure, |_, (key, scheme, data): (Key, Scheme, ByteBuf)| match key.curve {
        Some(curve) => curve.sign(&key, &scheme, &data),
        None => rsa::sign(&key, &scheme, &data),
    });
    table.call("key.verify", Access::Pure, |_, (key, scheme, data, signature): (Key, Scheme, ByteBuf, ByteBuf)| {
        match key.curve {
            Some(curve) => curve.verify(&key.public, &scheme, &data, &signature),
            None => rsa::verify(&key.public, &scheme, &data, &signature),
        }
    });
}
