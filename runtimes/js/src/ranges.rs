//! Reading and writing part of a byte array in place, for `Buffer`. Protocol parsers do this for every field, and a view of
//! the part would cost more than the work. Positions past an array's end count as its end.
#![allow(unsafe_code, reason = "the bindings give no safe view of an array's bytes")]

use rquickjs::TypedArray;

use crate::values::Text;

pub fn utf8_length(Text(text): Text) -> usize {
    text.len()
}

pub fn read_utf8(array: TypedArray<'_, u8>, start: usize, end: usize) -> String {
    // SAFETY: no JavaScript runs while the bytes are borrowed.
    let bytes = unsafe { array.as_bytes() }.unwrap_or_default();
    String::from_utf8_lossy(bytes.get(start..end.min(bytes.len())).unwrap_or_default()).into_owned()
}

/// Writes as many whole characters as fit before `end`, and returns their length in bytes.
pub fn write_utf8(array: TypedArray<'_, u8>, Text(text): Text, start: usize, end: usize) -> usize {
    // SAFETY: no JavaScript runs while the bytes are borrowed, and the text is a copy.
    let bytes = array.as_raw().map(|mut raw| unsafe { raw.as_mut() }).unwrap_or_default();
    let end = end.min(bytes.len());
    let room = bytes.get_mut(start..end).unwrap_or_default();
    let length = text.floor_char_boundary(room.len());
    room[..length].copy_from_slice(&text.as_bytes()[..length]);
    length
}
