//! X.509 certificates.

use rquickjs::{Ctx, Object, Result, convert::List};
use scission_runtime_sdk::crypto::{self as host, Key};

use super::{failure::OrThrow, values::Js};
use crate::values::Bytes;

/// See `Certificate` in `library/internal/native.d.ts`.
pub fn parse<'js>(ctx: Ctx<'js>, Bytes(data): Bytes) -> Result<Object<'js>> {
    let parsed = host::parse_certificate(&data).or_throw(&ctx)?;
    let pairs = |pairs: Vec<(String, String)>| pairs.into_iter().map(List).collect::<Vec<_>>();
    let access = parsed.authority_access.into_iter().map(|(method, location)| List((method, List(location))));
    let certificate = Object::new(ctx)?;
    certificate.set("der", Bytes(parsed.der))?;
    certificate.set("serialNumber", Bytes(parsed.serial_number))?;
    certificate.set("subject", parsed.subject.into_iter().map(pairs).collect::<Vec<_>>())?;
    certificate.set("issuer", parsed.issuer.into_iter().map(pairs).collect::<Vec<_>>())?;
    certificate.set("notBefore", parsed.not_before as f64)?;
    certificate.set("notAfter", parsed.not_after as f64)?;
    certificate.set("publicKey", Bytes(parsed.public_key))?;
    certificate.set("isAuthority", parsed.is_authority)?;
    certificate.set("alternativeNames", pairs(parsed.alternative_names))?;
    certificate.set("extendedKeyUsage", parsed.extended_key_usage)?;
    certificate.set("authorityAccess", access.collect::<Vec<_>>())?;
    Ok(certificate)
}

pub fn is_signed_by(ctx: Ctx<'_>, Bytes(der): Bytes, Js(key): Js<Key>) -> Result<bool> {
    host::is_signed_by(&der, &key).or_throw(&ctx)
}

pub fn may_be_issued_by(ctx: Ctx<'_>, Bytes(der): Bytes, Bytes(issuer): Bytes) -> Result<bool> {
    host::may_be_issued_by(&der, &issuer).or_throw(&ctx)
}
