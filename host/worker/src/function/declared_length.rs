//! Holds a response to its `Content-Length`. Left to HTTP, a wrong one would cut the body short or close the connection,
//! with no word of why.

use std::{
    collections::VecDeque,
    pin::Pin,
    task::{Context, Poll, Waker, ready},
};

use axum::body::{Body, Bytes, HttpBody};
use http::{Response, StatusCode, header::CONTENT_LENGTH};
use http_body_util::BodyExt;
use hyper::body::Frame;

/// How much of a body that is ready already is read before the head is sent.
const MAX_READ_AHEAD_FRAMES: usize = 4;

/// Fails if the body that is ready already shows the length to be wrong. If that shows later, the body ends with an error
/// and `report` is given the cause. Do not pass the response to a HEAD request.
pub fn enforce(response: Response<Body>, report: impl FnOnce(&str) + Send + 'static) -> Result<Response<Body>, String> {
    if matches!(response.status(), StatusCode::NO_CONTENT | StatusCode::NOT_MODIFIED) {
        return Ok(response);
    }
    let mut values = response.headers().get_all(CONTENT_LENGTH).iter();
    let Some(first) = values.next() else { return Ok(response) };
    let declared =
        first.to_str().ok().map(str::trim).filter(|text| !text.starts_with('+')).and_then(|text| text.parse().ok());
    let Some(declared) = declared.filter(|_| values.all(|other| other == first)) else {
        return Err("the response's Content-Length is not one number; correct it, or leave it out".into());
    };
    let (head, body) = response.into_parts();
    let mut checked = Checked { body, declared, seen: 0, ahead: VecDeque::new(), report: Some(Box::new(report)) };
    while checked.ahead.len() < MAX_READ_AHEAD_FRAMES && !matches!(checked.ahead.back(), Some(None | Some(Err(_)))) {
        let Poll::Ready(frame) = checked.poll_checked(&mut Context::from_waker(Waker::noop())) else { break };
        checked.ahead.push_back(frame.inspect_err(|_| checked.report = None)?);
    }
    Ok(Response::from_parts(head, Body::new(checked)))
}

type Polled = Option<Result<Frame<Bytes>, axum::Error>>;

type Report = Box<dyn FnOnce(&str) + Send>;

struct Checked {
    body: Body,
    declared: u64,
    seen: u64,
    ahead: VecDeque<Polled>,
    /// This is taken once the body has ended, or its length has proved wrong.
    report: Option<Report>,
}

impl Checked {
    fn poll_checked(&mut self, context: &mut Context<'_>) -> Poll<Result<Polled, String>> {
        let polled = ready!(Pin::new(&mut self.body).poll_frame(context));
        let data = polled.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref());
        self.seen += data.map_or(0, |data| data.len() as u64);
        let Self { declared, seen, .. } = *self;
        match &polled {
            _ if seen > declared => return Poll::Ready(Err(mismatch(declared, "is longer"))),
            None if seen < declared => return Poll::Ready(Err(mismatch(declared, &format!("has {seen} bytes")))),
            Some(Err(_)) if seen < declared => {
                return Poll::Ready(Err(mismatch(declared, &format!("was cut short at {seen} bytes"))));
            }
            None => self.report = None,
            Some(_) => {}
        }
        Poll::Ready(Ok(polled))
    }
}

impl HttpBody for Checked {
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

impl Drop for Checked {
    /// Hyper stops reading at the declared length, so only this can notice that more was to come.
    fn drop(&mut self) {
        let Some(report) = self.report.take().filter(|_| self.seen == self.declared) else { return };
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        let (mut rest, declared) = (std::mem::take(&mut self.body), self.declared);
        runtime.spawn(async move {
            while let Some(Ok(frame)) = rest.frame().await {
                if frame.data_ref().is_some_and(|data| !data.is_empty()) {
                    return report(&mismatch(declared, "is longer"));
                }
            }
        });
    }
}

fn mismatch(declared: u64, actual: &str) -> String {
    format!("the response's Content-Length is {declared}, but its body {actual}; correct it, or leave it out")
}
