//! One request, from its route to its function and back. Bodies stream both ways.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use axum::body::{Body, HttpBody};
use http::{HeaderValue, Request, Response, Uri, header, request::Parts, uri::Authority};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use percent_encoding::percent_decode_str;
use scission_model::{Fault, FaultKind, Key, MIB, PathPattern};

use crate::{Router, headers, refusal::Refusal, sync::Serving};

impl Router {
    /// With a function given, the route table is passed over.
    pub(crate) async fn answer(
        &self,
        request: Request<Body>,
        peer: Option<&HeaderValue>,
        function: Option<&Key>,
    ) -> Response<Body> {
        let (mut head, body) = request.into_parts();
        let id = headers::request_id(&head.headers);
        let answered = match self.route(&mut head, &id, peer, function) {
            Ok((key, serving)) => {
                let called = self.call(serving, Request::from_parts(head, body)).await;
                called.map_err(|fault| Refusal::from(fault).in_function(key))
            }
            Err(refusal) => Err(refusal),
        };
        let mut response = answered.unwrap_or_else(|refusal| refusal.into_response(&id));
        response.headers_mut().insert(headers::REQUEST_ID, id);
        if let Some(counter) = self.responses.get(usize::from(response.status().as_u16() / 100 - 1)) {
            counter.inc();
        }
        response
    }

    /// Finds the function, and rewrites the request as it is to see it.
    fn route(
        &self,
        head: &mut Parts,
        id: &HeaderValue,
        peer: Option<&HeaderValue>,
        function: Option<&Key>,
    ) -> Result<(Key, Arc<Serving>), Refusal> {
        let (host, authority) = host_of(head)?;
        let uri = std::mem::take(&mut head.uri);
        if uri.path().split('/').any(|segment| percent_decode_str(segment).eq(*b"..")) {
            return Err(Fault::new(FaultKind::BadRequest, "a path cannot hold a .. segment").into());
        }
        headers::describe_request(&mut head.headers, &uri, host, id.clone(), peer);

        let routes = self.routing.routes.load();
        let (function, path) = match function {
            Some(function) => (function, uri.path()),
            None => {
                let found = routes.find(authority.host(), &head.method, uri.path()).map_err(Refusal::unrouted)?;
                let path = match &found.entry.pattern {
                    PathPattern::Prefix(_) if found.entry.keep_prefix => uri.path(),
                    PathPattern::Prefix(_) if !found.rest.is_empty() => found.rest,
                    PathPattern::Template(template) => {
                        headers::add_variables(&mut head.headers, template.variables(), &found.values);
                        "/"
                    }
                    _ => "/",
                };
                (&found.entry.function, path)
            }
        };
        head.uri = seen_uri(path, uri.query())?;
        let serving = self.routing.functions.load().get(function).cloned().ok_or_else(|| self.not_ready(function))?;
        head.headers.extend(serving.headers.iter().cloned());
        Ok((function.clone(), serving))
    }

    fn not_ready(&self, key: &Key) -> Refusal {
        let function = self.functions.get(key);
        let cause = match function.as_ref().map(|function| function.status.readiness.conditions.first()) {
            None => "the function does not exist".into(),
            Some(ready) => format!("it has nothing to serve: {}", ready.map_or("it is new", |ready| &ready.message)),
        };
        Refusal::from(Fault::new(FaultKind::NotReady, cause)).in_function(key.clone())
    }

    async fn call(&self, serving: Arc<Serving>, mut request: Request<Body>) -> Result<Response<Body>, Fault> {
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

fn host_of(head: &Parts) -> Result<(HeaderValue, Authority), Fault> {
    let host = match (head.uri.authority(), head.headers.get(header::HOST)) {
        (Some(authority), _) => authority.as_str().try_into().ok(),
        (None, host) => Some(host.cloned().unwrap_or(HeaderValue::from_static("localhost"))),
    };
    let parsed = host.and_then(|host| Some((host.clone(), Authority::try_from(host.as_bytes()).ok()?)));
    parsed.ok_or_else(|| Fault::new(FaultKind::BadRequest, "the Host header is not a host"))
}

fn seen_uri(path: &str, query: Option<&str>) -> Result<Uri, Fault> {
    let uri = match query {
        None if path == "/" => return Ok(Uri::default()),
        None => Uri::try_from(path),
        Some(query) => Uri::try_from(format!("{path}?{query}")),
    };
    uri.map_err(|error| Fault::new(FaultKind::BadRequest, error))
}

/// Cuts off a body of unknown length, and tells whether it did.
fn limit_body(body: &mut Body, bytes: u64) -> Arc<AtomicBool> {
    let overflowed = Arc::new(AtomicBool::new(false));
    let flag = overflowed.clone();
    *body = Body::new(Limited::new(std::mem::take(body), bytes as usize).map_err(move |error| {
        flag.fetch_or(error.is::<LengthLimitError>(), SeqCst);
        error
    }));
    overflowed
}
