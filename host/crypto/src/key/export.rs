//! Writes keys as DER and PEM.

use aws_lc_sys as sys;

use super::{
    encryption::{self, Protection},
    parsed::{Container, Half, Key},
};
use crate::{
    algorithm::Algorithm,
    error::{ErrorKind::InvalidInput, Result},
    ffi::marshal,
    pem::{self, Pem},
};

/// SPKI takes the public half of a private key. PKCS#1 holds whichever half it is given.
pub fn export(key: &Key, container: Container, as_pem: bool, protection: Option<&Protection>) -> Result<Vec<u8>> {
    let (label, der) = unencrypted(key, container)?;
    let block = match protection {
        None => Pem::new(label, der),
        Some(_) if label.ends_with("PUBLIC KEY") => {
            return Err(InvalidInput.because("only a private key can be encrypted"));
        }
        Some(protection) if container == Container::Pkcs8 => {
            Pem::new("ENCRYPTED PRIVATE KEY", encryption::encrypt_pkcs8(key, protection)?)
        }
        Some(protection) if as_pem => encryption::encrypt_block(label, &der, protection)?,
        Some(_) => return Err(InvalidInput.because("in DER, only PKCS#8 can be encrypted")),
    };
    Ok(if as_pem { pem::encode(&block) } else { block.into_contents() })
}

/// Returns the label for PEM, and the DER.
fn unencrypted(key: &Key, container: Container) -> Result<(&'static str, Vec<u8>)> {
    Ok(match container {
        Container::Pkcs8 => ("PRIVATE KEY", key.to_der(Half::Private)?),
        Container::Spki => ("PUBLIC KEY", key.to_der(Half::Public)?),
        Container::Pkcs1 => {
            key.require("PKCS#1", key.algorithm() == Algorithm::Rsa)?;
            match key.half() {
                Half::Private => ("RSA PRIVATE KEY", key.raw_private()?),
                Half::Public => ("RSA PUBLIC KEY", key.raw_public()?),
            }
        }
        Container::Sec1 => {
            key.require("SEC 1", key.algorithm().ec_width().is_some())?;
            key.require_private("SEC 1")?;
            // SAFETY: the buffer is live, and this is an EC key.
            let der = marshal(|output| unsafe {
                sys::EC_KEY_marshal_private_key(output, sys::EVP_PKEY_get0_EC_KEY(key.as_ptr()), 0)
            });
            ("EC PRIVATE KEY", der?)
        }
    })
}
