//! Reads the frames that an AMQP 0-9-1 server sends. Messages go to the inbox, and the library gets only small methods
//! that hold no table.

use std::{
    convert::Infallible,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use bytes::Buf;
use scission_model::{Error, Result};
use tokio::io::{AsyncRead, AsyncWrite};

use super::properties::{self, long_string, short_string};
use crate::brokers::{
    inbox::{Content, Inbox},
    relay::pass_on,
    source::Source,
};

const METHOD: u8 = 1;
const CONTENT_HEADER: u8 = 2;
const CONTENT_BODY: u8 = 3;
const HEARTBEAT: u8 = 8;
const FRAME_END: u8 = 0xce;
const HEAD_BYTES: usize = 7;

/// A method's class, and its number in that class.
type Method = (u16, u16);

const START: Method = (10, 10);
const TUNE: Method = (10, 30);
const CLOSE: Method = (10, 50);
const BLOCKED: Method = (10, 60);
const UNBLOCKED: Method = (10, 61);
const CANCEL: Method = (60, 30);
const RETURN: Method = (60, 50);
const DELIVER: Method = (60, 60);
/// The answers to opening, closing, declaring, consuming and publishing, and the closing of a channel.
const REPLIES: [Method; 12] = [
    (10, 41),
    (10, 51),
    (20, 11),
    (20, 40),
    (20, 41),
    (50, 11),
    (60, 11),
    (60, 21),
    (60, 31),
    (60, 80),
    (60, 120),
    (85, 11),
];

/// The protocol's least frame size, and RabbitMQ's default. The library would loop for ever on a tiny one.
const MIN_FRAME_BYTES: u32 = 4096;
const MAX_FRAME_BYTES: u32 = 128 * 1024;
/// The broker sends a heartbeat twice in this many seconds.
const HEARTBEAT_SECONDS: u16 = 10;
/// The library queues methods without limit while it waits for another. They are all replies, so each byte that it sends
/// earns the broker this many, up to the most that it may have in hand.
const CREDIT_PER_BYTE: usize = 16;
const MAX_CREDIT: usize = 64 * 1024;

fn not_amqp() -> Error {
    Error::unavailable("its answer is not in AMQP 0-9-1; check the port, and whether it needs amqps://")
}

fn frame(kind: u8, channel: u16, parts: &[&[u8]]) -> Vec<u8> {
    let payload = parts.concat();
    [&[kind][..], &channel.to_be_bytes(), &(payload.len() as u32).to_be_bytes(), &payload, &[FRAME_END]].concat()
}

/// A message whose frames are still coming.
struct Arriving {
    channel: u16,
    tag: u64,
    /// This is `None` until the content header has come.
    content: Option<Content>,
    remaining: usize,
}

struct Screen<'a> {
    inbox: &'a Inbox<u64>,
    arriving: Option<Arriving>,
    is_logging_in: bool,
}

pub(super) async fn run(
    mut broker: Source<impl AsyncRead + Unpin>,
    mut library: impl AsyncWrite + Unpin,
    inbox: &Inbox<u64>,
    sent: &AtomicUsize,
) -> Result<Infallible> {
    let mut screen = Screen { inbox, arriving: None, is_logging_in: false };
    let mut credit = MAX_CREDIT;
    loop {
        let head = broker.start_of(HEAD_BYTES, HEAD_BYTES).await.map_err(|error| screen.explain(error))?;
        let mut head = &head[..];
        let (kind, channel, length) = (head.get_u8(), head.get_u16(), head.get_u32());
        // A content header cannot be split, so it may be larger than the agreed size. Only its start is kept.
        let fits = length <= MAX_FRAME_BYTES || kind == CONTENT_HEADER;
        if !fits || !matches!(kind, METHOD | CONTENT_HEADER | CONTENT_BODY | HEARTBEAT) {
            return Err(not_amqp());
        }
        let payload = broker.start_of(length as usize, MAX_FRAME_BYTES as usize).await?;
        if broker.start_of(1, 1).await? != [FRAME_END] {
            return Err(not_amqp());
        }
        let passed = match kind {
            METHOD => screen.method(channel, &payload)?,
            HEARTBEAT => None,
            _ => screen.content(kind, channel, &payload).map(|()| None)?,
        };
        credit = MAX_CREDIT.min(credit + sent.swap(0, Relaxed) * CREDIT_PER_BYTE);
        let unasked = || Error::unavailable("it sent far more replies than it was asked for");
        credit = credit.checked_sub(passed.as_ref().map_or(0, Vec::len)).ok_or_else(unasked)?;
        // The library expects heartbeats, which a busy broker does not send.
        pass_on(&mut library, &passed.unwrap_or_else(|| frame(HEARTBEAT, 0, &[]))).await?;
    }
}

impl Screen<'_> {
    /// RabbitMQ refuses a login by hanging up.
    fn explain(&self, error: Error) -> Error {
        let advice = if self.is_logging_in { " at the login; check the secret's username and password" } else { "" };
        Error::unavailable(format_args!("{error}{advice}"))
    }

    /// Returns the frames that the library gets for a method.
    fn method(&mut self, channel: u16, payload: &[u8]) -> Result<Option<Vec<u8>>> {
        let (id, mut fields) = payload.split_first_chunk::<4>().ok_or_else(not_amqp)?;
        let method = (u16::from_be_bytes([id[0], id[1]]), u16::from_be_bytes([id[2], id[3]]));
        self.is_logging_in = method == START;
        let passed = match method {
            START => frame(METHOD, channel, &[id, &without_properties(fields).ok_or_else(not_amqp)?]),
            TUNE => frame(METHOD, channel, &[id, &with_our_limits(fields).ok_or_else(not_amqp)?]),
            CLOSE => {
                let reason = fields.get(2..).and_then(|mut rest| short_string(&mut rest)).unwrap_or_default();
                return Err(Error::unavailable(format_args!("the server said {}", String::from_utf8_lossy(reason))));
            }
            CANCEL => return Err(Error::unavailable("the queue was deleted, or its node has failed")),
            BLOCKED | UNBLOCKED => return Ok(None),
            DELIVER if self.arriving.is_none() => {
                let _consumer_tag = short_string(&mut fields);
                let tag = fields.try_get_u64().map_err(|_| not_amqp())?;
                self.arriving = Some(Arriving { channel, tag, content: None, remaining: 0 });
                return Ok(None);
            }
            // The library gets a returned message with no properties and no body.
            RETURN => {
                [frame(METHOD, channel, &[payload]), frame(CONTENT_HEADER, channel, &[&id[..2], &[0; 12]])].concat()
            }
            _ if REPLIES.contains(&method) => frame(METHOD, channel, &[payload]),
            _ => return Err(not_amqp()),
        };
        Ok(Some(passed))
    }

    fn content(&mut self, kind: u8, channel: u16, payload: &[u8]) -> Result<()> {
        // Content on any other channel is that of a returned message.
        let Some(mut message) = self.arriving.take_if(|message| message.channel == channel) else { return Ok(()) };
        match (kind, &mut message.content) {
            (CONTENT_HEADER, None) => {
                // The class and the weight come before the size.
                let mut fields = payload.get(4..).ok_or_else(not_amqp)?;
                let size = fields.try_get_u64().ok().and_then(|size| usize::try_from(size).ok());
                message.remaining = size.ok_or_else(not_amqp)?;
                message.content = Some(self.inbox.begin(properties::read(fields), message.remaining));
            }
            (CONTENT_BODY, Some(content)) if payload.len() <= message.remaining => {
                content.extend(payload);
                message.remaining -= payload.len();
            }
            _ => return Err(not_amqp()),
        }
        match message {
            Arriving { tag, content: Some(content), remaining: 0, .. } => self.inbox.deliver(tag, content)?,
            unfinished => self.arriving = Some(unfinished),
        }
        Ok(())
    }
}

/// Returns the fields of `connection.start` with an empty table of the server's properties.
fn without_properties(fields: &[u8]) -> Option<Vec<u8>> {
    let (version, mut rest) = fields.split_at_checked(2)?;
    long_string(&mut rest)?;
    Some([version, &[0; 4], rest].concat())
}

/// Returns the fields of `connection.tune`, changed to what the library should agree to.
fn with_our_limits(mut fields: &[u8]) -> Option<Vec<u8>> {
    let channels = fields.try_get_u16().ok()?;
    let frame_bytes = match fields.try_get_u32().ok()? {
        // Zero means no limit.
        0 => MAX_FRAME_BYTES,
        offered => offered.clamp(MIN_FRAME_BYTES, MAX_FRAME_BYTES),
    };
    Some([&channels.to_be_bytes()[..], &frame_bytes.to_be_bytes(), &HEARTBEAT_SECONDS.to_be_bytes()].concat())
}

#[cfg(test)]
mod tests {
    use scission_model::Name;

    use super::*;
    use crate::brokers::inbox::{Deliveries, MAX_BODY_BYTES};

    async fn screen(input: &[u8]) -> (Vec<u8>, Error, Deliveries<u64>) {
        let (inbox, deliveries) = Inbox::new(&Name::default_namespace(), 4);
        let mut passed = Vec::new();
        let Err(error) = run(Source::new(input), &mut passed, &inbox, &AtomicUsize::new(0)).await;
        (passed, error, deliveries)
    }

    fn long(bytes: &[u8]) -> Vec<u8> {
        [&(bytes.len() as u32).to_be_bytes()[..], bytes].concat()
    }

    fn delivery(table: &[u8], body: &[u8]) -> Vec<u8> {
        let deliver = frame(METHOD, 1, &[&[0, 60, 0, 60, 0], &7_u64.to_be_bytes(), b"\0\0\x01\xff"]);
        let size = (body.len() as u64).to_be_bytes();
        let header = frame(CONTENT_HEADER, 1, &[&[0, 60, 0, 0], &size, &[0x20, 0], &long(table)]);
        let pieces = body.chunks(MIN_FRAME_BYTES as usize).map(|piece| frame(CONTENT_BODY, 1, &[piece]));
        [deliver, header].into_iter().chain(pieces).collect::<Vec<_>>().concat()
    }

    #[tokio::test]
    async fn nested_and_binary_headers_are_dropped_and_never_reach_the_library() {
        let nested = (0..20_000).fold(b"V".to_vec(), |inner, _| [&b"A"[..], &long(&inner)].concat());
        let table = [&b"\x01a"[..], &nested, b"\x01bS", &long(b"\xff"), b"\x01cb\xfe"].concat();
        let (passed, _, mut deliveries) = screen(&delivery(&table, b"hi")).await;
        assert_eq!(passed, frame(HEARTBEAT, 0, &[]).repeat(3));
        let delivered = deliveries.try_recv().unwrap();
        assert_eq!(delivered.receipt, 7);
        let (message, _) = delivered.content.into_message().unwrap();
        assert_eq!((message.headers, message.body), (vec![("c".into(), "-2".into())], "hi".into()));
    }

    #[tokio::test]
    async fn nothing_large_is_buffered() {
        let (_, _, mut deliveries) = screen(&delivery(b"", &vec![0; MAX_BODY_BYTES + 1])).await;
        assert!(matches!(deliveries.try_recv().unwrap().content, Content::TooLarge));
        assert_eq!(screen(&[METHOD, 0, 0, 0xff, 0xff, 0xff, 0xff]).await.1, not_amqp());
    }

    #[tokio::test]
    async fn a_flood_of_replies_ends_the_connection() {
        let (passed, error, _) = screen(&frame(METHOD, 1, &[&[0, 60, 0, 11]]).repeat(MAX_CREDIT)).await;
        assert!(passed.len() <= MAX_CREDIT && error.message.contains("more replies"), "{error}");
    }

    #[tokio::test]
    async fn the_library_agrees_only_to_sane_limits() {
        let tune = |fields: &[u8]| frame(METHOD, 0, &[&[0, 10, 0, 30], fields]);
        assert_eq!(screen(&tune(&[0, 9, 0, 0, 0, 8, 0, 1])).await.0, tune(&[0, 9, 0, 0, 16, 0, 0, 10]));
    }
}
