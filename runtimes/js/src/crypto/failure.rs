//! The host's errors as exceptions. Each kind has one code, which the library replaces where Node has a more exact one.

use rquickjs::{Ctx, Result};
use scission_runtime_sdk::crypto::{Error, ErrorKind};

use crate::values::throw;

pub trait OrThrow<T> {
    fn or_throw(self, ctx: &Ctx<'_>) -> Result<T>;
}

impl<T> OrThrow<T> for std::result::Result<T, Error> {
    fn or_throw(self, ctx: &Ctx<'_>) -> Result<T> {
        self.map_err(|Error { kind, message }| {
            let code = match kind {
                ErrorKind::Unsupported => "ERR_NOT_SUPPORTED",
                ErrorKind::InvalidKey => "ERR_OSSL_UNSUPPORTED",
                ErrorKind::InvalidInput => "ERR_CRYPTO_OPERATION_FAILED",
                ErrorKind::PassphraseNeeded => "ERR_MISSING_PASSPHRASE",
                ErrorKind::DecryptionFailed => "ERR_OSSL_BAD_DECRYPT",
            };
            throw(ctx, code, message)
        })
    }
}
