//! Finds what a request is addressed to: a route, or a function by name. Nothing here changes the request.

use std::sync::Arc;

use http::{Method, request::Parts};
use scission_model::{Fault, FaultKind, FunctionSpec, InternalHost, Key, Name};
use scission_store::Mirror;

use crate::{
    policy::{Cors, preflight_method},
    refusal::Refusal,
    request::Origin,
    table::{Found, MatchedRoute, Misses, RouteTable},
};

/// The start of Fission's internal URL for a function.
const FUNCTION_PREFIX: &str = "/fission-function/";
const TOPIC_SEGMENT: &str = "fission-topic";
const INVOCATION_SEGMENT: &str = "fission-invocation";

pub(crate) enum Target<'t, 'p> {
    /// The request matched a route, and must obey the route's policy, even if a function sent it.
    Route(MatchedRoute<'t, 'p>),
    /// A browser asks whether a page may send `method` to a URL whose route has CORS.
    Preflight {
        cors: &'t Arc<Cors>,
        method: Method,
        is_served: bool,
    },
    Unrouted(Misses<'t>),
    /// The request names its function, so it has no route and no policy. The function sees `path`.
    Function {
        key: Key,
        path: &'p str,
    },
    /// A function publishes to this topic of its namespace.
    Topic(Name, &'p str),
    /// A function asks what became of the invocation with this id.
    Invocation(Name, &'p str),
}

pub(crate) fn resolve<'t, 'p>(
    routes: &'t RouteTable,
    functions: &Mirror<FunctionSpec>,
    origin: Origin<'_>,
    host: &str,
    head: &Parts,
    path: &'p str,
) -> Result<Target<'t, 'p>, Refusal> {
    let matched = match origin {
        Origin::Outside(_) => {
            let matched = routes.find(host, &head.method, path);
            let asked = preflight_method(head).map(|method| (routes.find(host, &method, path), method));
            if let Some(preflight) = asked.and_then(|(asked, method)| preflight(asked, method, matched.is_ok())) {
                return Ok(preflight);
            }
            matched
        }
        Origin::Platform(function) | Origin::Queued(function) | Origin::Timer { function, .. } => {
            return Ok(Target::Function { key: function.clone(), path });
        }
        Origin::Function(namespace) => match (InternalHost::of(host), path.strip_prefix(FUNCTION_PREFIX)) {
            (Some(InternalHost::Function(name)), _) => {
                return existing(functions, Some((Key::new(namespace, &name), path)));
            }
            (_, Some(rest)) => return existing(functions, named_in(functions, namespace, rest)),
            (_, None) => {
                let matched = routes.find_within(namespace, &head.method, path);
                // A route that names such a segment itself keeps it.
                let is_free = |segment| !matched.as_ref().is_ok_and(|matched| matched.entry.begins_with(segment));
                match path.strip_prefix('/').and_then(|path| path.split_once('/')) {
                    Some((TOPIC_SEGMENT, topic)) if is_free(TOPIC_SEGMENT) => {
                        return Ok(Target::Topic(namespace.clone(), topic));
                    }
                    Some((INVOCATION_SEGMENT, id)) if is_free(INVOCATION_SEGMENT) => {
                        return Ok(Target::Invocation(namespace.clone(), id));
                    }
                    _ => matched,
                }
            }
        },
    };
    Ok(matched.map_or_else(Target::Unrouted, Target::Route))
}

/// A preflight belongs to the route of the method that it asks about. If that route has no CORS, or there is none and
/// a function takes OPTIONS, the preflight is an ordinary request.
fn preflight<'t, 'p>(asked: Found<'t, 'p>, method: Method, is_options_served: bool) -> Option<Target<'t, 'p>> {
    let cors = match &asked {
        Ok(MatchedRoute { entry, .. }) => entry.policy.cors.as_ref(),
        Err(misses) => misses.cors().filter(|_| !is_options_served),
    };
    Some(Target::Preflight { cors: cors?, method, is_served: asked.is_ok() })
}

/// Parses `[NAMESPACE/]NAME[/PATH]` into a function and a path. The namespace can only be the caller's.
fn named_in<'p>(functions: &Mirror<FunctionSpec>, namespace: &Name, text: &'p str) -> Option<(Key, &'p str)> {
    let split = |text: &'p str| {
        let (name, path) = text.split_at(text.find('/').unwrap_or(text.len()));
        Some((Key::new(namespace, &name.parse().ok()?), path))
    };
    let qualified = text.strip_prefix(&**namespace).and_then(|rest| split(rest.strip_prefix('/')?));
    qualified.filter(|(key, _)| functions.get(key).is_some()).or_else(|| split(text))
}

/// Refuses a call by name unless the function exists.
fn existing<'t, 'p>(
    functions: &Mirror<FunctionSpec>,
    named: Option<(Key, &'p str)>,
) -> Result<Target<'t, 'p>, Refusal> {
    match named.filter(|(key, _)| functions.get(key).is_some()) {
        Some((key, path)) => Ok(Target::Function { key, path }),
        None => Err(Fault::new(FaultKind::NoRoute, "the caller's namespace has no function of this name").into()),
    }
}
