//! Limits how often a route may be called. Each router counts by itself, in memory.

mod buckets;

use std::{
    hash::{BuildHasher, RandomState},
    net::IpAddr,
    sync::Arc,
    time::Instant,
};

use buckets::Buckets;
use http::{HeaderValue, header::RETRY_AFTER};
use scission_model::{Fault, FaultKind, Name, Rate, RateLimit, RateLimitBy, Route, caller_network};
use scission_store::WeakMap;

use crate::refusal::Refusal;

/// Each namespace has buckets of its own, so a flood of callers to one cannot make another's be forgotten.
#[derive(Default)]
pub(super) struct Limiters {
    by_namespace: WeakMap<Name, Buckets>,
    /// Its key is secret, so nobody can choose callers that collide.
    hasher: RandomState,
}

impl Limiters {
    pub fn of(&self, route: &Route, &RateLimit { rate, by }: &RateLimit) -> Limiter {
        Limiter {
            by,
            rate,
            id: self.hasher.hash_one((route.name(), &route.metadata.uid, rate, by)),
            hasher: self.hasher.clone(),
            buckets: self.by_namespace.get_or_create(route.namespace().clone(), Buckets::new),
        }
    }
}

/// Whose allowance a request comes out of.
#[derive(Hash)]
pub(super) enum Caller<'a> {
    Network(IpAddr),
    Key(&'a HeaderValue),
    Subject(&'a HeaderValue),
    Anyone,
}

impl Caller<'_> {
    pub fn at(address: IpAddr) -> Self {
        Self::Network(caller_network(address))
    }
}

pub(super) struct Limiter {
    pub by: RateLimitBy,
    rate: Rate,
    /// This stays the same until the limit itself changes, so other changes to the route keep the counts.
    id: u64,
    hasher: RandomState,
    buckets: Arc<Buckets>,
}

impl Limiter {
    pub fn take(&self, caller: Caller<'_>) -> Result<(), Refusal> {
        self.buckets.take(self.hasher.hash_one((self.id, caller)), self.rate, Instant::now()).map_err(|wait| {
            let (rate, seconds) = (self.rate, wait.as_nanos().div_ceil(1_000_000_000));
            let cause = format_args!("this route's limit is {rate} by {}; retry in {seconds} s", self.by);
            Refusal::from(Fault::new(FaultKind::RateLimited, cause)).with_header(RETRY_AFTER, seconds.to_string())
        })
    }
}
