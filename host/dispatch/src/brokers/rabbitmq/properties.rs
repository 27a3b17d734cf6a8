//! Reads the properties of an AMQP message, with the field types in RabbitMQ's errata for 0-9-1.

use bytes::Buf;

use crate::brokers::headers::Headers;

const HAS_CONTENT_TYPE: u16 = 1 << 15;
const HAS_CONTENT_ENCODING: u16 = 1 << 14;
const HAS_HEADERS: u16 = 1 << 13;

pub(super) fn short_string<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = usize::from(input.try_get_u8().ok()?);
    input.split_off(..length)
}

pub(super) fn long_string<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = usize::try_from(input.try_get_u32().ok()?).ok()?;
    input.split_off(..length)
}

/// Returns the content type and the headers. Malformed input ends them early.
pub(super) fn read(mut input: &[u8]) -> Headers {
    let mut headers = Headers::default();
    read_into(&mut headers, &mut input);
    headers
}

fn read_into(headers: &mut Headers, input: &mut &[u8]) -> Option<()> {
    let flags = input.try_get_u16().ok()?;
    if flags & HAS_CONTENT_TYPE != 0 {
        headers.add(b"content-type", short_string(input)?);
    }
    if flags & HAS_CONTENT_ENCODING != 0 {
        // Many clients put a character set here, which HTTP servers would refuse as an encoding.
        if let encoding @ (b"gzip" | b"deflate" | b"br" | b"zstd") = short_string(input)? {
            headers.add(b"content-encoding", encoding);
        }
    }
    if flags & HAS_HEADERS != 0 {
        let mut table = long_string(input)?;
        while !table.is_empty() {
            let name = short_string(&mut table)?;
            if let Field::Text(value) = field(&mut table)? {
                headers.add(name, &value);
            }
        }
    }
    Some(())
}

enum Field {
    Text(Vec<u8>),
    /// A table, an array, a decimal or nothing. These are skipped unread, so nesting costs no stack.
    Other,
}

fn field(input: &mut &[u8]) -> Option<Field> {
    let text = match input.try_get_u8().ok()? {
        b'S' | b'x' => return Some(Field::Text(long_string(input)?.to_vec())),
        b'A' | b'F' => return long_string(input).map(|_| Field::Other),
        b'D' => return input.split_off(..5).map(|_| Field::Other),
        b'V' => return Some(Field::Other),
        b't' => (input.try_get_u8().ok()? != 0).to_string(),
        b'b' => input.try_get_i8().ok()?.to_string(),
        b'B' => input.try_get_u8().ok()?.to_string(),
        b's' => input.try_get_i16().ok()?.to_string(),
        b'u' => input.try_get_u16().ok()?.to_string(),
        b'I' => input.try_get_i32().ok()?.to_string(),
        b'i' => input.try_get_u32().ok()?.to_string(),
        b'l' | b'L' => input.try_get_i64().ok()?.to_string(),
        b'T' => input.try_get_u64().ok()?.to_string(),
        b'f' => input.try_get_f32().ok()?.to_string(),
        b'd' => input.try_get_f64().ok()?.to_string(),
        _ => return None,
    };
    Some(Field::Text(text.into_bytes()))
}
