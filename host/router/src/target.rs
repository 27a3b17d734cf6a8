//! Finding a request's function, and rewriting the request as that function is to see it.

use http::{HeaderValue, Uri, header, request::Parts, uri::Authority};
use percent_encoding::percent_decode_str;
use scission_model::{CALL_DEPTH_HEADER, Fault, FaultKind, InternalHost, Key, MAX_CALL_DEPTH, Name, PathPattern};

use crate::{Router, headers, refusal::Refusal, table::Match};

const TIMER_HEADER: &str = "x-fission-timer-name";
/// Fission's internal route to a function.
const FUNCTION_PREFIX: &str = "/fission-function/";

/// Who sent a request, which decides what it can reach.
#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    /// With the caller's address.
    Outside(Option<&'a HeaderValue>),
    Platform(&'a Key),
    Timer {
        function: &'a Key,
        name: &'a Name,
    },
    /// In this namespace. Its worker has set the depth.
    Function(&'a Name),
}

impl Router {
    pub(crate) fn target(&self, head: &mut Parts, id: &HeaderValue, origin: Origin<'_>) -> Result<Key, Refusal> {
        let (host, authority) = host_of(head)?;
        let uri = std::mem::take(&mut head.uri);
        if uri.path().split('/').any(|segment| percent_decode_str(segment).eq(*b"..")) {
            return Err(Fault::new(FaultKind::BadRequest, "a path cannot hold a .. segment").into());
        }
        let (peer, own_header) = match origin {
            Origin::Outside(peer) => (peer, None),
            Origin::Platform(_) => (None, None),
            Origin::Timer { name, .. } => (None, name.parse().ok().map(|name| (TIMER_HEADER, name))),
            Origin::Function(_) => (None, Some((CALL_DEPTH_HEADER, depth_of(head)?))),
        };
        headers::describe_request(&mut head.headers, &uri, host, id.clone(), peer);
        if let Some((name, value)) = own_header {
            head.headers.insert(name, value);
        }

        let (routes, path) = (self.routing.routes.load(), uri.path());
        let (function, path) = match origin {
            Origin::Outside(_) => routed(routes.find(authority.host(), &head.method, path), head, path)?,
            Origin::Platform(function) | Origin::Timer { function, .. } => (function.clone(), path),
            Origin::Function(namespace) => {
                match (InternalHost::of(authority.host()), path.strip_prefix(FUNCTION_PREFIX)) {
                    (Some(InternalHost::Function(name)), _) => {
                        self.existing(Some((Key::new(namespace, &name), path)))?
                    }
                    (_, Some(rest)) => self.existing(self.named_in(namespace, rest))?,
                    (_, None) => routed(routes.find_within(namespace, &head.method, path), head, path)?,
                }
            }
        };
        head.uri = seen_uri(if path.is_empty() { "/" } else { path }, uri.query())?;
        Ok(function)
    }

    /// `[NAMESPACE/]NAME[/PATH]`, where the namespace can only be the caller's.
    fn named_in<'p>(&self, namespace: &Name, text: &'p str) -> Option<(Key, &'p str)> {
        let split = |text: &'p str| {
            let (name, path) = text.split_at(text.find('/').unwrap_or(text.len()));
            Some((Key::new(namespace, &name.parse().ok()?), path))
        };
        let qualified = text.strip_prefix(&**namespace).and_then(|rest| split(rest.strip_prefix('/')?));
        qualified.filter(|(key, _)| self.functions.get(key).is_some()).or_else(|| split(text))
    }

    fn existing<'p>(&self, named: Option<(Key, &'p str)>) -> Result<(Key, &'p str), Fault> {
        let found = named.filter(|(key, _)| self.functions.get(key).is_some());
        found.ok_or_else(|| Fault::new(FaultKind::NoRoute, "the caller's namespace has no function of this name"))
    }
}

fn routed<'p>(
    found: Result<Match<'_, 'p>, Vec<http::Method>>,
    head: &mut Parts,
    whole: &'p str,
) -> Result<(Key, &'p str), Refusal> {
    let found = found.map_err(Refusal::unrouted)?;
    let path = match &found.entry.pattern {
        PathPattern::Prefix(_) if found.entry.keep_prefix => whole,
        PathPattern::Prefix(_) => found.rest,
        PathPattern::Template(template) => {
            headers::add_variables(&mut head.headers, template.variables(), &found.values);
            "/"
        }
        PathPattern::Exact(_) => "/",
    };
    Ok((found.entry.choose_function().ok_or_else(|| Refusal::unrouted(Vec::new()))?, path))
}

fn depth_of(head: &Parts) -> Result<HeaderValue, Fault> {
    let is_within = |depth: &&HeaderValue| {
        depth.to_str().ok().and_then(|text| text.parse().ok()).is_some_and(|depth: u8| depth <= MAX_CALL_DEPTH)
    };
    head.headers.get(CALL_DEPTH_HEADER).filter(is_within).cloned().ok_or_else(|| {
        Fault::new(
            FaultKind::TooDeep,
            format_args!("functions may call each other {MAX_CALL_DEPTH} deep; look for a loop"),
        )
    })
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
