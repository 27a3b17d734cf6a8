//! Holds a response to its `Content-Length`. Left to HTTP, a wrong one would cut the body short or close the connection,
//! with no word of why.

use std::{
    collections::VecDeque,
    pin::Pin,
    task::{Context, Poll, Waker, ready},
};

use axum::body::{Body, Bytes, HttpBody};
use http::{Response, StatusCode, header::CONTENT_LENGTH};
use hyper::body::Frame;

/// How much of a body that is ready already is read before the head is sent.
const MAX_READ_AHEAD_FRAMES: usize = 4;

/// Fails if the body that is ready already shows the length to be wrong. If that shows later, the body ends with an error
/// and `report` is given the cause. Do not pass the response to a HEAD request.
pub fn enforce(
    response: Response<Body>,
    report: impl FnOnce(&str) + Send + Unpin + 'static,
) -> Result<Response<Body>, String> {
    if matches!(response.status(), StatusCode::NO_CONTENT | StatusCode::NOT_MODIFIED) {
        return Ok(response);
    }
    let mut values = response.headers().get_all(CONTENT_LENGTH).iter();
    let Some(first) = values.next() else { return Ok(response) };
    let declared = first.to_str().ok().and_then(|text| text.trim().parse().ok());
    let Some(declared) = declared.filter(|_| values.all(|other| other == first)) else {
        return Err("the response's Content-Length is not one number; correct it, or leave it out".into());
    };
    let (head, body) = response.into_parts();
    let mut checked = Checked { body, declared, seen: 0, ahead: VecDeque::new(), report: Some(report) };
    while checked.ahead.len() < MAX_READ_AHEAD_FRAMES && !matches!(checked.ahead.back(), Some(None | Some(Err(_)))) {
        let Poll::Ready(frame) = checked.poll_checked(&mut Context::from_waker(Waker::noop())) else { break };
        checked.ahead.push_back(frame?);
    }
    Ok(Response::from_parts(head, Body::new(checked)))
}

type Polled = Option<Result<Frame<Bytes>, axum::Error>>;

struct Checked<F> {
    body: Body,
    declared: u64,
    seen: u64,
    ahead: VecDeque<Polled>,
    report: Option<F>,
}

impl<F> Checked<F> {
    fn poll_checked(&mut self, context: &mut Context<'_>) -> Poll<Result<Polled, String>> {
        let polled = ready!(Pin::new(&mut self.body).poll_frame(context));
        let data = polled.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref());
        self.seen += data.map_or(0, |data| data.len() as u64);
        let Self { declared, seen, .. } = *self;
        let actual = match &polled {
            _ if seen > declared => "is longer".into(),
            None if seen < declared => format!("has {seen} bytes"),
            _ => return Poll::Ready(Ok(polled)),
        };
        Poll::Ready(Err(format!(
            "the response's Content-Length is {declared}, but its body {actual}; correct it, or leave it out"
        )))
    }
}

impl<F: FnOnce(&str) + Unpin> HttpBody for Checked<F> {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Polled> {
        if let Some(polled) = self.ahead.pop_front() {
            return Poll::Ready(polled);
        }
        Poll::Ready(ready!(self.poll_checked(context)).unwrap_or_else(|cause| {
            self.report.take().into_iter().for_each(|report| report(&cause));
            Some(Err(axum::Error::new(cause)))
        }))
    }
}
