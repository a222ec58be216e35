//! Elliptic curves: keys, signatures and key agreement.

use aws_lc_rs::agreement;
use aws_lc_rs::digest::{self, Digest};
use aws_lc_rs::encoding::AsBigEndian;
use aws_lc_rs::signature::{
    self, EcdsaKeyPair, EcdsaSigningAlgorithm, Ed25519KeyPair, KeyPair, ParsedPublicKey, VerificationAlgorithm,
};
use cellkeep_guest::{Access, OpError, OpResult, OpTable};
use pkcs8::ObjectIdentifier;
use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::{Key, Scheme, formats, invalid_key, unsupported};

/// The first byte of a point that has both coordinates.
const UNCOMPRESSED: u8 = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub(super) enum Curve {
    P256,
    P384,
    P521,
    Secp256k1,
    Ed25519,
    X25519,
}

impl TryFrom<String> for Curve {
    type Error = OpError;

    fn try_from(name: String) -> OpResult<Self> {
        Self::ALL.into_iter().find(|curve| curve.name() == name).ok_or_else(|| unsupported(format!("the curve {name}")))
    }
}

/// ECDSA on one curve, in one form of signature. AWS-LC ties each to a hash.
struct Ecdsa {
    algorithm: &'static EcdsaSigningAlgorithm,
    hash: &'static digest::Algorithm,
}

impl Ecdsa {
    /// ECDSA reads a digest as a number, cut to the size of the curve. This is that number, for a digest of any hash.
    fn digest(&self, bytes: &[u8]) -> OpResult<Digest> {
        let length = self.hash.output_len();
        Digest::import_less_safe(&pad(&bytes[..bytes.len().min(length)], length), self.hash).map_err(OpError::new)
    }
}

/// A big-endian number with as many leading zeros as give it that length. One that is too large stays longer.
fn pad(number: &[u8], length: usize) -> Vec<u8> {
    let number = &number[number.iter().take_while(|&&byte| byte == 0).count()..];
    [&vec![0; length.saturating_sub(number.len())], number].concat()
}

impl Curve {
    pub(super) const ALL: [Self; 6] =
        [Self::P256, Self::P384, Self::P521, Self::Secp256k1, Self::Ed25519, Self::X25519];

    /// As in a JSON Web Key.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::P256 => "P-256",
            Self::P384 => "P-384",
            Self::P521 => "P-521",
            Self::Secp256k1 => "secp256k1",
            Self::Ed25519 => "Ed25519",
            Self::X25519 => "X25519",
        }
    }

    pub(super) fn oid(self) -> ObjectIdentifier {
        ObjectIdentifier::new_unwrap(match self {
            Self::P256 => "1.2.840.10045.3.1.7",
            Self::P384 => "1.3.132.0.34",
            Self::P521 => "1.3.132.0.35",
            Self::Secp256k1 => "1.3.132.0.10",
            Self::Ed25519 => "1.3.101.112",
            Self::X25519 => "1.3.101.110",
        })
    }

    /// Whether its keys are 32 bytes with no structure (RFC 8410).
    pub(super) fn is_25519(self) -> bool {
        matches!(self, Self::Ed25519 | Self::X25519)
    }

    /// The length of a private key, and of a coordinate.
    fn bytes(self) -> usize {
        match self {
            Self::P384 => 48,
            Self::P521 => 66,
            _ => 32,
        }
    }

    fn ecdsa(self, is_fixed: bool) -> OpResult<Ecdsa> {
        let (der, fixed, hash) = match self {
            Self::P256 => (
                &signature::ECDSA_P256_SHA256_ASN1_SIGNING,
                &signature::ECDSA_P256_SHA256_FIXED_SIGNING,
                &digest::SHA256,
            ),
            Self::P384 => (
                &signature::ECDSA_P384_SHA384_ASN1_SIGNING,
                &signature::ECDSA_P384_SHA384_FIXED_SIGNING,
                &digest::SHA384,
            ),
            Self::P521 => (
                &signature::ECDSA_P521_SHA512_ASN1_SIGNING,
                &signature::ECDSA_P521_SHA512_FIXED_SIGNING,
                &digest::SHA512,
            ),
            Self::Secp256k1 => (
                &signature::ECDSA_P256K1_SHA256_ASN1_SIGNING,
                &signature::ECDSA_P256K1_SHA256_FIXED_SIGNING,
                &digest::SHA256,
            ),
            Self::Ed25519 | Self::X25519 => return Err(self.cannot("sign")),
        };
        Ok(Ecdsa { algorithm: if is_fixed { fixed } else { der }, hash })
    }

    fn agreement(self) -> OpResult<&'static agreement::Algorithm> {
        match self {
            Self::P256 => Ok(&agreement::ECDH_P256),
            Self::P384 => Ok(&agreement::ECDH_P384),
            Self::P521 => Ok(&agreement::ECDH_P521),
            Self::X25519 => Ok(&agreement::X25519),
            Self::Secp256k1 => Err(unsupported("key agreement on secp256k1")),
            Self::Ed25519 => Err(self.cannot("agree on a secret")),
        }
    }

    fn cannot(self, verb: &str) -> OpError {
        OpError::new(format_args!("An {} key cannot {verb}", self.name()))
            .with("code", "ERR_OSSL_EVP_OPERATION_NOT_SUPPORTED_FOR_THIS_KEYTYPE")
    }

    pub(super) fn check_public(self, public: &[u8]) -> OpResult<()> {
        let is_valid = if self.is_25519() {
            public.len() == self.bytes()
        } else if public.len() == 1 + self.bytes() {
            return Err(unsupported("keys with a compressed point"));
        } else {
            public.first() == Some(&UNCOMPRESSED)
                && ParsedPublicKey::new(&**self.ecdsa(false)?.algorithm, public).is_ok()
        };
        is_valid.then_some(()).ok_or_else(|| invalid_key(format_args!("it is not a point of {}", self.name())))
    }

    /// The public key, and the private key at its full length.
    pub(super) fn pair_of(self, private: &[u8]) -> OpResult<(Vec<u8>, Vec<u8>)> {
        let private = if self.is_25519() { private.to_vec() } else { pad(private, self.bytes()) };
        let public = match self {
            _ if private.len() != self.bytes() => None,
            Self::Ed25519 => {
                Ed25519KeyPair::from_seed_unchecked(&private).ok().map(|pair| pair.public_key().as_ref().to_vec())
            }
            Self::X25519 => agreement::PrivateKey::from_private_key(&agreement::X25519, &private)
                .ok()
                .and_then(|key| Some(key.compute_public_key().ok()?.as_ref().to_vec())),
            _ => {
                let der = formats::sec1(&private, Some(self), None).map_err(invalid_key)?;
                let pair = EcdsaKeyPair::from_private_key_der(self.ecdsa(false)?.algorithm, &der);
                pair.ok().map(|pair| pair.public_key().as_ref().to_vec())
            }
        };
        let public = public.ok_or_else(|| invalid_key(format_args!("it is not a private key of {}", self.name())))?;
        Ok((public, private))
    }

    fn generate(self) -> OpResult<Key> {
        if self.is_25519() {
            return Key::from_private(Some(self), &crate::codecs::random(self.bytes())?);
        }
        let pair = EcdsaKeyPair::generate(self.ecdsa(false)?.algorithm).map_err(OpError::new)?;
        Key::from_private(Some(self), pair.private_key().as_be_bytes().map_err(OpError::new)?.as_ref())
    }

    pub(super) fn sign(self, key: &Key, scheme: &Scheme, data: &[u8]) -> OpResult<Vec<u8>> {
        let signature = if self == Self::Ed25519 {
            Ed25519KeyPair::from_seed_unchecked(key.private()?).map_err(invalid_key)?.try_sign(data)
        } else {
            let ecdsa = self.ecdsa(scheme.is_fixed)?;
            let pair = EcdsaKeyPair::from_private_key_and_public_key(ecdsa.algorithm, key.private()?, &key.public);
            pair.map_err(invalid_key)?.sign_digest(&ecdsa.digest(data)?)
        };
        Ok(signature.map_err(OpError::new)?.as_ref().to_vec())
    }

    pub(super) fn verify(self, public: &[u8], scheme: &Scheme, data: &[u8], signature: &[u8]) -> OpResult<bool> {
        if self == Self::Ed25519 {
            return Ok(signature::ED25519.verify_sig(public, data, signature).is_ok());
        }
        let ecdsa = self.ecdsa(scheme.is_fixed)?;
        Ok(ecdsa.algorithm.verify_digest_sig(public, &ecdsa.digest(data)?, signature).is_ok())
    }

    fn agree(self, private: &[u8], peer: &[u8]) -> OpResult<Vec<u8>> {
        let algorithm = self.agreement()?;
        let key = agreement::PrivateKey::from_private_key(algorithm, private).map_err(invalid_key)?;
        let refusal = OpError::new("Public key is not valid for specified curve")
            .with("code", "ERR_CRYPTO_ECDH_INVALID_PUBLIC_KEY");
        agreement::agree(
            &key,
            agreement::UnparsedPublicKey::new(algorithm, peer),
            refusal,
            |secret| Ok(secret.to_vec()),
        )
    }
}

pub(super) fn register(table: &mut OpTable) {
    table.call("key.generateOnCurve", Access::Pure, |_, (curve,): (Curve,)| curve.generate());
    table.call("key.fromPoint", Access::Pure, |_, (curve, point): (Curve, ByteBuf)| {
        Key::from_public(Some(curve), &point)
    });
    table.call("key.fromCoordinates", Access::Pure, |_, (curve, x, y): (Curve, ByteBuf, ByteBuf)| {
        let [x, y] = [x, y].map(|number| pad(&number, curve.bytes()));
        Ok(Key::from_public(Some(curve), &[vec![UNCOMPRESSED], x, y].concat()).ok())
    });
    table.call("key.fromScalar", Access::Pure, |_, (curve, scalar): (Curve, ByteBuf)| {
        Key::from_private(Some(curve), &scalar)
    });
    table.call("key.agree", Access::Pure, |_, (curve, private, peer): (Curve, ByteBuf, ByteBuf)| {
        curve.agree(&private, &peer)
    });
}
