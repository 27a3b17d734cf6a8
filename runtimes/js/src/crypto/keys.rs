//! Public and private keys, and what they do.

use rquickjs::{Ctx, Result, convert::List};
use scission_runtime_sdk::crypto::{
    self as host, Container, Key, KeyParts, Protection, RsaOperation, RsaPadding, SignatureScheme,
};

use super::{failure::OrThrow, values::Js};
use crate::{random, values::Bytes};

type NamedBytes = List<(String, Bytes)>;

pub fn import(
    ctx: Ctx<'_>,
    data: Bytes,
    container: Option<Js<Container>>,
    passphrase: Option<Bytes>,
) -> Result<Js<Key>> {
    host::import_key(
        &data.0,
        container.map(|Js(container)| container),
        passphrase.as_ref().map(|Bytes(bytes)| &bytes[..]),
    )
    .map(Js)
    .or_throw(&ctx)
}

pub fn export(
    ctx: Ctx<'_>,
    Js(key): Js<Key>,
    Js(container): Js<Container>,
    as_pem: bool,
    lock: Option<NamedBytes>,
) -> Result<Bytes> {
    let protection = lock.map(|List((cipher, Bytes(passphrase)))| Protection { cipher, passphrase });
    host::export_key(&key, container, as_pem, protection.as_ref()).map(Bytes).or_throw(&ctx)
}

pub fn from_parts(ctx: Ctx<'_>, algorithm: String, fields: Vec<NamedBytes>) -> Result<Js<Key>> {
    let fields = fields.into_iter().map(|List((name, Bytes(bytes)))| (name, bytes)).collect();
    host::key_from_parts(&KeyParts { algorithm, fields }).map(Js).or_throw(&ctx)
}

pub fn to_parts(ctx: Ctx<'_>, Js(key): Js<Key>) -> Result<List<(String, Vec<NamedBytes>)>> {
    let KeyParts { algorithm, fields } = host::key_to_parts(&key).or_throw(&ctx)?;
    Ok(List((algorithm, fields.into_iter().map(|(name, bytes)| List((name, Bytes(bytes)))).collect())))
}

pub fn public(ctx: Ctx<'_>, Js(key): Js<Key>) -> Result<Js<Key>> {
    host::public_key(&key).map(Js).or_throw(&ctx)
}

pub fn generate(ctx: Ctx<'_>, algorithm: String, bits: u32, exponent: u32) -> Result<Js<Key>> {
    random::note_draw(&ctx);
    host::generate_key(&algorithm, bits, exponent).map(Js).or_throw(&ctx)
}

pub fn sign(
    ctx: Ctx<'_>,
    Js(key): Js<Key>,
    Js(scheme): Js<SignatureScheme>,
    hash: String,
    input: Bytes,
) -> Result<Bytes> {
    host::sign(&key, scheme, &hash, &input.0).map(Bytes).or_throw(&ctx)
}

pub fn verify(
    ctx: Ctx<'_>,
    Js(key): Js<Key>,
    Js(scheme): Js<SignatureScheme>,
    hash: String,
    input: Bytes,
    signature: Bytes,
) -> Result<bool> {
    host::verify(&key, scheme, &hash, &input.0, &signature.0).or_throw(&ctx)
}

pub fn rsa(
    ctx: Ctx<'_>,
    Js(key): Js<Key>,
    Js(operation): Js<RsaOperation>,
    Js(padding): Js<RsaPadding>,
    input: Bytes,
) -> Result<Bytes> {
    host::rsa(&key, operation, &padding, &input.0).map(Bytes).or_throw(&ctx)
}

pub fn agree(ctx: Ctx<'_>, Js(own): Js<Key>, Js(peer): Js<Key>) -> Result<Bytes> {
    host::agree(&own, &peer).map(Bytes).or_throw(&ctx)
}
