//! The flags that set a route's policy, and the words that show it.

use anyhow::{Result, ensure};
use clap::Args;
use scission_model::{AuthSpec, CorsConfig, JwtSpec, Name, Period, Rate, RateLimit, RateLimitBy, RouteSpec};

use crate::{
    commands::common::{OrNothing, value_or_nothing},
    output::Usage,
};

#[derive(Args, Default, PartialEq)]
#[command(
    next_help_heading = "The route's policy (in an update, a list replaces the old one, and '' clears a setting)"
)]
pub struct PolicyFlags {
    /// Admit callers who send one of this secret's values, as X-API-Key or as a bearer token
    #[arg(long, value_parser = value_or_nothing::<Name>, value_name = "SECRET")]
    auth_keys: Option<OrNothing<Name>>,
    /// Admit callers who send a JSON Web Token from this issuer; '' also clears the other --jwt flags
    #[arg(long, value_name = "ISSUER")]
    jwt_issuer: Option<String>,
    /// An audience; a token must be for one of them
    #[arg(long, value_delimiter = ',', value_name = "AUDIENCE")]
    jwt_audience: Option<Vec<String>>,
    /// Where the issuer's public keys are [default: where its discovery document says]
    #[arg(long, value_name = "URL")]
    jwt_jwks: Option<String>,
    /// A scope; a token must have all of them
    #[arg(long, value_delimiter = ',', value_name = "SCOPE")]
    jwt_scope: Option<Vec<String>>,
    /// Answer 429 past this rate, such as 100/m, 5/s or 20/15m; each router counts by itself
    #[arg(long, value_parser = value_or_nothing::<Rate>, value_name = "RATE")]
    rate_limit: Option<OrNothing<Rate>>,
    /// What the limit counts by: address, key, subject or route [default: address]
    #[arg(long, value_parser = value_or_nothing::<RateLimitBy>, value_name = "WHAT")]
    rate_limit_by: Option<OrNothing<RateLimitBy>>,
    /// An origin whose pages may call the route from a browser, or '*' for all; '' also clears the other --cors flags
    #[arg(long, value_delimiter = ',', value_name = "ORIGIN")]
    cors_origin: Option<Vec<String>>,
    /// A method that those pages may use [default: the route's methods]
    #[arg(long, value_delimiter = ',', value_name = "METHOD")]
    cors_method: Option<Vec<String>>,
    /// A header that those pages may send [default: any]
    #[arg(long, value_delimiter = ',', value_name = "HEADER")]
    cors_header: Option<Vec<String>>,
    /// A header of the response that those pages may read
    #[arg(long, value_delimiter = ',', value_name = "HEADER")]
    cors_expose_header: Option<Vec<String>>,
    /// Let those pages send cookies; --cors-credentials=false undoes it
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    cors_credentials: Option<bool>,
    /// How long a browser may remember the answer to a preflight, such as 600 or 10m
    #[arg(long, value_parser = seconds_or_period, value_name = "DURATION")]
    cors_max_age: Option<OrNothing<Period>>,
}

impl PolicyFlags {
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    /// Whether one of the flags by which a route refuses callers is empty.
    pub fn clears_a_guard(&self) -> bool {
        self.auth_keys == Some(None) || self.jwt_issuer.as_deref() == Some("") || self.rate_limit == Some(None)
    }

    pub fn secret(&self) -> Option<&Name> {
        self.auth_keys.as_ref()?.as_ref()
    }

    pub fn apply(&self, spec: &mut RouteSpec) -> Result<()> {
        let earlier = spec.auth.take().unwrap_or_default();
        let auth = AuthSpec { keys: self.auth_keys.clone().unwrap_or(earlier.keys), jwt: self.jwt(earlier.jwt)? };
        spec.auth = (auth != AuthSpec::default()).then_some(auth);
        spec.rate_limit = self.limit(spec.rate_limit.take())?;
        spec.cors_config = self.cors(spec.cors_config.take())?;
        Ok(())
    }

    fn jwt(&self, earlier: Option<JwtSpec>) -> Result<Option<JwtSpec>> {
        let mut jwt = earlier.filter(|_| self.jwt_issuer.as_deref() != Some("")).unwrap_or_default();
        jwt.issuer = self.jwt_issuer.clone().unwrap_or(jwt.issuer);
        jwt.jwks_uri = self.jwt_jwks.clone().unwrap_or(jwt.jwks_uri);
        jwt.audiences = listed(self.jwt_audience.as_deref()).unwrap_or(jwt.audiences);
        jwt.scopes = listed(self.jwt_scope.as_deref()).unwrap_or(jwt.scopes);
        let is_set = jwt != JwtSpec::default();
        ensure!(!is_set || !jwt.issuer.is_empty(), Usage("the other --jwt flags need --jwt-issuer"));
        Ok(is_set.then_some(jwt))
    }

    fn limit(&self, earlier: Option<RateLimit>) -> Result<Option<RateLimit>> {
        let rate = self.rate_limit.unwrap_or(earlier.as_ref().map(|limit| limit.rate));
        ensure!(rate.is_some() || self.rate_limit_by.flatten().is_none(), Usage("--rate-limit-by needs --rate-limit"));
        let by = self.rate_limit_by.unwrap_or(earlier.map(|limit| limit.by)).unwrap_or_default();
        Ok(rate.map(|rate| RateLimit { rate, by }))
    }

    fn cors(&self, earlier: Option<CorsConfig>) -> Result<Option<CorsConfig>> {
        let origins = listed(self.cors_origin.as_deref());
        let earlier = earlier.filter(|_| !origins.as_ref().is_some_and(Vec::is_empty)).unwrap_or_default();
        let cors = CorsConfig {
            allow_origins: origins.unwrap_or(earlier.allow_origins),
            allow_methods: listed(self.cors_method.as_deref()).unwrap_or(earlier.allow_methods),
            allow_headers: listed(self.cors_header.as_deref()).unwrap_or(earlier.allow_headers),
            expose_headers: listed(self.cors_expose_header.as_deref()).unwrap_or(earlier.expose_headers),
            allow_credentials: self.cors_credentials.unwrap_or(earlier.allow_credentials),
            max_age: self.cors_max_age.unwrap_or(earlier.max_age),
        };
        let is_set = cors != CorsConfig::default();
        ensure!(!is_set || !cors.allow_origins.is_empty(), Usage("the other --cors flags need --cors-origin"));
        Ok(is_set.then_some(cors))
    }
}

/// Returns a flag's values, without the spaces that people put after commas. `''` gives an empty list.
fn listed(flag: Option<&[String]>) -> Option<Vec<String>> {
    Some(flag?.iter().map(|value| value.trim()).filter(|value| !value.is_empty()).map(Into::into).collect())
}

/// A bare number is seconds, as it is in the header `Access-Control-Max-Age`.
fn seconds_or_period(text: &str) -> scission_model::Result<OrNothing<Period>> {
    match text.parse::<u32>() {
        Ok(seconds) => Ok(Some(Period::from_secs(seconds.into()))),
        Err(_) => value_or_nothing(text),
    }
}

/// Returns the policy in a few words, such as `keys or JWT, 100/m by key, CORS`.
pub fn summary(spec: &RouteSpec) -> String {
    let auth = spec.auth.as_ref().map(|auth| match (&auth.keys, &auth.jwt) {
        (Some(_), Some(_)) => "keys or JWT".into(),
        (None, Some(_)) => "JWT".into(),
        (_, None) => "keys".into(),
    });
    let limit = spec.rate_limit.as_ref().map(|limit| format!("{} by {}", limit.rate, limit.by));
    let cors = spec.cors_config.as_ref().map(|_| String::from("CORS"));
    [auth, limit, cors].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

pub fn describe_auth(AuthSpec { keys, jwt }: &AuthSpec) -> String {
    let tokens = jwt.as_ref().map(|JwtSpec { issuer, audiences, scopes, .. }| {
        let scopes = if scopes.is_empty() { String::new() } else { format!(" with {}", scopes.join(",")) };
        format!("a token from {issuer} for {}{scopes}", audiences.join(","))
    });
    keys.iter().map(|secret| format!("a key in secret {secret}")).chain(tokens).collect::<Vec<_>>().join(", or ")
}

pub fn describe_origins(cors: &CorsConfig) -> String {
    format!("{}{}", cors.allow_origins.join(","), if cors.allow_credentials { " (with credentials)" } else { "" })
}
