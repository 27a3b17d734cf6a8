//! Decides what to do with a request, and rewrites it as its function is to see it. This is the only place where a
//! route's policy is applied.

use std::sync::Arc;

use axum::body::Body;
use http::{HeaderMap, HeaderValue, Method, Response, header, request::Parts};
use scission_model::{InvocationMode, Key};

use crate::{
    policy::{CorsReply, Guard, enforce},
    queueing::{Errand, Wishes},
    refusal::Refusal,
    request::{Origin, function_uri, prepare},
    resolve::{Target, resolve},
    router::Router,
    table::{Entry, MatchedRoute},
    tally::Pending,
};

pub(crate) enum Admitted {
    Call(Key),
    Errand(Errand),
    Answered(Box<Response<Body>>),
}

/// What the request's route does with the response, whoever makes it.
#[derive(Default)]
pub(crate) struct Passage {
    pub cors: Option<CorsReply>,
    pub counted: Option<Pending>,
}

/// A call that must still pass its guards.
struct Call {
    function: Key,
    mode: InvocationMode,
    guards: Vec<Arc<Guard>>,
    /// The route, if it counts its requests.
    split: Option<Arc<Entry>>,
}

enum Routed {
    Call(Call),
    Settled(Admitted),
}

impl Router {
    pub(crate) async fn admit(
        &self,
        head: &mut Parts,
        id: &HeaderValue,
        origin: Origin<'_>,
        passage: &mut Passage,
    ) -> Result<Admitted, Refusal> {
        let wishes = Wishes::of(&head.headers);
        let Call { function, mode, guards, split } = match self.route(head, id, origin, passage)? {
            Routed::Call(call) => call,
            Routed::Settled(admitted) => return Ok(admitted),
        };
        if !guards.is_empty() {
            let is_outside = matches!(origin, Origin::Outside(_));
            let address = |headers: &HeaderMap| self.trusted_proxies.caller(headers).filter(|_| is_outside);
            enforce(&guards, &mut head.headers, address).await?;
        }
        if !(mode.is_sync() && wishes.is_empty()) {
            let found = self.functions.get(&function).ok_or_else(|| self.not_ready(&function))?;
            if let Some(errand) = wishes.errand(&found, mode, origin)? {
                return Ok(Admitted::Errand(errand));
            }
        }
        passage.counted = split.and_then(|entry| entry.tally.as_ref()?.begin(&function.name));
        Ok(Admitted::Call(function))
    }

    /// Does all that needs the table of routes, which must not be held while a request waits.
    fn route(
        &self,
        head: &mut Parts,
        id: &HeaderValue,
        origin: Origin<'_>,
        passage: &mut Passage,
    ) -> Result<Routed, Refusal> {
        let (authority, uri) = prepare(head, id, origin)?;
        let routes = self.routing.routes.load();
        let errand = match resolve(&routes, &self.functions, origin, authority.host(), head, uri.path())? {
            Target::Route(MatchedRoute { entry, captures }) => {
                passage.cors = entry.policy.cors.as_ref().map(|cors| cors.reply_to(&head.headers));
                let function = entry.choose_function().ok_or_else(|| Refusal::unrouted(Vec::new()))?;
                let guards = routes.guards(entry, head, authority.host(), uri.path())?;
                entry.policy.path.apply(head, &uri, &captures)?;
                if head.method == Method::HEAD && !entry.serves(&Method::HEAD) {
                    head.method = Method::GET;
                    head.headers.remove(header::UPGRADE);
                }
                let split = entry.tally.as_ref().map(|_| entry.clone());
                return Ok(Routed::Call(Call { function, mode: entry.mode, guards, split }));
            }
            Target::Function { key, path } => {
                head.uri = function_uri(path, uri.query())?;
                let mode = match origin {
                    Origin::Timer { timer, .. } => timer.spec.invocation_mode,
                    _ => InvocationMode::Sync,
                };
                return Ok(Routed::Call(Call { function: key, mode, guards: Vec::new(), split: None }));
            }
            Target::Preflight { cors, method, is_served } => {
                let reply = passage.cors.insert(cors.reply_to(&head.headers));
                let response = reply.preflight(&head.headers, &method, is_served)?;
                return Ok(Routed::Settled(Admitted::Answered(Box::new(response))));
            }
            Target::Unrouted(misses) => {
                passage.cors = misses.cors().map(|cors| cors.reply_to(&head.headers));
                return Err(Refusal::unrouted(misses.methods()));
            }
            Target::Topic(namespace, topic) => Errand::publish(namespace, topic, &head.method)?,
            Target::Invocation(namespace, id) => Errand::report(namespace, id, &head.method)?,
        };
        Ok(Routed::Settled(Admitted::Errand(errand)))
    }
}
