//! Work on byte arrays in place, for `Buffer`. Protocol parsers read and write a part for every field, and a view of the part
//! would cost more than the work. Positions past an array's end count as its end.

use std::cmp::Ordering;

use memchr::memmem;
use rquickjs::TypedArray;

use crate::values::{Bytes, Text, with_bytes, with_bytes_mut};

type Array<'js> = TypedArray<'js, u8>;

fn part(bytes: &mut [u8], start: usize, end: usize) -> &mut [u8] {
    let end = end.min(bytes.len());
    bytes.get_mut(start..end).unwrap_or_default()
}

pub fn utf8_length(Text(text): Text) -> usize {
    text.len()
}

pub fn read_utf8(array: Array<'_>, start: usize, end: usize) -> String {
    with_bytes(&array, |bytes| {
        String::from_utf8_lossy(bytes.get(start..end.min(bytes.len())).unwrap_or_default()).into_owned()
    })
}

/// Writes as many whole characters as fit before `end`, and returns their length in bytes.
pub fn write_utf8(array: Array<'_>, Text(text): Text, start: usize, end: usize) -> usize {
    with_bytes_mut(&array, |bytes| {
        let room = part(bytes, start, end);
        let length = text.floor_char_boundary(room.len());
        room[..length].copy_from_slice(&text.as_bytes()[..length]);
        length
    })
}

pub fn index_of(haystack: Array<'_>, Bytes(needle): Bytes, start: usize, is_forward: bool, step: usize) -> f64 {
    let found = with_bytes(&haystack, |bytes| {
        let mut from = start;
        loop {
            let at = match is_forward {
                true => from + memmem::find(bytes.get(from..)?, &needle)?,
                false => memmem::rfind(&bytes[..from.saturating_add(needle.len()).min(bytes.len())], &needle)?,
            };
            if at.is_multiple_of(step.max(1)) {
                return Some(at);
            }
            from = if is_forward { at + 1 } else { at - 1 };
        }
    });
    found.map_or(-1.0, |at| at as f64)
}

pub fn compare(one: Array<'_>, other: Array<'_>) -> i8 {
    let order: Ordering = with_bytes(&one, |one| with_bytes(&other, |other| one.cmp(other)));
    order as i8
}

pub fn fill(array: Array<'_>, Bytes(pattern): Bytes, start: usize, end: usize) {
    with_bytes_mut(&array, |bytes| {
        let room = part(bytes, start, end);
        let mut filled = pattern.len().min(room.len());
        room[..filled].copy_from_slice(&pattern[..filled]);
        // Doubling the filled part takes few copies, however short the pattern is.
        while 0 < filled && filled < room.len() {
            let length = filled.min(room.len() - filled);
            room.copy_within(..length, filled);
            filled += length;
        }
    });
}

pub fn swap(array: Array<'_>, size: usize) {
    with_bytes_mut(&array, |bytes| bytes.chunks_exact_mut(size.max(1)).for_each(<[u8]>::reverse));
}

/// XORs the bytes with a repeating key, as WebSocket's frames need.
pub fn mask(array: Array<'_>, Bytes(key): Bytes) {
    with_bytes_mut(&array, |bytes| bytes.iter_mut().zip(key.iter().cycle()).for_each(|(byte, key)| *byte ^= key));
}

pub fn is_utf8(array: Array<'_>) -> bool {
    with_bytes(&array, |bytes| str::from_utf8(bytes).is_ok())
}

pub fn is_ascii(array: Array<'_>) -> bool {
    with_bytes(&array, <[u8]>::is_ascii)
}
