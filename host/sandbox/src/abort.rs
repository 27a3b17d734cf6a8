//! Ending a streamed response with an error, so that the caller does not take part of it for the whole.

use std::{
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    task::{Context, Poll, ready},
};

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use hyper::body::{Frame, SizeHint};

/// If this is set when a guarded body reaches its end, the body ends with an error.
#[derive(Clone, Default)]
pub struct AbortFlag(Arc<AtomicBool>);

impl AbortFlag {
    pub fn set(&self, is_aborted: bool) {
        self.0.store(is_aborted, SeqCst);
    }

    pub fn guard(self, body: impl HttpBody<Data = Bytes, Error = axum::Error> + Send + Unpin + 'static) -> Body {
        Body::new(Guarded { body, flag: self })
    }
}

struct Guarded<B> {
    body: B,
    flag: AbortFlag,
}

impl<B: HttpBody<Data = Bytes, Error = axum::Error> + Unpin> HttpBody for Guarded<B> {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        Poll::Ready(match ready!(Pin::new(&mut self.body).poll_frame(context)) {
            None if self.flag.0.swap(false, SeqCst) => Some(Err(axum::Error::new("the response was cut short"))),
            frame => frame,
        })
    }

    /// Without this, a complete response would lose its `content-length` whenever its guest yields before returning.
    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use http_body_util::BodyExt;

    use super::*;

    #[test]
    fn a_guarded_body_keeps_its_length_and_fails_only_if_aborted() {
        for is_aborted in [false, true] {
            let flag = AbortFlag::default();
            let body = flag.clone().guard(Body::from("text"));
            assert_eq!(body.size_hint().exact(), Some(4));
            flag.set(is_aborted);
            assert_eq!(body.collect().now_or_never().unwrap().is_err(), is_aborted);
        }
    }
}
