//! The `cipher` resource. Its pieces are small enough to run on the guest's thread.

use scission_crypto::{Cipher, Direction};
use wasmtime::component::Resource;

use super::{Answer, Crypto, wit};
use crate::{capability::View, limits::Charge};

pub struct HeldCipher {
    cipher: Cipher,
    _charge: Charge,
}

type Handle = Resource<HeldCipher>;

impl View<'_, Crypto> {
    fn cipher(&mut self, handle: &Handle) -> wasmtime::Result<&mut Cipher> {
        Ok(&mut self.core.table.get_mut(handle)?.cipher)
    }
}

impl wit::HostCipher for View<'_, Crypto> {
    fn start(&mut self, algorithm: String, is_encrypting: bool, key: Vec<u8>, iv: Vec<u8>) -> Answer<Handle> {
        let direction = if is_encrypting { Direction::Encrypt } else { Direction::Decrypt };
        let charge = self.core.limiter.hold(Cipher::BYTES)?;
        Ok(match Cipher::start(&algorithm, direction, &key, &iv) {
            Ok(cipher) => Ok(self.core.table.push(HeldCipher { cipher, _charge: charge })?),
            Err(error) => Err(error.into()),
        })
    }

    fn set_padding(&mut self, handle: Handle, is_padded: bool) -> wasmtime::Result<()> {
        self.cipher(&handle).map(|cipher| cipher.set_padding(is_padded))
    }

    fn authenticate(&mut self, handle: Handle, data: Vec<u8>) -> Answer<()> {
        Ok(self.cipher(&handle)?.authenticate(&data).map_err(Into::into))
    }

    fn update(&mut self, handle: Handle, input: Vec<u8>) -> Answer<Vec<u8>> {
        Ok(self.cipher(&handle)?.update(&input).map_err(Into::into))
    }

    fn finish(&mut self, handle: Handle, tag: Option<Vec<u8>>) -> Answer<Vec<u8>> {
        Ok(self.cipher(&handle)?.finish(tag.as_deref()).map_err(Into::into))
    }

    fn tag(&mut self, handle: Handle) -> Answer<Vec<u8>> {
        Ok(self.cipher(&handle)?.tag().map_err(Into::into))
    }

    fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        self.core.table.delete(handle)?;
        Ok(())
    }
}
