//! The host's types as JavaScript passes them. `library/internal/native.d.ts` gives their shapes.

use rquickjs::{Ctx, Error, FromJs, IntoJs, Object, Result, Value};
use scission_runtime_sdk::crypto::{Container, Key, Oaep, RsaOperation, RsaPadding, SaltLength, SignatureScheme};

use crate::values::Bytes;

pub struct Js<T>(pub T);

impl<'js> FromJs<'js> for Js<Key> {
    fn from_js(_: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        let key = Object::from_value(value)?;
        let Bytes(der) = key.get("der")?;
        Ok(Self(if key.get("isPrivate")? { Key::Private(der) } else { Key::Public(der) }))
    }
}

impl<'js> IntoJs<'js> for Js<Key> {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        let key = Object::new(ctx.clone())?;
        key.set("isPrivate", matches!(self.0, Key::Private(_)))?;
        let (Key::Private(der) | Key::Public(der)) = self.0;
        key.set("der", Bytes(der))?;
        Ok(key.into_value())
    }
}

impl<'js> FromJs<'js> for Js<Container> {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        match String::from_js(ctx, value)?.as_str() {
            "pkcs8" => Ok(Container::Pkcs8),
            "spki" => Ok(Container::Spki),
            "pkcs1" => Ok(Container::Pkcs1),
            "sec1" => Ok(Container::Sec1),
            _ => Err(Error::new_from_js("string", "container")),
        }
        .map(Self)
    }
}

impl<'js> FromJs<'js> for Js<SignatureScheme> {
    fn from_js(_: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        let scheme = Object::from_value(value)?;
        match scheme.get::<_, String>("name")?.as_str() {
            "rsa-pkcs1" => Ok(SignatureScheme::RsaPkcs1),
            "rsa-pss" => {
                let salt_length: Option<u32> = scheme.get("saltLength")?;
                Ok(SignatureScheme::RsaPss(salt_length.map_or(SaltLength::Automatic, SaltLength::Bytes)))
            }
            "ecdsa-der" => Ok(SignatureScheme::EcdsaDer),
            "ecdsa-fixed" => Ok(SignatureScheme::EcdsaFixed),
            "ed25519" => Ok(SignatureScheme::Ed25519),
            _ => Err(Error::new_from_js("object", "signature scheme")),
        }
        .map(Self)
    }
}

impl<'js> FromJs<'js> for Js<RsaPadding> {
    fn from_js(_: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        let padding = Object::from_value(value)?;
        match padding.get::<_, String>("name")?.as_str() {
            "oaep" => {
                Ok(RsaPadding::Oaep(Oaep { hash: padding.get("hash")?, label: padding.get::<_, Bytes>("label")?.0 }))
            }
            "pkcs1" => Ok(RsaPadding::Pkcs1),
            "none" => Ok(RsaPadding::None),
            _ => Err(Error::new_from_js("object", "RSA padding")),
        }
        .map(Self)
    }
}

impl<'js> FromJs<'js> for Js<RsaOperation> {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        match String::from_js(ctx, value)?.as_str() {
            "publicEncrypt" => Ok(RsaOperation::PublicEncrypt),
            "privateDecrypt" => Ok(RsaOperation::PrivateDecrypt),
            "privateEncrypt" => Ok(RsaOperation::PrivateEncrypt),
            "publicDecrypt" => Ok(RsaOperation::PublicDecrypt),
            _ => Err(Error::new_from_js("string", "RSA operation")),
        }
        .map(Self)
    }
}
