//! Takes one request to its function, and brings the response back. Bodies stream both ways.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Instant,
};

use axum::body::{Body, HttpBody};
use http::{HeaderValue, Request, Response, request::Parts};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use scission_model::{Fault, FaultKind, Key, MIB, TRACE_HEADER};

use crate::{
    headers,
    refusal::Refusal,
    request::{Origin, function_uri, prepare},
    resolve::{Target, resolve},
    router::Router,
    sync::Serving,
    table::MatchedRoute,
};

impl Router {
    /// Returns the function's response, or the platform's error in its place, and records the outcome.
    pub(crate) async fn answer(&self, request: Request<Body>, origin: Origin<'_>) -> Response<Body> {
        let (began, (mut head, body)) = (Instant::now(), request.into_parts());
        let (id, trace) = (headers::request_id(&head.headers), head.headers.get(TRACE_HEADER).cloned());
        let found = self.admit(&mut head, &id, origin).and_then(|key| {
            let serving = self.routing.functions.load().get(&key).cloned();
            Ok((serving.ok_or_else(|| self.not_ready(&key))?, key))
        });
        let (answered, serving) = match found {
            Ok((serving, key)) => {
                head.headers.extend(serving.headers.iter().cloned());
                let called = self.call(&serving, Request::from_parts(head, body)).await;
                (called.map_err(|fault| Refusal::from(fault).in_function(key)), Some(serving))
            }
            Err(refusal) => (Err(refusal), None),
        };
        let (mut response, cause) = match answered {
            Ok(response) => (response, None),
            Err(refusal) => {
                self.metrics.count_fault(refusal.fault.kind);
                (refusal.response(&id, trace.as_ref()), Some(refusal.fault.cause))
            }
        };
        let latency = began.elapsed();
        self.metrics.count_response(response.status(), latency);
        if let Some(serving) = serving {
            serving.recorder.record(
                latency,
                response.status(),
                &id,
                cause.as_deref().unwrap_or("the function's own answer"),
            );
        }
        response.headers_mut().insert(headers::REQUEST_ID, id);
        response
    }

    /// Returns the function to call, and rewrites the request as that function is to see it. This is the only place
    /// where a route's policy is applied.
    fn admit(&self, head: &mut Parts, id: &HeaderValue, origin: Origin<'_>) -> Result<Key, Refusal> {
        let (authority, uri) = prepare(head, id, origin)?;
        let routes = self.routing.routes.load();
        let target = resolve(&routes, &self.functions, origin, authority.host(), &head.method, uri.path())?;
        match target {
            Target::Route(MatchedRoute { entry, captures }) => {
                entry.policy.apply(head, &uri, &captures)?;
                entry.choose_function().ok_or_else(|| Refusal::unrouted(Vec::new()))
            }
            Target::Function { key, path } => {
                head.uri = function_uri(path, uri.query())?;
                Ok(key)
            }
        }
    }

    fn not_ready(&self, key: &Key) -> Refusal {
        let function = self.functions.get(key);
        let cause = match function.as_ref().map(|function| function.status.readiness.conditions.first()) {
            None => "the function does not exist".into(),
            Some(ready) => {
                let why = ready.map_or("the function has not been checked yet", |ready| &ready.message);
                format!("the function has nothing to serve: {why}")
            }
        };
        Refusal::from(Fault::new(FaultKind::NotReady, cause)).in_function(key.clone())
    }

    async fn call(&self, serving: &Serving, mut request: Request<Body>) -> Result<Response<Body>, Fault> {
        let too_large = || {
            let limit = self.max_body_bytes / MIB;
            let cause = format_args!(
                "the request's body is larger than {limit} MiB; the operator sets this with --max-body-mib"
            );
            Fault::new(FaultKind::BodyTooLarge, cause)
        };
        let overflowed = match request.body().size_hint().exact() {
            Some(length) if length > self.max_body_bytes => return Err(too_large()),
            Some(_) => None,
            None => Some(limit_body(request.body_mut(), self.max_body_bytes)),
        };
        let response = serving.backend.clone().call(request).await;
        if overflowed.is_some_and(|overflowed| overflowed.load(SeqCst)) {
            return Err(too_large());
        }
        response
    }
}

/// Makes a body of unknown length fail once it passes `bytes`. Returns a flag that is set when that happens.
fn limit_body(body: &mut Body, bytes: u64) -> Arc<AtomicBool> {
    let overflowed = Arc::new(AtomicBool::new(false));
    let flag = overflowed.clone();
    *body = Body::new(Limited::new(std::mem::take(body), bytes as usize).map_err(move |error| {
        flag.fetch_or(error.is::<LengthLimitError>(), SeqCst);
        error
    }));
    overflowed
}
