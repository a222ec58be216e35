//! RSA: keys, signatures and encryption.

use aws_lc_rs::digest::{self, Digest};
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{
    self, KeyPair, KeySize, OaepAlgorithm, OaepPrivateDecryptingKey, OaepPublicEncryptingKey, Pkcs1PublicEncryptingKey,
    PrivateDecryptingKey, PublicEncryptingKey, RsaParameters, RsaPssSaltLength, RsaSignaturePadding,
};
use aws_lc_rs::signature::{self, RsaSignatureEncoding, VerificationAlgorithm};
use cellkeep_guest::{Access, OpError, OpResult, OpTable, OpValue};
use pkcs1::der::asn1::UintRef;
use pkcs1::der::{self, Decode, Encode};
use pkcs1::{RsaPrivateKeyRef, RsaPublicKeyRef};
use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::{Key, Scheme, formats, invalid_key, unsupported};

/// The length of PSS's salt.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Salt {
    Digest,
    /// The most that fits when signing, and whatever the signer chose when verifying.
    Any,
    #[serde(untagged)]
    Bytes(u16),
}

impl From<Salt> for RsaPssSaltLength {
    fn from(salt: Salt) -> Self {
        match salt {
            Salt::Digest => Self::Digest,
            Salt::Any => Self::Max,
            Salt::Bytes(length) => Self::Custom(length),
        }
    }
}

pub(super) fn check_public(public: &[u8]) -> OpResult<()> {
    RsaPublicKeyRef::from_der(public).map(drop).map_err(invalid_key)
}

pub(super) fn public_of(private: &[u8]) -> OpResult<Vec<u8>> {
    RsaPrivateKeyRef::from_der(private).map_err(invalid_key)?.public_key().to_der().map_err(invalid_key)
}

/// `n` and `e`, and for a private key `d`, `p`, `q`, `dp`, `dq` and `qi`.
fn to_numbers(key: &Key) -> OpResult<Vec<UintRef<'_>>> {
    let Some(private) = &key.private else {
        let key = RsaPublicKeyRef::from_der(&key.public).map_err(invalid_key)?;
        return Ok(vec![key.modulus, key.public_exponent]);
    };
    let RsaPrivateKeyRef {
        modulus: n,
        public_exponent: e,
        private_exponent: d,
        prime1: p,
        prime2: q,
        exponent1: dp,
        exponent2: dq,
        coefficient: qi,
        ..
    } = RsaPrivateKeyRef::from_der(private).map_err(invalid_key)?;
    Ok(vec![n, e, d, p, q, dp, dq, qi])
}

fn from_numbers(numbers: &[ByteBuf]) -> OpResult<Key> {
    let numbers: Vec<_> = numbers.iter().map(|n| UintRef::new(n)).collect::<der::Result<_>>().map_err(invalid_key)?;
    match numbers[..] {
        [modulus, public_exponent] => {
            Key::from_public(None, &RsaPublicKeyRef { modulus, public_exponent }.to_der().map_err(invalid_key)?)
        }
        [modulus, public_exponent, private_exponent, prime1, prime2, exponent1, exponent2, coefficient] => {
            let key = RsaPrivateKeyRef {
                modulus,
                public_exponent,
                private_exponent,
                prime1,
                prime2,
                exponent1,
                exponent2,
                coefficient,
                other_prime_infos: None,
            };
            Key::from_private(None, &key.to_der().map_err(invalid_key)?)
        }
        _ => Err(invalid_key("some of its numbers are missing")),
    }
}

/// The length of the modulus, if AWS-LC works with it. It would give no reason, and call a good signature bad.
fn usable_bytes(public: &[u8]) -> OpResult<u16> {
    match RsaParameters::public_modulus_len(public).map_err(invalid_key)? {
        bits @ 2048..=8192 => Ok(bits.div_ceil(8) as u16),
        bits => Err(unsupported(format_args!("RSA keys of {bits} bits: they must have 2048 to 8192"))),
    }
}

fn generate(bits: u32) -> OpResult<Key> {
    let sizes = [KeySize::Rsa2048, KeySize::Rsa3072, KeySize::Rsa4096, KeySize::Rsa8192];
    let size = sizes.into_iter().find(|size| size.len() * 8 == bits as usize);
    let size =
        size.ok_or_else(|| unsupported(format_args!("making RSA keys of {bits} bits: use 2048, 3072, 4096 or 8192")))?;
    formats::from_pkcs8(KeyPair::generate(size).and_then(|pair| pair.as_der()).map_err(OpError::new)?.as_ref())
}

impl Scheme {
    fn padding(&self) -> RsaSignaturePadding {
        if self.salt.is_some() { RsaSignaturePadding::PSS } else { RsaSignaturePadding::PKCS1 }
    }

    fn digest(&self, bytes: &[u8]) -> OpResult<Digest> {
        let hash = match self.hash.as_deref() {
            Some("sha1") => &digest::SHA1_FOR_LEGACY_USE_ONLY,
            Some("sha224") => &digest::SHA224,
            Some("sha256") => &digest::SHA256,
            Some("sha384") => &digest::SHA384,
            Some("sha512") => &digest::SHA512,
            Some("sha512-256") => &digest::SHA512_256,
            Some("sha3-256") => &digest::SHA3_256,
            Some("sha3-384") => &digest::SHA3_384,
            Some("sha3-512") => &digest::SHA3_512,
            _ => return Err(self.refusal()),
        };
        Digest::import_less_safe(bytes, hash).map_err(OpError::new)
    }

    fn refusal(&self) -> OpError {
        unsupported(format_args!("RSA signatures with {}: use sha256", self.hash.as_deref().unwrap_or("no hash")))
    }
}

pub(super) fn sign(key: &Key, scheme: &Scheme, digest: &[u8]) -> OpResult<Vec<u8>> {
    let (digest, mut signature) = (scheme.digest(digest)?, vec![0; usable_bytes(&key.public)?.into()]);
    let encoding = RsaSignatureEncoding::get(scheme.padding(), digest.algorithm()).ok_or_else(|| scheme.refusal())?;
    let salted = scheme.salt.map(|salt| encoding.copy_with_pss_salt_length(salt.into()));
    let pair = KeyPair::from_der(key.private()?).map_err(invalid_key)?;
    pair.sign_digest(salted.as_ref().unwrap_or(encoding), &digest, &mut signature).map_err(|_| too_large())?;
    Ok(signature)
}

pub(super) fn verify(public: &[u8], scheme: &Scheme, digest: &[u8], signature: &[u8]) -> OpResult<bool> {
    let (digest, key_bytes) = (scheme.digest(digest)?, usable_bytes(public)?);
    let parameters = match RsaParameters::get(scheme.padding(), digest.algorithm(), KeySize::Rsa2048) {
        Some(parameters) => parameters,
        None if scheme.salt.is_none() => &signature::RSA_PKCS1_2048_8192_SHA1_FOR_LEGACY_USE_ONLY,
        None => return Err(scheme.refusal()),
    };
    let holds = |parameters: &RsaParameters| parameters.verify_digest_sig(public, &digest, signature).is_ok();
    let holds_with = |salt: Salt| holds(&parameters.copy_with_pss_salt_length(salt.into()));
    Ok(match scheme.salt {
        None => holds(parameters),
        // The library must be told the length, so each is tried, starting with the usual two.
        Some(Salt::Any) => [Salt::Any, Salt::Digest].into_iter().chain((0..key_bytes).map(Salt::Bytes)).any(holds_with),
        Some(salt) => holds_with(salt),
    })
}

fn too_large() -> OpError {
    OpError::new("data too large for key size").with("code", "ERR_OSSL_RSA_DATA_TOO_LARGE_FOR_KEY_SIZE")
}

#[derive(Debug, Deserialize)]
struct Oaep {
    hash: String,
    label: Option<ByteBuf>,
}

impl Oaep {
    fn algorithm(&self) -> OpResult<&'static OaepAlgorithm> {
        match self.hash.as_str() {
            "sha1" => Ok(&rsa::OAEP_SHA1_MGF1SHA1),
            "sha256" => Ok(&rsa::OAEP_SHA256_MGF1SHA256),
            "sha384" => Ok(&rsa::OAEP_SHA384_MGF1SHA384),
            "sha512" => Ok(&rsa::OAEP_SHA512_MGF1SHA512),
            other => Err(unsupported(format_args!("OAEP with {other}"))),
        }
    }

    fn label(&self) -> Option<&[u8]> {
        self.label.as_ref().map(|label| label.as_slice())
    }
}

/// Without OAEP, the padding is that of PKCS #1 v1.5.
fn encrypt(key: &Key, oaep: Option<Oaep>, data: &[u8]) -> OpResult<Vec<u8>> {
    let mut output = vec![0; usable_bytes(&key.public)?.into()];
    let key = PublicEncryptingKey::from_der(&formats::spki(key).map_err(invalid_key)?).map_err(invalid_key)?;
    let outcome = match oaep {
        Some(oaep) => {
            let key = OaepPublicEncryptingKey::new(key).map_err(invalid_key)?;
            key.encrypt(oaep.algorithm()?, data, &mut output, oaep.label())
        }
        None => Pkcs1PublicEncryptingKey::new(key).map_err(invalid_key)?.encrypt(data, &mut output),
    };
    Ok(outcome.map_err(|_| too_large())?.to_vec())
}

fn decrypt(key: &Key, oaep: &Oaep, data: &[u8]) -> OpResult<Vec<u8>> {
    let mut output = vec![0; usable_bytes(&key.public)?.into()];
    let der = formats::pkcs8(key, key.private()?).map_err(invalid_key)?;
    let key = OaepPrivateDecryptingKey::new(PrivateDecryptingKey::from_pkcs8(&der).map_err(invalid_key)?);
    let outcome = key.map_err(invalid_key)?.decrypt(oaep.algorithm()?, data, &mut output, oaep.label());
    let failure = |_| OpError::new("oaep decoding error").with("code", "ERR_OSSL_RSA_OAEP_DECODING_ERROR");
    Ok(outcome.map_err(failure)?.to_vec())
}

pub(super) fn register(table: &mut OpTable) {
    // Finding primes can take seconds, during which the cell must be able to stop.
    table.call("rsa.generate", Access::Pure, |context, (bits,): (u32,)| {
        context
            .block_on(async move { tokio::task::spawn_blocking(move || generate(bits)).await.map_err(OpError::new)? })
    });
    table.call("rsa.toNumbers", Access::Pure, |_, (key,): (Key,)| {
        Ok(to_numbers(&key)?.iter().map(|number| number.as_bytes().to_vec()).collect::<OpValue>())
    });
    table.call("rsa.fromNumbers", Access::Pure, |_, (numbers,): (Vec<ByteBuf>,)| from_numbers(&numbers));
    table.call("rsa.encrypt", Access::Pure, |_, (key, oaep, data): (Key, Option<Oaep>, ByteBuf)| {
        encrypt(&key, oaep, &data)
    });
    table.call("rsa.decrypt", Access::Pure, |_, (key, oaep, data): (Key, Oaep, ByteBuf)| decrypt(&key, &oaep, &data));
}
