//! The headers that pass between a broker's message and an HTTP request. One that is not valid in both is left out.

use axum::http::HeaderName;
use bytes::Bytes;
use scission_model::wire::queues::Message;

const DEPTH_HEADER: &str = "x-fission-invocation-depth";
/// With the platform's own, these fit the default limits of common HTTP servers, and AMQP's smallest usual frame.
const MAX_COUNT: usize = 64;
const MAX_BYTES: usize = 7 * 1024;
/// AMQP's limit for a header's name, and for a content type.
const MAX_SHORT_BYTES: usize = 255;
/// These describe an HTTP connection, so a publisher may not set them.
const OF_THE_CONNECTION: [&str; 10] = [
    "connection",
    "content-length",
    "expect",
    "host",
    "keep-alive",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

#[derive(Default)]
pub(super) struct Headers {
    pub(super) content_type: Option<String>,
    /// Names are in lower case, and may repeat.
    others: Vec<(String, String)>,
    depth: u8,
    bytes: usize,
}

impl Headers {
    pub(super) fn of(message: &Message) -> Self {
        let mut headers = Self::default();
        // The platform's own come first, so that the limits never drop the reason for an error.
        let (own, others): (Vec<_>, Vec<_>) =
            message.headers.iter().partition(|(name, _)| name.starts_with("x-fission-"));
        for (name, value) in own.into_iter().chain(others) {
            headers.add(name.as_bytes(), value.as_bytes());
        }
        Self { depth: message.depth, ..headers }
    }

    pub(super) fn add(&mut self, name: &[u8], value: &[u8]) {
        let (Ok(name), Ok(value)) = (HeaderName::from_bytes(name), std::str::from_utf8(value)) else { return };
        let (name, value) = (name.as_str(), value.trim());
        if name.len() > MAX_SHORT_BYTES || value.contains(|c: char| c.is_control() && c != '\t') {
            return;
        }
        let bytes = self.bytes + name.len() + value.len();
        match name {
            DEPTH_HEADER => self.depth = value.parse().unwrap_or(self.depth),
            "content-type" if (1..=MAX_SHORT_BYTES).contains(&value.len()) => {
                self.content_type.get_or_insert_with(|| value.into());
            }
            "content-type" => {}
            _ if OF_THE_CONNECTION.contains(&name) || self.others.len() == MAX_COUNT || bytes > MAX_BYTES => {}
            _ => {
                self.others.push((name.into(), value.into()));
                self.bytes = bytes;
            }
        }
    }

    pub(super) fn size(&self) -> usize {
        self.bytes
    }

    /// Returns all but the content type, with the depth.
    pub(super) fn into_pairs(mut self) -> Vec<(String, String)> {
        self.others.push((DEPTH_HEADER.into(), self.depth.to_string()));
        self.others
    }

    pub(super) fn into_message(self, body: Bytes) -> Message {
        let mut message = Message::post(self.content_type.as_deref(), body, self.depth);
        message.headers.extend(self.others);
        message
    }
}
