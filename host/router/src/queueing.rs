//! The requests that the router takes to the queues instead of to a function: asynchronous calls, and functions'
//! messages to topics and questions about invocations.

use std::time::Duration;

use axum::{
    Json,
    body::{Body, HttpBody},
    response::IntoResponse,
};
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method, Response, StatusCode, request::Parts};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use jiff::Timestamp;
use scission_api::{is_replayed, is_websocket};
use scission_model::{
    CALL_DEPTH_HEADER, Error, ErrorKind, Fault, FaultKind, Function, InvocationMode, Key, MIB, Name, Period,
    TRACE_HEADER, TRACE_STATE_HEADER, Topic,
    wire::queues::{
        Accepted, DEDUP_KEY_HEADER, INVOCATION_ID_HEADER, INVOKE_DELAY_HEADER, INVOKE_MODE_HEADER, InvocationId,
        MAX_MESSAGE_BYTES, Message, NewCall, Published,
    },
};

use crate::{refusal::Refusal, request::Origin, router::Router};

const MODE: HeaderName = HeaderName::from_static(INVOKE_MODE_HEADER);
const DELAY: HeaderName = HeaderName::from_static(INVOKE_DELAY_HEADER);
const DEDUP_KEY: HeaderName = HeaderName::from_static(DEDUP_KEY_HEADER);
const MAX_DEDUP_KEY_BYTES: usize = 256;
const LONGEST_DELAY: Duration = Duration::from_secs(30 * 24 * 3600);
/// A call that waits this long cannot make a tight loop, so it starts a new chain. A job can then schedule itself.
const DELAY_OF_NEW_CHAIN: Duration = Duration::from_secs(1);

pub(crate) enum Errand {
    Enqueue { function: Key, delay: Duration, dedup_key: Option<String> },
    Publish(Name, Topic),
    Report(Name, InvocationId),
}

/// What a caller's headers ask for. They are read before the router removes them.
pub(crate) struct Wishes {
    mode: Option<HeaderValue>,
    delay: Option<HeaderValue>,
    dedup_key: Option<HeaderValue>,
}

fn bad_request(cause: impl std::fmt::Display) -> Fault {
    Fault::new(FaultKind::BadRequest, cause)
}

impl Wishes {
    pub fn of(headers: &HeaderMap) -> Self {
        let [mode, delay, dedup_key] = [MODE, DELAY, DEDUP_KEY].map(|name| headers.get(name).cloned());
        Self { mode, delay, dedup_key }
    }

    /// A deduplication key alone asks for nothing.
    pub fn is_empty(&self) -> bool {
        self.mode.is_none() && self.delay.is_none()
    }

    /// Returns `None` if the function is to be called now. `mode` is that of the route or the timer.
    pub fn errand(
        self,
        function: &Function,
        mode: InvocationMode,
        origin: Origin<'_>,
    ) -> Result<Option<Errand>, Fault> {
        let is_asked = match self.mode.filter(|_| function.spec.invocation.is_some()) {
            Some(mode) if mode.as_bytes().eq_ignore_ascii_case(b"async") => true,
            Some(mode) if !mode.as_bytes().eq_ignore_ascii_case(b"sync") => {
                return Err(bad_request("X-Fission-Invoke-Mode must be async or sync"));
            }
            _ => false,
        };
        let is_async = is_asked || !mode.is_sync();
        let delay = match self.delay {
            // A function that has not opted in serves its routes as if these headers did not exist.
            Some(_) if matches!(origin, Origin::Outside(_)) && !is_async && function.spec.invocation.is_none() => {
                return Ok(None);
            }
            Some(_) if matches!(origin, Origin::Outside(_)) => {
                return Err(bad_request("only a function or the API may ask for X-Fission-Invoke-Delay; leave it out"));
            }
            Some(_) if !is_async && function.spec.invocation.is_none() => {
                return Err(bad_request("the function takes no asynchronous calls; allow them with --async"));
            }
            Some(_) if !is_async => {
                return Err(bad_request("X-Fission-Invoke-Delay needs X-Fission-Invoke-Mode: async"));
            }
            Some(delay) => parse_delay(&delay)?,
            None => Duration::ZERO,
        };
        if !is_async {
            return Ok(None);
        }
        let dedup_key = self.dedup_key.filter(|key| !key.is_empty()).map(|key| {
            let text = str::from_utf8(key.as_bytes()).ok().filter(|text| text.len() <= MAX_DEDUP_KEY_BYTES);
            text.map(String::from).ok_or_else(|| {
                bad_request(format_args!("X-Fission-Dedup-Key must be text of at most {MAX_DEDUP_KEY_BYTES} bytes"))
            })
        });
        Ok(Some(Errand::Enqueue { function: function.key(), delay, dedup_key: dedup_key.transpose()? }))
    }
}

fn parse_delay(value: &HeaderValue) -> Result<Duration, Fault> {
    let delay = value.to_str().ok().and_then(|text| text.parse().ok()).map(Period::duration);
    delay.filter(|delay| *delay <= LONGEST_DELAY).ok_or_else(|| {
        bad_request("X-Fission-Invoke-Delay must be a length of time such as 90s or 1h30m, of at most 30d")
    })
}

impl Errand {
    pub fn publish(namespace: Name, topic: &str, method: &Method) -> Result<Self, Refusal> {
        require(method, Method::POST)?;
        Ok(Self::Publish(namespace, topic.parse().map_err(bad_request)?))
    }

    pub fn report(namespace: Name, id: &str, method: &Method) -> Result<Self, Refusal> {
        require(method, Method::GET)?;
        Ok(Self::Report(namespace, id.parse().map_err(bad_request)?))
    }
}

fn require(method: &Method, only: Method) -> Result<(), Refusal> {
    if *method == only { Ok(()) } else { Err(Refusal::unrouted(vec![only])) }
}

impl Router {
    pub(crate) async fn run_errand(&self, errand: Errand, head: Parts, body: Body) -> Result<Response<Body>, Fault> {
        match errand {
            Errand::Enqueue { function, delay, dedup_key } => {
                if is_websocket(&head.headers) {
                    return Err(bad_request("a WebSocket cannot be an asynchronous call; use a synchronous route"));
                }
                let mut message = message(&head, body, is_replayed).await?;
                if delay >= DELAY_OF_NEW_CHAIN {
                    message.depth = 0;
                }
                let due = (!delay.is_zero()).then(|| Timestamp::now() + delay);
                let call = NewCall { function: function.name, message, due, dedup_key };
                let invocation_id = self.queues.enqueue(&function.namespace, call).await.map_err(from_store)?;
                let header = [(INVOCATION_ID_HEADER, invocation_id.to_string())];
                Ok((StatusCode::ACCEPTED, header, Json(Accepted { invocation_id })).into_response())
            }
            Errand::Publish(namespace, topic) => {
                let message = Message { uri: "/".into(), ..message(&head, body, is_published).await? };
                let invocations = self.queues.publish(&namespace, &topic, message).await.map_err(from_store)?;
                Ok((StatusCode::ACCEPTED, Json(Published { invocations })).into_response())
            }
            Errand::Report(namespace, id) => match self.queues.invocation(&namespace, id).await.map_err(from_store)? {
                Some(invocation) => Ok(Json(invocation.status).into_response()),
                None => {
                    Err(Fault::new(FaultKind::NoRoute, "the namespace has no invocation with this id, or no longer"))
                }
            },
        }
    }
}

/// Whether a header of a function's request becomes part of the topic's message.
fn is_published(name: &str) -> bool {
    let is_own = name.starts_with("x-") && !name.starts_with("x-fission-") && !name.starts_with("x-forwarded-");
    (is_own && is_replayed(name))
        || ["content-type", "content-encoding", TRACE_HEADER, TRACE_STATE_HEADER].contains(&name)
}

async fn message(head: &Parts, body: Body, is_kept: fn(&str) -> bool) -> Result<Message, Fault> {
    let kept = head.headers.iter().filter(|(name, _)| is_kept(name.as_str()) && *name != CALL_DEPTH_HEADER);
    let headers = kept.map(|(name, value)| match str::from_utf8(value.as_bytes()) {
        Ok(text) => Ok((name.as_str().into(), text.into())),
        Err(_) => Err(bad_request(format_args!("the header {name} is not UTF-8, so it cannot be stored; encode it"))),
    });
    let headers = headers.collect::<Result<_, _>>()?;
    Ok(Message {
        method: head.method.as_str().into(),
        uri: head.uri.path_and_query().map_or("/", |uri| uri.as_str()).into(),
        headers,
        depth: head.headers.get(CALL_DEPTH_HEADER).and_then(|depth| depth.to_str().ok()?.parse().ok()).unwrap_or(0),
        body: read(body).await?,
    })
}

async fn read(body: Body) -> Result<Bytes, Fault> {
    let too_large = || {
        let limit = MAX_MESSAGE_BYTES as u64 / MIB;
        let cause = format_args!("a queued body may have at most {limit} MiB; store it elsewhere, and send its key");
        Fault::new(FaultKind::BodyTooLarge, cause)
    };
    if body.size_hint().lower() > MAX_MESSAGE_BYTES as u64 {
        return Err(too_large());
    }
    match Limited::new(body, MAX_MESSAGE_BYTES).collect().await {
        Ok(collected) => Ok(collected.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(too_large()),
        Err(_) => Err(bad_request("the request's body was cut short")),
    }
}

fn from_store(error: Error) -> Fault {
    Fault::new(
        if error.kind == ErrorKind::OverLimit { FaultKind::QueueFull } else { FaultKind::StoreUnavailable },
        error,
    )
}
