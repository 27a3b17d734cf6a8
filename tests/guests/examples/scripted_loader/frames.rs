//! Turns a WebSocket client's frames into the same frames from a server.

const MASKED: u8 = 0x80;

/// Removes the complete frames from the start of `received`, and returns them without their masks.
pub fn take_unmasked(received: &mut Vec<u8>) -> Vec<u8> {
    let (mut unmasked, mut rest) = (Vec::new(), &received[..]);
    while let Some(after) = unmask_one(rest, &mut unmasked) {
        rest = after;
    }
    received.drain(..received.len() - rest.len());
    unmasked
}

/// Returns the bytes after the frame, or none if the frame is incomplete.
fn unmask_one<'a>(bytes: &'a [u8], output: &mut Vec<u8>) -> Option<&'a [u8]> {
    let ([first, second], rest) = bytes.split_first_chunk()?;
    let short_length = second & !MASKED;
    let (long_length, rest) = rest.split_at_checked(match short_length {
        127 => 8,
        126 => 2,
        _ => 0,
    })?;
    let length = long_length.iter().map(|byte| usize::from(*byte)).reduce(|length, byte| length << 8 | byte);
    let (mask, rest) = rest.split_first_chunk::<4>()?;
    let (payload, rest) = rest.split_at_checked(length.unwrap_or(short_length.into()))?;
    output.extend([*first, short_length].iter().chain(long_length));
    output.extend(payload.iter().zip(mask.iter().cycle()).map(|(byte, mask)| byte ^ mask));
    Some(rest)
}
