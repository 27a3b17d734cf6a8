//! Follows the frames of one direction of a WebSocket (RFC 6455, section 5.2). The guest interprets them; the host needs
//! only their sizes, and where it may add a frame of its own.

const MAX_HEADER_BYTES: usize = 14;
const FINAL: u8 = 0x80;
const MASKED: u8 = 0x80;
const OPCODE: u8 = 0x0f;
const CONTINUATION: u8 = 0x0;
const CLOSE: u8 = 0x8;

#[derive(Clone, Copy)]
pub enum CloseCode {
    GoingAway = 1001,
    TooLarge = 1009,
    Failed = 1011,
}

impl CloseCode {
    /// A server's close frame.
    pub fn frame(self) -> [u8; 4] {
        let [high, low] = (self as u16).to_be_bytes();
        [FINAL | CLOSE, 2, high, low]
    }
}

#[derive(Default)]
pub struct FrameScanner {
    header: [u8; MAX_HEADER_BYTES],
    header_bytes: usize,
    payload_left: u64,
    message_bytes: u64,
    has_closed: bool,
    /// The most bytes that a message's frames have announced, or a control frame.
    pub largest_message: u64,
}

impl FrameScanner {
    pub fn scan(&mut self, mut bytes: &[u8]) {
        loop {
            let skipped = self.payload_left.min(bytes.len() as u64);
            self.payload_left -= skipped;
            let Some((byte, rest)) = bytes[skipped as usize..].split_first() else { return };
            (self.header[self.header_bytes], bytes) = (*byte, rest);
            self.header_bytes += 1;
            if let Some(length) = payload_length(&self.header[..self.header_bytes]) {
                self.begin_payload(length);
            }
        }
    }

    fn begin_payload(&mut self, length: u64) {
        (self.header_bytes, self.payload_left) = (0, length);
        match self.header[0] & OPCODE {
            CONTINUATION => self.message_bytes = self.message_bytes.saturating_add(length),
            // A control frame may come between the frames of a message.
            control @ CLOSE.. => self.has_closed |= control == CLOSE,
            _ => self.message_bytes = length,
        }
        self.largest_message = self.largest_message.max(self.message_bytes).max(length);
    }

    /// Whether a close frame could come next.
    pub fn may_close(&self) -> bool {
        self.header_bytes == 0 && self.payload_left == 0 && !self.has_closed
    }
}

/// Returns `None` if the header is not yet complete.
fn payload_length(header: &[u8]) -> Option<u64> {
    let [_, second, rest @ ..] = header else { return None };
    let (short, mask_bytes) = (second & !MASKED, if second & MASKED == 0 { 0 } else { 4 });
    let extended = &rest[..rest.len().checked_sub(mask_bytes)?];
    match short {
        126 => Some(u16::from_be_bytes(extended.try_into().ok()?).into()),
        127 => Some(u64::from_be_bytes(extended.try_into().ok()?)),
        _ => Some(short.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(first: u8, length: usize, is_masked: bool) -> Vec<u8> {
        let (short, extended) = match length {
            ..126 => (length as u8, Vec::new()),
            126..65536 => (126, (length as u16).to_be_bytes().into()),
            _ => (127, (length as u64).to_be_bytes().into()),
        };
        let rest = vec![0xff; length + if is_masked { 4 } else { 0 }];
        [vec![first, short | if is_masked { MASKED } else { 0 }], extended, rest].concat()
    }

    #[test]
    fn a_message_is_the_sum_of_its_frames_however_the_bytes_arrive() {
        for (is_masked, step) in [(true, 1), (false, 1), (true, 7), (false, 100_000)] {
            let frames = [(0x81, 300), (0x02, 70_000), (0x89, 5), (0x00, 0), (0x80, 126), (0x81, 125)];
            let mut scanner = FrameScanner::default();
            let bytes = frames.map(|(first, length)| frame(first, length, is_masked)).concat();
            bytes.chunks(step).for_each(|chunk| scanner.scan(chunk));
            assert_eq!((scanner.largest_message, scanner.may_close()), (70_126, true));
        }
    }

    #[test]
    fn a_close_frame_cannot_come_inside_a_frame_or_after_another() {
        for bytes in [&frame(0x81, 9, false)[..1], &frame(0x81, 9, false)[..5], &CloseCode::Failed.frame()] {
            let mut scanner = FrameScanner::default();
            scanner.scan(bytes);
            assert!(!scanner.may_close());
        }
    }
}
