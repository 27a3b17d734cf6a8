//! Reads keys from DER and PEM.

use std::ptr::null;

use aws_lc_sys as sys;

use super::{
    encryption,
    parsed::{Container, Half, Key, MAX_DER_BYTES, unreadable},
};
use crate::{
    asn1,
    certificate::Certificate,
    error::{
        ErrorKind::{InvalidKey, Unsupported},
        Result, check_length,
    },
    ffi::Owned,
    pem::{self, Pem},
};

/// Reads DER in the given container, or with none PEM. From PEM it takes the first private key, or else the first public
/// key, or else the key of the first certificate.
pub fn import(data: &[u8], container: Option<Container>, passphrase: Option<&[u8]>) -> Result<Key> {
    if let Some(container) = container {
        return from_der(data, container, passphrase);
    }
    let blocks = pem::blocks(data, InvalidKey)?;
    let with_label = |suffix| blocks.iter().find(|block| block.tag().ends_with(suffix));
    if let Some(block) = with_label("PRIVATE KEY").or_else(|| with_label("PUBLIC KEY")) {
        return from_block(block, passphrase);
    }
    match blocks.iter().find(|block| pem::is_certificate(block)) {
        Some(block) => Key::from_der(Half::Public, &Certificate::from_der(block.contents())?.public_key()?),
        None => Err(InvalidKey.because("the text has no key or certificate in PEM, which starts with -----BEGIN")),
    }
}

fn from_block(block: &Pem, passphrase: Option<&[u8]>) -> Result<Key> {
    let container = match block.tag() {
        "PRIVATE KEY" | "ENCRYPTED PRIVATE KEY" => Container::Pkcs8,
        "PUBLIC KEY" => Container::Spki,
        "RSA PRIVATE KEY" | "RSA PUBLIC KEY" => Container::Pkcs1,
        "EC PRIVATE KEY" => Container::Sec1,
        other => {
            let message = format!("PEM that is labelled {other:.40} is not supported; convert the key to PKCS#8");
            return Err(Unsupported.because(message));
        }
    };
    check_length("the key", block.contents(), MAX_DER_BYTES)?;
    match encryption::decrypt_block(block, passphrase)? {
        // A wrong passphrase gives valid padding once in 256 tries.
        Some(der) => from_der(&der, container, None).map_err(|error| match asn1::elements(&der) {
            Some(_) => error,
            None => encryption::wrong_passphrase(),
        }),
        None => from_der(block.contents(), container, passphrase),
    }
}

pub fn from_der(der: &[u8], container: Container, passphrase: Option<&[u8]>) -> Result<Key> {
    check_length("the key", der, MAX_DER_BYTES)?;
    match container {
        Container::Pkcs8 if encryption::is_encrypted_pkcs8(der) => encryption::decrypt_pkcs8(der, passphrase),
        Container::Pkcs8 => Key::from_der(Half::Private, der),
        Container::Spki => Key::from_der(Half::Public, der),
        Container::Pkcs1 => {
            let numbers = asn1::elements(der).ok_or_else(|| InvalidKey.because("the key is not PKCS#1 in DER"))?;
            let half = if numbers.len() == 2 { Half::Public } else { Half::Private };
            let parser = if half == Half::Public { sys::RSA_parse_public_key } else { sys::RSA_parse_private_key };
            // SAFETY: both parsers return a new key, or null.
            Key::from_rsa(&unsafe { Owned::parse(der, |input| parser(input)) }.map_err(unreadable)?, half)
        }
        Container::Sec1 => {
            // SAFETY: the parser returns a new key, or null. With no group, it reads the key's own.
            let ec = unsafe { Owned::parse(der, |input| sys::EC_KEY_parse_private_key(input, null())) };
            Key::from_ec(&ec.map_err(unreadable)?)
        }
    }
}
