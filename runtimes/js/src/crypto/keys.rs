//! Public and private keys, and what they do. `library/internal/native.d.ts` gives the shapes of the arguments.

use rquickjs::{Ctx, Error, FromJs, IntoJs, Object, Result, Value, convert::List};
use scission_runtime_sdk::crypto::{
    self as host, Container, Key, KeyParts, Oaep, Protection, RsaOperation, RsaPadding, SaltLength, SignatureScheme,
};

use super::failure::OrThrow;
use crate::{random, values::Bytes};

type NamedBytes = List<(String, Bytes)>;

impl<'js> FromJs<'js> for Key {
    fn from_js(_: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        let key = Object::from_value(value)?;
        let Bytes(der) = key.get("der")?;
        Ok(if key.get("isPrivate")? { Self::Private(der) } else { Self::Public(der) })
    }
}

impl<'js> IntoJs<'js> for Key {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        let key = Object::new(ctx.clone())?;
        key.set("isPrivate", matches!(self, Self::Private(_)))?;
        let (Self::Private(der) | Self::Public(der)) = self;
        key.set("der", Bytes(der))?;
        Ok(key.into_value())
    }
}

impl<'js> FromJs<'js> for Container {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        match String::from_js(ctx, value)?.as_str() {
            "pkcs8" => Ok(Self::Pkcs8),
            "spki" => Ok(Self::Spki),
            "pkcs1" => Ok(Self::Pkcs1),
            "sec1" => Ok(Self::Sec1),
            _ => Err(Error::new_from_js("string", "container")),
        }
    }
}

impl<'js> FromJs<'js> for SignatureScheme {
    fn from_js(_: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        let scheme = Object::from_value(value)?;
        match scheme.get::<_, String>("name")?.as_str() {
            "rsa-pkcs1" => Ok(Self::RsaPkcs1),
            "rsa-pss" => {
                let salt_length: Option<u32> = scheme.get("saltLength")?;
                Ok(Self::RsaPss(salt_length.map_or(SaltLength::Automatic, SaltLength::Bytes)))
            }
            "ecdsa-der" => Ok(Self::EcdsaDer),
            "ecdsa-fixed" => Ok(Self::EcdsaFixed),
            "ed25519" => Ok(Self::Ed25519),
            _ => Err(Error::new_from_js("object", "signature scheme")),
        }
    }
}

impl<'js> FromJs<'js> for RsaPadding {
    fn from_js(_: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        let padding = Object::from_value(value)?;
        match padding.get::<_, String>("name")?.as_str() {
            "oaep" => Ok(Self::Oaep(Oaep { hash: padding.get("hash")?, label: padding.get::<_, Bytes>("label")?.0 })),
            "pkcs1" => Ok(Self::Pkcs1),
            "none" => Ok(Self::None),
            _ => Err(Error::new_from_js("object", "RSA padding")),
        }
    }
}

impl<'js> FromJs<'js> for RsaOperation {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        match String::from_js(ctx, value)?.as_str() {
            "publicEncrypt" => Ok(Self::PublicEncrypt),
            "privateDecrypt" => Ok(Self::PrivateDecrypt),
            "privateEncrypt" => Ok(Self::PrivateEncrypt),
            "publicDecrypt" => Ok(Self::PublicDecrypt),
            _ => Err(Error::new_from_js("string", "RSA operation")),
        }
    }
}

pub fn import(ctx: Ctx<'_>, data: Bytes, container: Option<Container>, passphrase: Option<Bytes>) -> Result<Key> {
    host::import_key(&data.0, container, passphrase.as_ref().map(|Bytes(bytes)| &bytes[..])).or_throw(&ctx)
}

pub fn export(ctx: Ctx<'_>, key: Key, container: Container, as_pem: bool, lock: Option<NamedBytes>) -> Result<Bytes> {
    let protection = lock.map(|List((cipher, Bytes(passphrase)))| Protection { cipher, passphrase });
    host::export_key(&key, container, as_pem, protection.as_ref()).map(Bytes).or_throw(&ctx)
}

pub fn from_parts(ctx: Ctx<'_>, algorithm: String, fields: Vec<NamedBytes>) -> Result<Key> {
    let fields = fields.into_iter().map(|List((name, Bytes(bytes)))| (name, bytes)).collect();
    host::key_from_parts(&KeyParts { algorithm, fields }).or_throw(&ctx)
}

pub fn to_parts(ctx: Ctx<'_>, key: Key) -> Result<List<(String, Vec<NamedBytes>)>> {
    let KeyParts { algorithm, fields } = host::key_to_parts(&key).or_throw(&ctx)?;
    Ok(List((algorithm, fields.into_iter().map(|(name, bytes)| List((name, Bytes(bytes)))).collect())))
}

pub fn public(ctx: Ctx<'_>, key: Key) -> Result<Key> {
    host::public_key(&key).or_throw(&ctx)
}

pub fn generate(ctx: Ctx<'_>, algorithm: String, bits: u32, exponent: u32) -> Result<Key> {
    random::note_draw(&ctx);
    host::generate_key(&algorithm, bits, exponent).or_throw(&ctx)
}

pub fn sign(ctx: Ctx<'_>, key: Key, scheme: SignatureScheme, hash: String, input: Bytes) -> Result<Bytes> {
    host::sign(&key, scheme, &hash, &input.0).map(Bytes).or_throw(&ctx)
}

pub fn verify(
    ctx: Ctx<'_>,
    key: Key,
    scheme: SignatureScheme,
    hash: String,
    input: Bytes,
    signature: Bytes,
) -> Result<bool> {
    host::verify(&key, scheme, &hash, &input.0, &signature.0).or_throw(&ctx)
}

pub fn rsa(ctx: Ctx<'_>, key: Key, operation: RsaOperation, padding: RsaPadding, input: Bytes) -> Result<Bytes> {
    host::rsa(&key, operation, &padding, &input.0).map(Bytes).or_throw(&ctx)
}

pub fn agree(ctx: Ctx<'_>, own: Key, peer: Key) -> Result<Bytes> {
    host::agree(&own, &peer).map(Bytes).or_throw(&ctx)
}
