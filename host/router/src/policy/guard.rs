//! The rules that may refuse a caller, and the order in which they run.

use std::{net::IpAddr, sync::Arc};

use http::HeaderMap;
use scission_model::RateLimitBy;

use super::{
    auth::{Auth, Identity},
    rate::{Caller, Limiter},
};
use crate::refusal::Refusal;

pub(crate) struct Guard {
    pub(super) auth: Option<Auth>,
    pub(super) limiter: Option<Limiter>,
}

/// Admits a request only if every guard does. A function's call has no address.
pub(crate) async fn enforce(
    guards: &[Arc<Guard>],
    headers: &mut HeaderMap,
    address: impl Fn(&HeaderMap) -> Option<IpAddr>,
) -> Result<(), Refusal> {
    let mut identities = Vec::new();
    for guard in guards {
        let Guard { auth, limiter } = &**guard;
        // A limit by address comes first, so that it also slows the guessing of keys. The others come last, so that a
        // stranger cannot use up what belongs to those who are admitted.
        let limiter = match limiter {
            Some(limiter) if limiter.by == RateLimitBy::Address => {
                limiter.take(address(headers).map_or(Caller::Anyone, Caller::at))?;
                None
            }
            other => other.as_ref(),
        };
        let identity = match auth {
            Some(auth) => Some(auth.identify(headers).await?),
            None => None,
        };
        if let Some(limiter) = limiter {
            limiter.take(match identity.as_ref().filter(|_| limiter.by != RateLimitBy::Route) {
                Some(Identity::Key { name, .. }) => Caller::Key(name),
                Some(Identity::Token(claims)) => claims.subject.as_ref().map_or(Caller::Anyone, Caller::Subject),
                None => Caller::Anyone,
            })?;
        }
        identities.extend(identity);
    }
    identities.into_iter().for_each(|identity| identity.describe(headers));
    Ok(())
}
