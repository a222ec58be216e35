//! The steps of AES's modes. JavaScript carries what lies between them: a chaining block, an offset or a running tag.

use aes::cipher::{
    BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InvalidLength, KeyInit, KeyIvInit,
    StreamCipher, StreamCipherSeek,
};
use aes::{Aes128, Aes192, Aes256, Block};
use cellkeep_guest::{Access, OpError, OpResult, OpTable};
use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use serde_bytes::{ByteArray, ByteBuf};

/// Evaluates the body with `$aes` as the cipher that fits the key.
macro_rules! with_aes {
    ($key:expr, $aes:ident => $body:expr) => {
        match $key.len() {
            16 => {
                type $aes = Aes128;
                $body
            }
            24 => {
                type $aes = Aes192;
                $body
            }
            _ => {
                type $aes = Aes256;
                $body
            }
        }
    };
}

/// Works on the whole blocks of `data`: in CBC mode with a chaining block, and in ECB mode without.
fn transform_blocks(key: &[u8], chain: Option<&[u8]>, encrypts: bool, data: &mut [u8]) -> Result<(), InvalidLength> {
    let (blocks, _) = Block::slice_as_chunks_mut(data);
    with_aes!(key, Aes => match (chain, encrypts) {
        (None, true) => Aes::new_from_slice(key)?.encrypt_blocks(blocks),
        (None, false) => Aes::new_from_slice(key)?.decrypt_blocks(blocks),
        (Some(chain), true) => cbc::Encryptor::<Aes>::new_from_slices(key, chain)?.encrypt_blocks(blocks),
        (Some(chain), false) => cbc::Decryptor::<Aes>::new_from_slices(key, chain)?.decrypt_blocks(blocks),
    });
    Ok(())
}

fn apply_keystream<C>(key: &[u8], counter: &[u8], offset: u64, data: &mut [u8]) -> OpResult<()>
where
    C: KeyIvInit + StreamCipher + StreamCipherSeek,
{
    let mut cipher = C::new_from_slices(key, counter).map_err(OpError::new)?;
    cipher.try_seek(offset).and_then(|()| cipher.try_apply_keystream(data)).map_err(OpError::new)
}

/// Carries GHASH on from `sum`, over `data` padded to whole blocks. Its first step adds the sum to the next block.
fn ghash(key: [u8; 16], sum: [u8; 16], mut data: Vec<u8>) -> Vec<u8> {
    if data.is_empty() {
        return sum.to_vec();
    }
    data.resize(data.len().max(sum.len()), 0);
    data.iter_mut().zip(sum).for_each(|(byte, carried)| *byte ^= carried);
    let mut hash = GHash::new(&key.into());
    hash.update_padded(&data);
    hash.finalize().to_vec()
}

pub(super) fn register(table: &mut OpTable) {
    table.call(
        "aes.blocks",
        Access::Pure,
        |_, (key, chain, encrypts, mut data): (ByteBuf, Option<ByteBuf>, bool, ByteBuf)| {
            transform_blocks(&key, chain.as_ref().map(|chain| chain.as_slice()), encrypts, &mut data)
                .map_err(OpError::new)?;
            Ok(data.into_vec())
        },
    );
    // GCM counts in the last 32 bits of the block, and plain CTR in all 128.
    table.call(
        "aes.count",
        Access::Pure,
        |_, (key, counter, is_gcm, offset, mut data): (ByteBuf, ByteBuf, bool, u64, ByteBuf)| {
            let apply = with_aes!(key, Aes => {
                if is_gcm { apply_keystream::<ctr::Ctr32BE<Aes>> } else { apply_keystream::<ctr::Ctr128BE<Aes>> }
            });
            apply(&key, &counter, offset, &mut data)?;
            Ok(data.into_vec())
        },
    );
    table.call("aes.ghash", Access::Pure, |_, (key, sum, data): (ByteArray<16>, ByteArray<16>, ByteBuf)| {
        Ok(ghash(*key, *sum, data.into_vec()))
    });
}
