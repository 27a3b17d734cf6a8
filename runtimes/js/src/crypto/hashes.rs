//! Hashes, HMAC and key derivation. They run in the guest, where a slow one can be interrupted.

use std::cell::RefCell;

use hmac::{
    KeyInit, SimpleHmac,
    digest::{Digest, FixedOutput, Update, common::BlockSizeUser},
};
use rquickjs::{Ctx, Exception, Function, IntoJs, Result, Value};
use subtle::ConstantTimeEq;

use crate::values::{Bytes, throw};

trait Hasher {
    fn add(&mut self, bytes: &[u8]);
    fn sum(&self) -> Vec<u8>;
    fn copy(&self) -> Box<dyn Hasher>;
}

impl<H: Update + FixedOutput + Clone + 'static> Hasher for H {
    fn add(&mut self, bytes: &[u8]) {
        self.update(bytes);
    }

    fn sum(&self) -> Vec<u8> {
        self.clone().finalize_fixed().to_vec()
    }

    fn copy(&self) -> Box<dyn Hasher> {
        Box::new(self.clone())
    }
}

/// Starts a hash, or an HMAC if there is a key.
type Start = fn(Option<&[u8]>) -> Option<Box<dyn Hasher>>;
/// Takes the secret, the salt and the info.
type Hkdf = fn(&[u8], &[u8], &[u8], &mut [u8]) -> bool;

struct Algorithm {
    name: &'static str,
    start: Start,
    pbkdf2: fn(&[u8], &[u8], u32, &mut [u8]) -> bool,
    hkdf: Hkdf,
}

const fn algorithm<D: Digest + Update + FixedOutput + BlockSizeUser + Clone + Sync + 'static>(
    name: &'static str,
) -> Algorithm {
    Algorithm {
        name,
        start: |key| match key {
            Some(key) => Some(Box::new(SimpleHmac::<D>::new_from_slice(key).ok()?)),
            None => Some(Box::new(D::new())),
        },
        pbkdf2: |secret, salt, rounds, out| pbkdf2::pbkdf2::<SimpleHmac<D>>(secret, salt, rounds, out).is_ok(),
        hkdf: |secret, salt, info, out| hkdf::SimpleHkdf::<D>::new(Some(salt), secret).expand(info, out).is_ok(),
    }
}

static ALGORITHMS: [Algorithm; 12] = [
    algorithm::<md5::Md5>("md5"),
    algorithm::<sha1::Sha1>("sha1"),
    algorithm::<sha2::Sha224>("sha224"),
    algorithm::<sha2::Sha256>("sha256"),
    algorithm::<sha2::Sha384>("sha384"),
    algorithm::<sha2::Sha512>("sha512"),
    algorithm::<sha2::Sha512_224>("sha512-224"),
    algorithm::<sha2::Sha512_256>("sha512-256"),
    algorithm::<sha3::Sha3_224>("sha3-224"),
    algorithm::<sha3::Sha3_256>("sha3-256"),
    algorithm::<sha3::Sha3_384>("sha3-384"),
    algorithm::<sha3::Sha3_512>("sha3-512"),
];

pub fn hashes() -> Vec<&'static str> {
    ALGORITHMS.iter().map(|algorithm| algorithm.name).collect()
}

fn find(ctx: &Ctx<'_>, name: &str) -> Result<&'static Algorithm> {
    let plain = |name: &str| {
        let name = name.to_lowercase().replace(['-', '/'], "");
        name.trim_start_matches("rsa").trim_end_matches("withrsaencryption").to_owned()
    };
    ALGORITHMS.iter().find(|algorithm| plain(algorithm.name) == plain(name)).ok_or_else(|| {
        let message = format!("Digest method not supported: {name}; use one of {}", hashes().join(", "));
        throw(ctx, "ERR_CRYPTO_INVALID_DIGEST", message)
    })
}

/// Returns the name that the host knows a hash by, given any of OpenSSL's or Web Crypto's.
pub fn hash_name(ctx: Ctx<'_>, name: String) -> Result<&'static str> {
    find(&ctx, &name).map(|algorithm| algorithm.name)
}

/// Starts a hash, or an HMAC if there is a key. See `Hasher` in `library/internal/native.d.ts`.
pub fn hasher<'js>(ctx: Ctx<'js>, name: String, key: Option<Bytes>) -> Result<Function<'js>> {
    let started = (find(&ctx, &name)?.start)(key.as_ref().map(|Bytes(key)| &key[..]));
    expose(ctx, started.ok_or(rquickjs::Error::Unknown)?)
}

fn expose<'js>(ctx: Ctx<'js>, hasher: Box<dyn Hasher>) -> Result<Function<'js>> {
    let hasher = RefCell::new(hasher);
    Function::new(ctx, move |ctx: Ctx<'js>, verb: String, Bytes(bytes): Bytes| -> Result<Value<'js>> {
        hasher.borrow_mut().add(&bytes);
        match verb.as_str() {
            "sum" => Bytes(hasher.borrow().sum()).into_js(&ctx),
            "copy" => expose(ctx, hasher.borrow().copy()).map(Function::into_value),
            _ => Ok(Value::new_undefined(ctx)),
        }
    })
}

fn derive(ctx: &Ctx<'_>, length: usize, fill: impl FnOnce(&mut [u8]) -> bool) -> Result<Bytes> {
    let mut key = vec![0; length];
    match length == 0 || fill(&mut key) {
        true => Ok(Bytes(key)),
        false => Err(Exception::throw_range(ctx, "Invalid key length or parameters")),
    }
}

pub fn pbkdf2(ctx: Ctx<'_>, hash: String, secret: Bytes, salt: Bytes, rounds: u32, length: usize) -> Result<Bytes> {
    let pbkdf2 = find(&ctx, &hash)?.pbkdf2;
    derive(&ctx, length, |key| rounds > 0 && pbkdf2(&secret.0, &salt.0, rounds, key))
}

pub fn hkdf(ctx: Ctx<'_>, hash: String, secret: Bytes, salt: Bytes, info: Bytes, length: usize) -> Result<Bytes> {
    let hkdf = find(&ctx, &hash)?.hkdf;
    derive(&ctx, length, |key| hkdf(&secret.0, &salt.0, &info.0, key))
}

pub fn scrypt(ctx: Ctx<'_>, secret: Bytes, salt: Bytes, cost: u32, r: u32, p: u32, length: usize) -> Result<Bytes> {
    let params = (cost > 1 && cost.is_power_of_two()).then(|| scrypt::Params::new(cost.ilog2() as u8, r, p).ok());
    derive(&ctx, length, |key| {
        params.flatten().is_some_and(|params| scrypt::scrypt(&secret.0, &salt.0, &params, key).is_ok())
    })
}

pub fn equal(Bytes(one): Bytes, Bytes(other): Bytes) -> bool {
    one.ct_eq(&other).into()
}
