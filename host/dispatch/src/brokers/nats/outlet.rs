//! Publishing to a JetStream stream.

use std::error::Error as _;

use async_nats::{
    HeaderMap, HeaderName, HeaderValue,
    jetstream::{
        self, Context, ErrorCode,
        context::{PublishError, PublishErrorKind},
    },
};
use async_trait::async_trait;
use scission_model::{Error, ErrorKind, Result, wire::queues::Message};

use crate::brokers::{headers::Headers, seam::Outlet};

pub(super) struct NatsOutlet(pub(super) Context);

#[async_trait]
impl Outlet for NatsOutlet {
    async fn publish(&self, topic: &str, message: &Message) -> Result<()> {
        let sent = self.0.publish_with_headers(topic.to_owned(), header_map(message), message.body.clone());
        let confirmed = async { sent.await?.await };
        confirmed.await.map(drop).map_err(|error| {
            let kind = if is_too_large(&error) { ErrorKind::OverLimit } else { ErrorKind::Unavailable };
            Error::new(kind, error)
        })
    }
}

fn header_map(message: &Message) -> HeaderMap {
    let mut headers = Headers::of(message);
    // NATS's names are case-sensitive, and its clients look for this spelling.
    let content_type = headers.content_type.take().map(|value| ("Content-Type".to_owned(), value));
    let mut map = HeaderMap::new();
    // A Nats-* header is an order to the server about the original message, such as to drop its duplicates.
    for (name, value) in headers.into_pairs().into_iter().chain(content_type) {
        if let (Ok(header), Ok(value)) = (name.parse::<HeaderName>(), value.parse::<HeaderValue>())
            && !name.starts_with("nats-")
        {
            map.append(header, value);
        }
    }
    map
}

fn is_too_large(error: &PublishError) -> bool {
    let refusal = error.source().and_then(|source| source.downcast_ref::<jetstream::Error>());
    error.kind() == PublishErrorKind::MaxPayloadExceeded
        || refusal.is_some_and(|refusal| refusal.error_code() == ErrorCode::STREAM_MESSAGE_EXCEEDS_MAXIMUM)
}
