//! Routes (HTTPTriggers), and the part of the URL space that each one claims.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    resource::{
        auth::{AuthSpec, KeysState},
        configuration::SecretSpec,
        cors::CorsConfig,
        function_reference::FunctionReference,
        invocation::InvocationMode,
        object::{Object, Readiness, Spec},
        rate_limit::RateLimit,
    },
    value::{
        method::check_method,
        name::{Key, Name},
        template::PathPattern,
    },
};

pub type Route = Object<RouteSpec>;

/// Stands for every method but CONNECT.
pub const ANY_METHOD: &str = "ANY";
const MAX_HOST_LENGTH: usize = 253;

/// Maps URLs to a function.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RouteSpec {
    /// A path, which may hold `{var}` and `{var:regexp}`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub relativeurl: String,
    /// A path and everything below it. It overrides `relativeurl`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub prefix: String,
    /// Shows the function the whole path, not only what follows the prefix.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep_prefix: bool,
    /// The HTTP methods that the route serves, or ANY. The default is GET.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub methods: Vec<String>,
    /// A method to serve in addition to `methods`. Older Fission objects use this field.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub method: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub host: String,
    pub functionref: FunctionReference,
    /// With `async`, the call is stored and answered with 202, and the function runs later.
    #[serde(default, skip_serializing_if = "InvocationMode::is_sync")]
    pub invocation_mode: InvocationMode,
    /// Lets other sites' pages call the route from a browser.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cors_config: Option<CorsConfig>,
    /// Admits only the callers that present a key or a token.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auth: Option<AuthSpec>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rate_limit: Option<RateLimit>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RouteStatus {
    #[serde(flatten)]
    pub readiness: Readiness,
    /// The spec that routers serve: the latest one that conflicted with no other route.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub admitted: Option<RouteSpec>,
    /// The secret that holds the admitted spec's keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keys: Option<KeysState>,
}

impl AsRef<Readiness> for RouteStatus {
    fn as_ref(&self) -> &Readiness {
        &self.readiness
    }
}

/// A part of the URL space that belongs to one namespace.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Claim {
    Host(String),
    /// A literal first path segment on the shared host.
    Segment(String),
    /// All the paths on the shared host that no other namespace has claimed.
    CatchAll,
}

impl Claim {
    pub fn needs_grant(&self) -> bool {
        !matches!(self, Self::Segment(_))
    }

    /// Returns the index term of the routes that hold this claim, which are all in one namespace.
    pub fn term(&self) -> String {
        format!("claim:{self}")
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host(host) => write!(f, "the host {host}"),
            Self::Segment(segment) => write!(f, "the path /{segment}"),
            Self::CatchAll => f.write_str("the catch-all path"),
        }
    }
}

impl RouteSpec {
    pub fn to(function: &Name) -> Self {
        Self {
            relativeurl: String::new(),
            prefix: String::new(),
            keep_prefix: false,
            methods: Vec::new(),
            method: String::new(),
            host: String::new(),
            functionref: FunctionReference::to(function),
            invocation_mode: InvocationMode::Sync,
            cors_config: None,
            auth: None,
            rate_limit: None,
        }
    }

    /// Returns the name of the secret that holds the route's keys.
    pub fn keys(&self) -> Option<&Name> {
        self.auth.as_ref()?.keys.as_ref()
    }

    /// Whether the route may refuse a caller.
    pub fn is_guarded(&self) -> bool {
        self.auth.is_some() || self.rate_limit.is_some()
    }

    /// Returns the URL or prefix, as it was written.
    pub fn path(&self) -> &str {
        if self.prefix.is_empty() { &self.relativeurl } else { &self.prefix }
    }

    pub fn pattern(&self) -> Result<PathPattern> {
        if self.prefix.is_empty() { PathPattern::url(&self.relativeurl) } else { PathPattern::prefix(&self.prefix) }
    }

    /// Returns the methods that the route serves, in upper case and without duplicates.
    pub fn all_methods(&self) -> Vec<String> {
        let given = self.methods.iter().chain([&self.method]).filter(|method| !method.is_empty());
        let mut methods: Vec<_> = given.map(|method| method.to_ascii_uppercase()).collect();
        methods.sort();
        methods.dedup();
        if methods.is_empty() {
            methods.push("GET".into());
        }
        methods
    }

    pub fn claim(&self) -> Result<Claim> {
        if !self.host.is_empty() {
            return Ok(Claim::Host(self.host.to_ascii_lowercase()));
        }
        let first = self.pattern()?.literal_segments().first().cloned();
        Ok(first.map_or(Claim::CatchAll, Claim::Segment))
    }

    /// Returns the index term of the routes that match exactly the same URLs as this one.
    pub fn urls_term(&self) -> Result<String> {
        Ok(format!("urls:{} {}", self.host.to_ascii_lowercase(), self.pattern()?.shape()))
    }
}

impl Spec for RouteSpec {
    type Status = RouteStatus;

    const KIND: &str = "HTTPTrigger";
    const PLURAL: &str = "httptriggers";
    const NOUN: &str = "route";

    fn validate(&self, _: &Name) -> Result<()> {
        if self.path().is_empty() {
            return Err(Error::invalid("a route needs relativeurl (--url) or prefix (--prefix)"));
        }
        if let (PathPattern::Template(template), true) = (self.pattern()?, self.is_guarded()) {
            template.widened()?;
        }
        self.functionref.validate()?;
        for method in self.all_methods().iter().filter(|method| *method != ANY_METHOD) {
            check_method(method).map_err(|error| Error::invalid(format_args!("{error}, or {ANY_METHOD}")))?;
        }
        self.cors_config.iter().try_for_each(CorsConfig::validate)?;
        self.auth.iter().try_for_each(AuthSpec::validate)?;
        self.rate_limit.iter().try_for_each(|limit| limit.validate(self.auth.as_ref()))?;
        let host = self.host.to_ascii_lowercase();
        let is_host = host.len() <= MAX_HOST_LENGTH && host.split('.').all(|label| label.parse::<Name>().is_ok());
        if !host.is_empty() && !is_host {
            return Err(Error::invalid(format_args!(
                "{:?} is not a host name; give one such as api.example.com, with no scheme, port or wildcard",
                self.host
            )));
        }
        Ok(())
    }

    fn index_terms(route: &Route) -> Vec<String> {
        let mut terms = route.spec.functionref.terms(route.namespace());
        if let Some(admitted) = &route.status.admitted {
            terms.extend(admitted.claim().map(|claim| claim.term()));
            terms.extend(admitted.urls_term());
        }
        terms.extend(route.keys_secret().as_ref().map(SecretSpec::term));
        if route.status.admitted.as_ref() != Some(&route.spec) {
            terms.push(Route::WAITING_TERM.into());
        }
        terms
    }
}

impl Route {
    /// The index term of the routes whose current spec has not been admitted.
    pub const WAITING_TERM: &str = "waiting";

    /// Returns the secret that holds the keys of the spec that routers serve.
    pub fn keys_secret(&self) -> Option<Key> {
        Some(self.key().sibling(self.status.admitted.as_ref()?.keys()?))
    }
}
