//! Keys as the numbers of a JSON Web Key (RFC 7518 and RFC 8037).

use x509_cert::der::{Encode, asn1::ObjectIdentifier};

use super::{
    import::from_der,
    parsed::{Container, Half, Key, incomplete},
};
use crate::{
    algorithm::{Algorithm, EC_KEY},
    asn1::{self, BIT_STRING, OCTET_STRING, SEQUENCE, encode},
    error::{ErrorKind::InvalidKey, Result, check_length},
};

/// In the order of PKCS#1. A public key has the first two.
const RSA_FIELDS: [&str; 8] = ["n", "e", "d", "p", "q", "dp", "dq", "qi"];
/// The modulus of the largest RSA key, with a leading zero.
const MAX_FIELD_BYTES: usize = 2049;
const CURVE25519_BYTES: usize = 32;
/// The first byte of a point that has both coordinates.
const UNCOMPRESSED: u8 = 4;
/// The tags of the optional fields of SEC 1's private key.
const SEC1_CURVE: u8 = 0xa0;
const SEC1_POINT: u8 = 0xa1;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Parts {
    pub algorithm: Algorithm,
    pub fields: Vec<(String, Vec<u8>)>,
}

impl Parts {
    fn has(&self, name: &str) -> bool {
        self.fields.iter().any(|(other, _)| other == name)
    }

    fn get(&self, name: &str) -> Result<&[u8]> {
        let Some((_, value)) = self.fields.iter().find(|(other, _)| other == name) else {
            return Err(InvalidKey.because(format!("the {} key lacks its field `{name}`", self.algorithm)));
        };
        check_length(&format!("the key's field `{name}`"), value, MAX_FIELD_BYTES)?;
        Ok(value)
    }

    /// Some writers drop a number's leading zeros, and others add one.
    fn number(&self, name: &str, width: usize) -> Result<Vec<u8>> {
        asn1::fixed_width(self.get(name)?, width)
            .ok_or_else(|| InvalidKey.because(format!("the key's field `{name}` is too long for {}", self.algorithm)))
    }
}

pub fn to_parts(key: &Key) -> Result<Parts> {
    let (algorithm, public) = (key.algorithm(), key.raw_public()?);
    let secret = (key.half() == Half::Private).then(|| key.raw_private()).transpose()?;
    let mut fields: Vec<(&str, &[u8])> = match (algorithm, algorithm.ec_width()) {
        (Algorithm::Rsa, _) => {
            let numbers = asn1::integers(secret.as_ref().unwrap_or(&public)).ok_or_else(incomplete)?;
            // A private key starts with its version.
            RSA_FIELDS.into_iter().zip(numbers.into_iter().skip(secret.is_some().into())).collect()
        }
        (_, Some(width)) => ["x", "y"].into_iter().zip(public[1..].chunks(width)).collect(),
        (_, None) => vec![("x", &public)],
    };
    fields.extend(secret.as_deref().filter(|_| algorithm != Algorithm::Rsa).map(|secret| ("d", secret)));
    Ok(Parts { algorithm, fields: fields.into_iter().map(|(name, value)| (name.into(), value.into())).collect() })
}

/// The key is private if it has `d`. A curve's public key may instead be one field, `point`, and its private key may be
/// `d` alone.
pub fn from_parts(parts: &Parts) -> Result<Key> {
    match (parts.algorithm, parts.algorithm.ec_width()) {
        (Algorithm::Rsa, _) => rsa_key(parts),
        (_, Some(width)) => ec_key(parts, width),
        (_, None) => curve25519_key(parts),
    }
}

fn rsa_key(parts: &Parts) -> Result<Key> {
    let (version, names): (Option<&[u8]>, _) =
        if parts.has("d") { (Some(&[0]), &RSA_FIELDS[..]) } else { (None, &RSA_FIELDS[..2]) };
    let numbers = version.map(Ok).into_iter().chain(names.iter().map(|name| parts.get(name)));
    from_der(&asn1::encode_integers(&numbers.collect::<Result<Vec<_>>>()?)?, Container::Pkcs1, None)
}

fn ec_key(parts: &Parts, width: usize) -> Result<Key> {
    let curve = encode_oid(parts.algorithm.oid())?;
    let point = || match parts.has("point") {
        true => parts.get("point").map(Vec::from),
        false => Ok([vec![UNCOMPRESSED], parts.number("x", width)?, parts.number("y", width)?].concat()),
    };
    if !parts.has("d") {
        return public_key(&[&encode_oid(EC_KEY)?, &curve], &point()?);
    }
    let (version, scalar) = ([0x02, 1, 1], encode(OCTET_STRING, &[&parts.number("d", width)?])?);
    let private_key = |point: &[u8]| {
        from_der(
            &encode(SEQUENCE, &[&version, &scalar, &encode(SEC1_CURVE, &[&curve])?, point])?,
            Container::Sec1,
            None,
        )
    };
    // A key that is read without its point would be exported without it.
    let point = if parts.has("point") || parts.has("x") { point()? } else { private_key(&[])?.raw_public()? };
    private_key(&encode(SEC1_POINT, &[&encode(BIT_STRING, &[&[0], &point])?])?)
}

/// A private key's public half follows from `d`, so `x` is then not read.
fn curve25519_key(parts: &Parts) -> Result<Key> {
    let name = ["d", "point"].into_iter().find(|name| parts.has(name)).unwrap_or("x");
    let (algorithm, value) = (encode_oid(parts.algorithm.oid())?, parts.get(name)?);
    if value.len() != CURVE25519_BYTES {
        let message = format!("an {} key has {CURVE25519_BYTES} bytes, not {}", parts.algorithm, value.len());
        return Err(InvalidKey.because(message));
    }
    if name != "d" {
        return public_key(&[&algorithm], value);
    }
    let (version, secret) = ([0x02, 1, 0], encode(OCTET_STRING, &[&encode(OCTET_STRING, &[value])?])?);
    Key::from_der(Half::Private, &encode(SEQUENCE, &[&version, &encode(SEQUENCE, &[&algorithm])?, &secret])?)
}

fn public_key(algorithm: &[&[u8]], raw: &[u8]) -> Result<Key> {
    let der = encode(SEQUENCE, &[&encode(SEQUENCE, algorithm)?, &encode(BIT_STRING, &[&[0], raw])?])?;
    Key::from_der(Half::Public, &der)
}

fn encode_oid(oid: ObjectIdentifier) -> Result<Vec<u8>> {
    oid.to_der().map_err(asn1::unencodable)
}
