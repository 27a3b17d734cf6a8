//! Private keys under a passphrase: encrypted PKCS#8, and OpenSSL's older encryption of a PEM block.

use std::ptr::{null, null_mut};

use aws_lc_sys as sys;
use x509_cert::der::{Tag, Tagged, asn1::ObjectIdentifier};

use super::parsed::{Half, Key};
use crate::{
    asn1,
    cipher::{Cipher, Describe, Direction, key_and_iv_lengths},
    error::{
        Error,
        ErrorKind::{DecryptionFailed, InvalidInput, InvalidKey, PassphraseNeeded, Unsupported},
        Result, check_length, unknown,
    },
    ffi::{Owned, marshal},
    hash::Hash,
    pem::Pem,
};

/// About a second of work that cannot be interrupted. The highest that tools choose by default is 600,000.
const MAX_ITERATIONS: u64 = 1_000_000;
/// As OpenSSL writes.
const EXPORT_ITERATIONS: i32 = 2048;
const SALT_BYTES: usize = 16;
const MAX_PASSPHRASE_BYTES: usize = 4096;

const PBES2: &str = "1.2.840.113549.1.5.13";
const PBKDF2: &str = "1.2.840.113549.1.5.12";
const PKCS12_TRIPLE_DES: &str = "1.2.840.113549.1.12.1.3";
/// HMAC with SHA-1 and SHA-256; then AES and triple DES, in CBC mode.
const PBES2_ALGORITHMS: [&str; 6] = [
    "1.2.840.113549.2.7",
    "1.2.840.113549.2.9",
    "2.16.840.1.101.3.4.1.2",
    "2.16.840.1.101.3.4.1.22",
    "2.16.840.1.101.3.4.1.42",
    "1.2.840.113549.3.7",
];

/// How to encrypt a private key for export.
pub struct Protection {
    pub cipher: String,
    pub passphrase: Vec<u8>,
}

fn describe(cipher: &str) -> Result<Describe> {
    let known: [(_, Describe); 4] = [
        ("aes-128-cbc", sys::EVP_aes_128_cbc),
        ("aes-192-cbc", sys::EVP_aes_192_cbc),
        ("aes-256-cbc", sys::EVP_aes_256_cbc),
        ("des-ede3-cbc", sys::EVP_des_ede3_cbc),
    ];
    let found = known.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(cipher));
    Ok(found.ok_or_else(|| unknown("key's cipher", cipher, "aes-128-cbc, aes-192-cbc or aes-256-cbc"))?.1)
}

fn checked(passphrase: Option<&[u8]>) -> Result<&[u8]> {
    let passphrase = passphrase.ok_or_else(|| PassphraseNeeded.because("the key is encrypted; give its passphrase"))?;
    check_length("the passphrase", passphrase, MAX_PASSPHRASE_BYTES)?;
    Ok(passphrase)
}

pub fn wrong_passphrase() -> Error {
    DecryptionFailed.because("the passphrase does not decrypt the key")
}

/// An unencrypted key starts with its version, and an encrypted one with its scheme.
pub fn is_encrypted_pkcs8(der: &[u8]) -> bool {
    matches!(asn1::elements(der).as_deref(), Some([scheme, data]) if (scheme.tag(), data.tag()) == (Tag::Sequence, Tag::OctetString))
}

pub fn decrypt_pkcs8(der: &[u8], passphrase: Option<&[u8]>) -> Result<Key> {
    let passphrase = checked(passphrase)?;
    let advice = "encrypt it again with `openssl pkcs8 -topk8 -v2 aes-256-cbc`";
    let Some(iterations) = iterations(der) else {
        return Err(Unsupported.because(format!("the key's scheme of encryption is not supported; {advice}")));
    };
    if iterations > MAX_ITERATIONS {
        let problem = format!("the key's encryption has {iterations} iterations, and the limit is {MAX_ITERATIONS}");
        return Err(InvalidInput.because(format!("{problem}; {advice}")));
    }
    // SAFETY: the parser returns a new key, or null. The passphrase comes with its length.
    let key = unsafe {
        Owned::parse(der, |input| {
            sys::PKCS8_parse_encrypted_private_key(input, passphrase.as_ptr().cast(), passphrase.len())
        })
    };
    Key::new(key.map_err(|_| wrong_passphrase())?, Half::Private)
}

/// Returns how many iterations derive the key of encrypted PKCS#8, if its scheme is one that AWS-LC reads.
fn iterations(der: &[u8]) -> Option<u64> {
    let identify = |identifier| {
        let mut elements = asn1::children(&identifier)?.into_iter();
        Some((elements.next()?.decode_as::<ObjectIdentifier>().ok()?.to_string(), elements.next()))
    };
    let (scheme, parameters) = identify(*asn1::elements(der)?.first()?)?;
    let parameters = asn1::children(&parameters?)?;
    let salt_and_count = match (&*scheme, &parameters[..]) {
        (PKCS12_TRIPLE_DES, _) => parameters,
        (PBES2, &[derivation, cipher]) => {
            let (_, derivation) = identify(derivation).filter(|(name, _)| name == PBKDF2)?;
            let derivation = asn1::children(&derivation?)?;
            let hmac = derivation.last().copied().filter(|last| last.tag() == Tag::Sequence);
            for algorithm in hmac.into_iter().chain([cipher]) {
                identify(algorithm).filter(|(name, _)| PBES2_ALGORITHMS.contains(&&**name))?;
            }
            derivation
        }
        _ => return None,
    };
    salt_and_count.get(1)?.decode_as().ok()
}

pub fn encrypt_pkcs8(key: &Key, protection: &Protection) -> Result<Vec<u8>> {
    /// Stands in place of an older scheme's number.
    const USE_PBES2: i32 = -1;

    let (describe, passphrase) = (describe(&protection.cipher)?, checked(Some(&protection.passphrase))?);
    // SAFETY: the buffer and the key are live, and the passphrase comes with its length. A null salt asks for a random one.
    Ok(marshal(|output| unsafe {
        sys::PKCS8_marshal_encrypted_private_key(
            output,
            USE_PBES2,
            describe(),
            passphrase.as_ptr().cast(),
            passphrase.len(),
            null(),
            SALT_BYTES,
            EXPORT_ITERATIONS,
            key.as_ptr(),
        )
    })?)
}

/// Returns `None` if the block is not encrypted.
pub fn decrypt_block(block: &Pem, passphrase: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
    let Some(header) = block.headers().get("DEK-Info") else { return Ok(None) };
    let parsed = header.split_once(',').and_then(|(cipher, iv)| Some((cipher, hex::decode(iv).ok()?)));
    let (cipher, iv) = parsed.ok_or_else(|| InvalidKey.because("the key's DEK-Info header is malformed"))?;
    let mut cipher = block_cipher(describe(cipher)?, Direction::Decrypt, checked(passphrase)?, &iv)?;
    Ok(Some([cipher.update(block.contents())?, cipher.finish(None).map_err(|_| wrong_passphrase())?].concat()))
}

pub fn encrypt_block(label: &str, der: &[u8], protection: &Protection) -> Result<Pem> {
    let failed = || InvalidInput.because("the key cannot be encrypted");
    let describe = describe(&protection.cipher)?;
    let mut iv = vec![0; key_and_iv_lengths(describe).1];
    aws_lc_rs::rand::fill(&mut iv).map_err(|_| failed())?;
    let mut cipher = block_cipher(describe, Direction::Encrypt, checked(Some(&protection.passphrase))?, &iv)?;
    let mut block = Pem::new(label, [cipher.update(der)?, cipher.finish(None)?].concat());
    let info = format!("{},{}", protection.cipher, hex::encode(iv)).to_uppercase();
    for (name, value) in [("Proc-Type", "4,ENCRYPTED"), ("DEK-Info", &info)] {
        block.headers_mut().add(name, value).map_err(|_| failed())?;
    }
    Ok(block)
}

/// The key is one round of MD5, over the passphrase and the first 8 bytes of the IV.
fn block_cipher(describe: Describe, direction: Direction, passphrase: &[u8], iv: &[u8]) -> Result<Cipher> {
    let salt = iv.first_chunk::<8>().ok_or_else(|| InvalidKey.because("the IV in the key's header is too short"))?;
    let (md5, mut key) = (Hash::named("md5")?.as_ptr(), vec![0; key_and_iv_lengths(describe).0]);
    // SAFETY: it reads 8 bytes of salt, and writes one key of this cipher. The passphrase comes with its length.
    let written = unsafe {
        let (data, length) = (passphrase.as_ptr(), passphrase.len());
        sys::EVP_BytesToKey(describe(), md5, salt.as_ptr(), data, length, 1, key.as_mut_ptr(), null_mut())
    };
    key.truncate(written as usize);
    Cipher::start_described(describe, direction, &key, iv)
}
