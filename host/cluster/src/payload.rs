//! A request's body, in a form that lets the request be tried on another pod.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use parking_lot::Mutex;
use scission_model::{Fault, FaultKind};

/// A body up to this size is kept, so that a refused request can go elsewhere.
const KEPT_BODY_BYTES: u64 = 64 * 1024;

pub(crate) enum Payload {
    Kept(Bytes),
    /// The body is consumed only as it is read, so a failure to connect leaves it whole for the next attempt.
    Streamed(Arc<Mutex<Body>>),
}

impl Payload {
    pub async fn new(body: Body) -> Result<Self, Fault> {
        if body.size_hint().exact().is_none_or(|length| length > KEPT_BODY_BYTES) {
            return Ok(Self::Streamed(Arc::new(Mutex::new(body))));
        }
        axum::body::to_bytes(body, usize::MAX)
            .await
            .map(Self::Kept)
            .map_err(|error| Fault::new(FaultKind::BadRequest, error))
    }

    pub fn is_kept(&self) -> bool {
        matches!(self, Self::Kept(_))
    }

    pub fn body(&self) -> Body {
        match self {
            Self::Kept(bytes) => bytes.clone().into(),
            Self::Streamed(shared) => Body::new(Shared(shared.clone())),
        }
    }
}

struct Shared(Arc<Mutex<Body>>);

impl HttpBody for Shared {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<http_body::Frame<Bytes>, axum::Error>>> {
        Pin::new(&mut *self.0.lock()).poll_frame(context)
    }

    fn size_hint(&self) -> http_body::SizeHint {
        self.0.lock().size_hint()
    }
}
