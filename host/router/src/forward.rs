//! Takes one request to its function, and brings the response back. Bodies stream both ways.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Instant,
};

use axum::body::{Body, HttpBody};
use http::{HeaderValue, Method, Request, Response, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use scission_api::QUEUED_HEADER;
use scission_model::{Fault, FaultKind, Key, MIB, TRACE_HEADER};

use crate::{
    admit::{Admitted, Passage},
    headers,
    refusal::Refusal,
    request::Origin,
    router::Router,
    sync::Serving,
};

impl Router {
    /// Returns the function's response, or the platform's error in its place, and records the outcome.
    pub(crate) async fn answer(&self, request: Request<Body>, origin: Origin<'_>) -> Response<Body> {
        let (began, (mut head, body)) = (Instant::now(), request.into_parts());
        let (id, trace) = (headers::request_id(&head.headers), head.headers.get(TRACE_HEADER).cloned());
        let (is_head, mut passage) = (head.method == Method::HEAD, Passage::default());
        let admitted = self.admit(&mut head, &id, origin, &mut passage).await;
        let is_head_as_get = is_head && head.method == Method::GET;
        let (answered, serving) = match admitted {
            Ok(Admitted::Call(key)) => {
                let serving = self.routing.functions.load().get(&key).cloned();
                let called = match &serving {
                    Some(serving) => {
                        head.headers.extend(serving.headers.iter().cloned());
                        let called = self.call(serving, Request::from_parts(head, body)).await;
                        called.map_err(|fault| Refusal::from(fault).in_function(key))
                    }
                    None => Err(self.not_ready(&key)),
                };
                (called, serving)
            }
            // This is boxed, so that every other request's future stays small.
            Ok(Admitted::Errand(errand)) => {
                (Box::pin(self.run_errand(errand, head, body)).await.map_err(Refusal::from), None)
            }
            Ok(Admitted::Answered(response)) => (Ok(*response), None),
            Err(refusal) => (Err(refusal), None),
        };
        let (mut response, fault) = match answered {
            Ok(response) => (response, None),
            Err(refusal) => {
                self.metrics.count_fault(refusal.fault.kind);
                (refusal.response(&id, trace.as_ref()), Some(refusal.fault))
            }
        };
        if matches!(origin, Origin::Queued(_)) {
            match fault.as_ref().map(|fault| fault.kind) {
                Some(FaultKind::Busy | FaultKind::NotReady) => {
                    response.headers_mut().insert(QUEUED_HEADER, HeaderValue::from_static("refused"))
                }
                _ => response.headers_mut().remove(QUEUED_HEADER),
            };
        }
        if let Some(cors) = passage.cors {
            cors.mark(response.headers_mut(), fault.is_some());
        }
        if let Some(counted) = passage.counted {
            counted.finish(response.status());
        }
        if is_head_as_get {
            drop_body(&mut response);
        }
        let latency = began.elapsed();
        self.metrics.count_response(response.status(), latency);
        if let Some(serving) = serving {
            serving.recorder.record(
                latency,
                response.status(),
                &id,
                fault.as_ref().map_or("the function's own answer", |fault| &fault.cause),
            );
        }
        response.headers_mut().insert(headers::REQUEST_ID, id);
        response
    }

    pub(crate) fn not_ready(&self, key: &Key) -> Refusal {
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
            None => {
                remove_forged_trailers(request.body_mut());
                Some(limit_body(request.body_mut(), self.max_body_bytes))
            }
        };
        let response = serving.backend.clone().call(request).await;
        if overflowed.is_some_and(|overflowed| overflowed.load(SeqCst)) {
            return Err(too_large());
        }
        response
    }
}

/// Turns the answer to a GET into the answer to a HEAD.
fn drop_body(response: &mut Response<Body>) {
    if let Some(length @ 1..) = std::mem::take(response.body_mut()).size_hint().exact() {
        response.headers_mut().insert(header::CONTENT_LENGTH, length.into());
    }
}

/// A container gets the trailers of a chunked body, and some servers add them to the request's headers.
fn remove_forged_trailers(body: &mut Body) {
    *body = Body::new(std::mem::take(body).map_frame(|mut frame| {
        frame.trailers_mut().into_iter().for_each(headers::remove_forged);
        frame
    }));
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

#[cfg(test)]
mod tests {
    use http::{HeaderMap, HeaderName};

    use super::*;

    #[tokio::test]
    async fn a_trailer_cannot_say_who_the_caller_is() {
        let names = ["x-fission-auth-key", "x_fission_auth_subject", "x-checksum"].map(HeaderName::from_static);
        let trailers = HeaderMap::from_iter(names.map(|name| (name, HeaderValue::from_static("1"))));
        let mut body = Body::new(Body::from("data").with_trailers(std::future::ready(Some(Ok(trailers)))));
        remove_forged_trailers(&mut body);
        let received = body.collect().await.unwrap();
        assert_eq!(Vec::from_iter(received.trailers().unwrap().keys()), ["x-checksum"]);
        assert_eq!(received.to_bytes(), "data");
    }
}
