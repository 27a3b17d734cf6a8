//! Takes apart and builds the few DER structures that hold keys and signatures.

use x509_cert::der::{
    Decode, Encode, Tag,
    asn1::{AnyRef, UintRef},
};

use crate::error::{ErrorKind, Result};

pub const SEQUENCE: u8 = 0x30;
pub const BIT_STRING: u8 = 0x03;
pub const OCTET_STRING: u8 = 0x04;

/// The elements of a sequence.
pub fn elements(der: &[u8]) -> Option<Vec<AnyRef<'_>>> {
    Vec::from_der(der).ok()
}

/// The elements of a sequence that is itself an element.
pub fn children<'a>(sequence: &AnyRef<'a>) -> Option<Vec<AnyRef<'a>>> {
    sequence.decode_as().ok()
}

/// The numbers of a sequence of unsigned integers, big-endian.
pub fn integers(der: &[u8]) -> Option<Vec<&[u8]>> {
    Some(Vec::<UintRef<'_>>::from_der(der).ok()?.iter().map(UintRef::as_bytes).collect())
}

pub fn encode_integers(numbers: &[&[u8]]) -> Result<Vec<u8>> {
    let numbers = numbers.iter().map(|number| UintRef::new(if number.is_empty() { &[0] } else { number }));
    numbers.collect::<std::result::Result<Vec<_>, _>>().and_then(|numbers| numbers.to_der()).map_err(unencodable)
}

/// Encodes one element, whose content is `pieces` joined.
pub fn encode(tag: u8, pieces: &[&[u8]]) -> Result<Vec<u8>> {
    Tag::from_der(&[tag]).and_then(|tag| AnyRef::new(tag, &pieces.concat())?.to_der()).map_err(unencodable)
}

/// Returns a big-endian number in exactly `width` bytes, if it fits.
pub fn fixed_width(number: &[u8], width: usize) -> Option<Vec<u8>> {
    let digits = &number[number.iter().take_while(|byte| **byte == 0).count()..];
    Some([&vec![0; width.checked_sub(digits.len())?], digits].concat())
}

pub fn unencodable(error: x509_cert::der::Error) -> crate::Error {
    ErrorKind::InvalidInput.because(format!("the value cannot be written as DER: {error}"))
}
