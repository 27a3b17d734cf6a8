//! Answers browsers' preflights, and tells them which pages may read a route's responses.

use std::sync::Arc;

use axum::{body::Body, response::IntoResponse};
use http::{
    HeaderMap, HeaderName, HeaderValue, Method, Response, StatusCode,
    header::{
        ACCESS_CONTROL_ALLOW_CREDENTIALS, ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS,
        ACCESS_CONTROL_ALLOW_ORIGIN, ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_MAX_AGE,
        ACCESS_CONTROL_REQUEST_HEADERS, ACCESS_CONTROL_REQUEST_METHOD, AUTHORIZATION, ORIGIN, VARY,
    },
    request::Parts,
};
use scission_model::{CorsConfig, Error, Fault, FaultKind, Result, RouteSpec};

use super::auth::API_KEY;
use crate::headers::list_items;

/// What a page needs in order to act on one of the router's own refusals.
const EXPOSED_IN_REFUSALS: &str = "Retry-After, WWW-Authenticate, X-Fission-Request-Id";

pub(crate) struct Cors {
    /// `None` allows every origin.
    origins: Option<Vec<String>>,
    /// If this is empty, every method of the route is allowed.
    methods: Vec<String>,
    /// `None` allows whichever headers a page asks for.
    allowed_headers: Option<HeaderValue>,
    exposed_headers: Option<HeaderValue>,
    allows_credentials: bool,
    max_age: Option<HeaderValue>,
}

/// Returns the method that a request asks about, if the request is a preflight.
pub(crate) fn preflight_method(head: &Parts) -> Option<Method> {
    if head.method != Method::OPTIONS || !head.headers.contains_key(ORIGIN) {
        return None;
    }
    head.headers.get(ACCESS_CONTROL_REQUEST_METHOD)?.as_bytes().try_into().ok()
}

impl Cors {
    pub fn compile(config: &CorsConfig, route: &RouteSpec) -> Result<Self> {
        let list = |names: &[String]| {
            (!names.is_empty())
                .then(|| HeaderValue::try_from(names.join(", ")))
                .transpose()
                .map_err(Error::wrap_invalid)
        };
        let mut allowed = config.allow_headers.clone();
        // A browser takes `*` literally when there are credentials, and never lets it stand for Authorization.
        if allowed.iter().any(|name| name == "*") {
            allowed.clear();
        } else if !allowed.is_empty() && route.auth.is_some() {
            allowed.extend([AUTHORIZATION, API_KEY].map(|name| name.to_string()));
        }
        Ok(Self {
            origins: config.origins()?,
            methods: config.allow_methods.iter().map(|method| method.to_ascii_uppercase()).collect(),
            allowed_headers: list(&allowed)?,
            exposed_headers: list(&config.expose_headers)?,
            allows_credentials: config.allow_credentials,
            max_age: config.max_age.map(|age| age.duration().as_secs().into()),
        })
    }

    pub fn reply_to(self: &Arc<Self>, request: &HeaderMap) -> CorsReply {
        let origin = match &self.origins {
            None => Some(HeaderValue::from_static("*")),
            Some(allowed) => request.get(ORIGIN).filter(|origin| allowed.iter().any(|one| one == *origin)).cloned(),
        };
        CorsReply { cors: self.clone(), origin }
    }
}

/// What the response to one request must say.
pub(crate) struct CorsReply {
    cors: Arc<Cors>,
    /// This is `None` unless the request's origin is allowed.
    origin: Option<HeaderValue>,
}

impl CorsReply {
    /// Answers a preflight that asks about `method`, which the route may or may not serve.
    pub fn preflight(&self, request: &HeaderMap, method: &Method, is_served: bool) -> Result<Response<Body>, Fault> {
        let cors = &self.cors;
        if self.origin.is_none() {
            let cause = "this route does not allow the page's origin; its owner can add it with --cors-origin";
            return Err(Fault::new(FaultKind::Forbidden, cause));
        }
        let is_listed = |name: &String| method == name.as_str() || (name == "GET" && method == Method::HEAD);
        if !is_served || !(cors.methods.is_empty() || cors.methods.iter().any(is_listed)) {
            let cause = "this route does not allow pages to use this method; see its --method and --cors-method";
            return Err(Fault::new(FaultKind::Forbidden, cause));
        }
        let mut response = StatusCode::NO_CONTENT.into_response();
        let allowed_headers = cors.allowed_headers.as_ref().or(request.get(ACCESS_CONTROL_REQUEST_HEADERS));
        response.headers_mut().extend(present([
            (ACCESS_CONTROL_ALLOW_METHODS, request.get(ACCESS_CONTROL_REQUEST_METHOD).cloned()),
            (ACCESS_CONTROL_ALLOW_HEADERS, allowed_headers.cloned()),
            (ACCESS_CONTROL_MAX_AGE, cors.max_age.clone()),
            (VARY, Some(HeaderValue::from_static("Access-Control-Request-Method, Access-Control-Request-Headers"))),
        ]));
        Ok(response)
    }

    /// Replaces whatever the function has said about CORS. A browser refuses a response that says it twice.
    pub fn mark(self, response: &mut HeaderMap, is_refusal: bool) {
        for name in [ACCESS_CONTROL_ALLOW_ORIGIN, ACCESS_CONTROL_ALLOW_CREDENTIALS, ACCESS_CONTROL_EXPOSE_HEADERS] {
            response.remove(name);
        }
        if self.cors.origins.is_some() {
            vary_by_origin(response);
        }
        if self.origin.is_none() {
            return;
        }
        let exposed = is_refusal.then(|| HeaderValue::from_static(EXPOSED_IN_REFUSALS));
        response.extend(present([
            (ACCESS_CONTROL_ALLOW_ORIGIN, self.origin),
            (ACCESS_CONTROL_ALLOW_CREDENTIALS, self.cors.allows_credentials.then(|| HeaderValue::from_static("true"))),
            (ACCESS_CONTROL_EXPOSE_HEADERS, exposed.or_else(|| self.cors.exposed_headers.clone())),
        ]));
    }
}

fn present<const N: usize>(
    headers: [(HeaderName, Option<HeaderValue>); N],
) -> impl Iterator<Item = (HeaderName, HeaderValue)> {
    headers.into_iter().filter_map(|(name, value)| Some((name, value?)))
}

fn vary_by_origin(response: &mut HeaderMap) {
    if !response.get_all(VARY).into_iter().flat_map(list_items).any(|name| name.eq_ignore_ascii_case(b"origin")) {
        response.append(VARY, HeaderValue::from_static("Origin"));
    }
}
