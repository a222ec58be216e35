//! Keys in DER.

use cellkeep_guest::{Access, OpError, OpResult, OpTable};
use pkcs8::der::asn1::{AnyRef, BitStringRef, OctetStringRef};
use pkcs8::der::{self, Decode, Encode};
use pkcs8::pkcs5::pbes2::Parameters;
use pkcs8::{
    AlgorithmIdentifierRef, EncryptedPrivateKeyInfoRef, ObjectIdentifier, PrivateKeyInfoRef, SubjectPublicKeyInfoRef,
};
use rustls::pki_types::CertificateDer;
use rustls::server::ParsedCertificate;
use sec1::{EcParameters, EcPrivateKey};
use serde::Deserialize;
use serde_bytes::{ByteArray, ByteBuf};

use super::curves::Curve;
use super::{Key, invalid_key, unsupported};

/// It has the curve as its parameter (RFC 5480).
const EC_OID: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");
/// As many as Node uses, since whoever reads the key pays for them at each use.
const PBKDF2_ROUNDS: u32 = 2048;

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Structure {
    Spki,
    Pkcs1,
    Pkcs8,
    Sec1,
    Certificate,
}

fn curve_with(oid: ObjectIdentifier) -> OpResult<Curve> {
    let curve = Curve::ALL.into_iter().find(|curve| curve.oid() == oid);
    curve.ok_or_else(|| unsupported(format_args!("keys of the algorithm or curve {oid}")))
}

fn curve_of(algorithm: &AlgorithmIdentifierRef<'_>) -> OpResult<Option<Curve>> {
    match algorithm.oid {
        pkcs1::ALGORITHM_OID => Ok(None),
        EC_OID => curve_with(algorithm.parameters_oid().map_err(invalid_key)?).map(Some),
        other => curve_with(other).map(Some),
    }
}

fn with_algorithm<T>(curve: Option<Curve>, work: impl FnOnce(AlgorithmIdentifierRef<'_>) -> T) -> T {
    let Some(curve) = curve else { return work(pkcs1::ALGORITHM_ID) };
    let oid = curve.oid();
    work(if curve.is_25519() {
        AlgorithmIdentifierRef { oid, parameters: None }
    } else {
        AlgorithmIdentifierRef { oid: EC_OID, parameters: Some(AnyRef::from(&oid)) }
    })
}

fn from_spki(der: &[u8]) -> OpResult<Key> {
    let info = SubjectPublicKeyInfoRef::from_der(der).map_err(invalid_key)?;
    Key::from_public(curve_of(&info.algorithm)?, info.subject_public_key.raw_bytes())
}

pub(super) fn from_pkcs8(der: &[u8]) -> OpResult<Key> {
    let info = PrivateKeyInfoRef::from_der(der).map_err(invalid_key)?;
    let (curve, inner) = (curve_of(&info.algorithm)?, info.private_key.as_bytes());
    let private = match curve {
        None => inner,
        Some(curve) if curve.is_25519() => <&OctetStringRef>::from_der(inner).map_err(invalid_key)?.as_bytes(),
        Some(_) => EcPrivateKey::from_der(inner).map_err(invalid_key)?.private_key,
    };
    Key::from_private(curve, private)
}

fn decrypt(info: &EncryptedPrivateKeyInfoRef<'_>, passphrase: Option<ByteBuf>) -> OpResult<Key> {
    let missing = || OpError::of_kind("TypeError", "Passphrase required for encrypted key");
    let passphrase = passphrase.ok_or_else(|| missing().with("code", "ERR_MISSING_PASSPHRASE"))?;
    let wrong = |error| {
        OpError::new(format_args!("bad decrypt: the passphrase is wrong, or the cipher is not AES ({error})"))
            .with("code", "ERR_OSSL_BAD_DECRYPT")
    };
    from_pkcs8(info.decrypt(passphrase).map_err(wrong)?.as_bytes())
}

fn decode(structure: Structure, der: &[u8], passphrase: Option<ByteBuf>) -> OpResult<Key> {
    match structure {
        Structure::Spki => from_spki(der),
        Structure::Pkcs1 => Key::from_public(None, der).or_else(|_| Key::from_private(None, der)),
        Structure::Pkcs8 => match EncryptedPrivateKeyInfoRef::from_der(der) {
            Ok(info) => decrypt(&info, passphrase),
            Err(_) => from_pkcs8(der),
        },
        Structure::Sec1 => {
            let key = EcPrivateKey::from_der(der).map_err(invalid_key)?;
            let oid =
                key.parameters.and_then(EcParameters::named_curve).ok_or_else(|| invalid_key("it names no curve"))?;
            Key::from_private(Some(curve_with(oid)?), key.private_key)
        }
        Structure::Certificate => {
            let der = CertificateDer::from(der);
            from_spki(&ParsedCertificate::try_from(&der).map_err(invalid_key)?.subject_public_key_info())
        }
    }
}

pub(super) fn spki(key: &Key) -> der::Result<Vec<u8>> {
    let subject_public_key = BitStringRef::from_bytes(&key.public)?;
    with_algorithm(key.curve, |algorithm| SubjectPublicKeyInfoRef { algorithm, subject_public_key }.to_der())
}

pub(super) fn sec1(private_key: &[u8], curve: Option<Curve>, public_key: Option<&[u8]>) -> der::Result<Vec<u8>> {
    EcPrivateKey { private_key, parameters: curve.map(|curve| curve.oid().into()), public_key }.to_der()
}

pub(super) fn pkcs8(key: &Key, private: &[u8]) -> der::Result<Vec<u8>> {
    let inner = match key.curve {
        None => private.to_vec(),
        Some(curve) if curve.is_25519() => OctetStringRef::new(private)?.to_der()?,
        Some(_) => sec1(private, None, Some(&key.public))?,
    };
    let inner = OctetStringRef::new(&inner)?;
    with_algorithm(key.curve, |algorithm| PrivateKeyInfoRef::new(algorithm, inner).to_der())
}

fn encode(structure: Structure, key: &Key) -> OpResult<Vec<u8>> {
    let der = match structure {
        Structure::Spki => spki(key),
        Structure::Pkcs1 => Ok(key.private.as_ref().unwrap_or(&key.public).to_vec()),
        Structure::Pkcs8 => pkcs8(key, key.private()?),
        Structure::Sec1 => sec1(key.private()?, key.curve, Some(&key.public)),
        Structure::Certificate => return Err(unsupported("making certificates")),
    };
    der.map_err(invalid_key)
}

/// PKCS #8, under a passphrase.
fn encrypt(der: &[u8], cipher: &str, passphrase: &[u8], salt: &[u8], iv: [u8; 16]) -> OpResult<Vec<u8>> {
    let parameters = match cipher {
        "aes-128-cbc" => Parameters::generate_pbkdf2_sha256_aes128cbc(PBKDF2_ROUNDS, salt, iv),
        "aes-256-cbc" => Parameters::generate_pbkdf2_sha256_aes256cbc(PBKDF2_ROUNDS, salt, iv),
        _ => return Err(unsupported(format_args!("encrypting a key with {cipher}: use aes-256-cbc"))),
    };
    let info = PrivateKeyInfoRef::from_der(der).map_err(invalid_key)?;
    let encrypted = info.encrypt_with_params(parameters.map_err(OpError::new)?, passphrase).map_err(OpError::new)?;
    Ok(encrypted.as_bytes().to_vec())
}

pub(super) fn register(table: &mut OpTable) {
    table.call("key.decode", Access::Pure, |_, (structure, der, passphrase): (Structure, ByteBuf, Option<ByteBuf>)| {
        decode(structure, &der, passphrase)
    });
    table.call("key.encode", Access::Pure, |_, (structure, key): (Structure, Key)| encode(structure, &key));
    table.call(
        "key.encrypt",
        Access::Pure,
        |_, (der, cipher, passphrase, salt, iv): (ByteBuf, String, ByteBuf, ByteBuf, ByteArray<16>)| {
            encrypt(&der, &cipher, &passphrase, &salt, *iv)
        },
    );
}
