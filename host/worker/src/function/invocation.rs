//! What belongs to one request, whichever instance serves it.

use std::{sync::Arc, time::Duration};

use http::{HeaderMap, HeaderName, HeaderValue};
use parking_lot::Mutex;
use scission_model::{CALL_DEPTH_HEADER, Fault, FaultKind, REQUEST_ID_HEADER, TRACE_HEADER, TRACE_STATE_HEADER};
use tokio::time::Instant;

/// W3C Trace Context asks that this much of `tracestate` be passed on.
const MAX_KEPT_BYTES: usize = 512;
pub const NO_REQUEST_ID: HeaderValue = HeaderValue::from_static("-");
// Every request looks these up, and a name given as text would be parsed each time.
static REQUEST_ID: HeaderName = HeaderName::from_static(REQUEST_ID_HEADER);
static CALL_DEPTH: HeaderName = HeaderName::from_static(CALL_DEPTH_HEADER);
static TRACE: HeaderName = HeaderName::from_static(TRACE_HEADER);

#[derive(Clone)]
pub struct Invocation {
    /// The request's id. It is empty for a load check.
    pub id: HeaderValue,
    pub deadline: Instant,
    /// How many functions have called each other on the way to this request.
    pub depth: u8,
    pub span: Option<Span>,
}

/// The caller's W3C trace context.
#[derive(Clone)]
pub struct Span {
    pub parent: HeaderValue,
    pub state: Option<HeaderValue>,
}

/// The invocation that an instance is working on. Its log lines and outgoing requests read this.
pub type CurrentInvocation = Arc<Mutex<Invocation>>;

pub fn request_id(headers: &HeaderMap) -> HeaderValue {
    headers.get(&REQUEST_ID).cloned().unwrap_or(NO_REQUEST_ID)
}

pub fn call_depth(headers: &HeaderMap) -> u8 {
    headers.get(&CALL_DEPTH).and_then(|depth| depth.to_str().ok()?.parse().ok()).unwrap_or(0)
}

pub fn timed_out(limit: Duration) -> Fault {
    let cause = format_args!("the function passed its time limit of {} s; raise it with --fntimeout", limit.as_secs());
    Fault::new(FaultKind::Timeout, cause)
}

impl Invocation {
    /// The time limit starts now, so call this once the request has been admitted.
    pub fn begin(headers: &HeaderMap, limit: Duration) -> Self {
        let span =
            |parent: &HeaderValue| Span { parent: parent.clone(), state: headers.get(TRACE_STATE_HEADER).cloned() };
        Self {
            id: request_id(headers),
            deadline: Instant::now() + limit,
            depth: call_depth(headers),
            span: headers.get(&TRACE).map(span),
        }
    }

    pub fn begin_load_check(limit: Duration) -> Self {
        Self { id: HeaderValue::from_static(""), deadline: Instant::now() + limit, depth: 0, span: None }
    }

    pub fn outside_requests() -> Self {
        Self::begin(&HeaderMap::new(), Duration::ZERO)
    }

    pub fn restarted(&self, limit: Duration) -> Self {
        Self { deadline: Instant::now() + limit, ..self.clone() }
    }

    /// Returns a copy that can be kept for long. A header's value keeps its connection's buffer in memory.
    pub fn detached(&self) -> Self {
        self.with_values(|value| HeaderValue::from_bytes(value.as_bytes()).ok())
    }

    /// Returns a copy without large values, since an instance remembers thousands of finished requests.
    pub fn abridged(&self) -> Self {
        self.with_values(|value| (value.len() <= MAX_KEPT_BYTES).then(|| value.clone()))
    }

    fn with_values(&self, copy: fn(&HeaderValue) -> Option<HeaderValue>) -> Self {
        let span =
            |Span { parent, state }: &Span| Some(Span { parent: copy(parent)?, state: state.as_ref().and_then(copy) });
        Self { id: copy(&self.id).unwrap_or(NO_REQUEST_ID), span: self.span.as_ref().and_then(span), ..*self }
    }

    pub fn is_load_check(&self) -> bool {
        self.id.is_empty()
    }
}
