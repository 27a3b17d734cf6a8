//! The algorithms. `scission_runtime/wasi/hashes.py` checks their arguments, and explains what is wrong with them.

use hmac::{Hmac, SimpleHmac};

/// Fills `key`, or returns `None` for a hash that is not known by this name.
pub fn pbkdf2(hash: &[u8], password: &[u8], salt: &[u8], iterations: u32, key: &mut [u8]) -> Option<()> {
    let derive = match hash {
        b"md5" => pbkdf2::pbkdf2::<Hmac<md5::Md5>>,
        b"sha1" => pbkdf2::pbkdf2::<Hmac<sha1::Sha1>>,
        b"sha224" => pbkdf2::pbkdf2::<Hmac<sha2::Sha224>>,
        b"sha256" => pbkdf2::pbkdf2::<Hmac<sha2::Sha256>>,
        b"sha384" => pbkdf2::pbkdf2::<Hmac<sha2::Sha384>>,
        b"sha512" => pbkdf2::pbkdf2::<Hmac<sha2::Sha512>>,
        b"sha512_224" => pbkdf2::pbkdf2::<Hmac<sha2::Sha512_224>>,
        b"sha512_256" => pbkdf2::pbkdf2::<Hmac<sha2::Sha512_256>>,
        b"sha3_224" => pbkdf2::pbkdf2::<SimpleHmac<sha3::Sha3_224>>,
        b"sha3_256" => pbkdf2::pbkdf2::<SimpleHmac<sha3::Sha3_256>>,
        b"sha3_384" => pbkdf2::pbkdf2::<SimpleHmac<sha3::Sha3_384>>,
        b"sha3_512" => pbkdf2::pbkdf2::<SimpleHmac<sha3::Sha3_512>>,
        b"blake2b" => pbkdf2::pbkdf2::<SimpleHmac<blake2::Blake2b512>>,
        b"blake2s" => pbkdf2::pbkdf2::<SimpleHmac<blake2::Blake2s256>>,
        _ => return None,
    };
    derive(password, salt, iterations, key).ok()
}

/// Fills `key`, or returns `None` for costs that scrypt does not allow.
pub fn scrypt(password: &[u8], salt: &[u8], log_n: u8, r: u32, p: u32, key: &mut [u8]) -> Option<()> {
    scrypt::scrypt(password, salt, &scrypt::Params::new(log_n, r, p).ok()?, key).ok()
}
