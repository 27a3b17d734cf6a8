//! How many requests a route takes, and from whom they are counted.

use std::{fmt, str::FromStr, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    resource::auth::AuthSpec,
    value::period::Period,
};

const UNITS: [(&str, &str, u64); 4] =
    [("s", "second", 1), ("m", "minute", 60), ("h", "hour", 3600), ("d", "day", 86_400)];
const LONGEST_PERIOD: Duration = Duration::from_secs(31 * 86_400);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RateLimit {
    /// Such as `100/m`, `5/s` or `20/15m`. Each router counts by itself.
    #[schemars(with = "String")]
    pub rate: Rate,
    #[serde(default)]
    pub by: RateLimitBy,
}

/// Who shares one allowance: a caller's address, a key, a token's subject, or all the route's callers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RateLimitBy {
    #[default]
    Address,
    Key,
    Subject,
    Route,
}

impl RateLimit {
    pub(crate) fn validate(&self, auth: Option<&AuthSpec>) -> Result<()> {
        let lacking = match self.by {
            RateLimitBy::Key if auth.is_none_or(|auth| auth.keys.is_none()) => "keys (--auth-keys)",
            RateLimitBy::Subject if auth.is_none_or(|auth| auth.jwt.is_none()) => "tokens (--jwt-issuer)",
            _ => return Ok(()),
        };
        Err(Error::invalid(format_args!(
            "a rate limit by {} needs a route that takes {lacking}; add them, or change --rate-limit-by",
            self.by
        )))
    }
}

impl FromStr for RateLimitBy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        serde_json::from_value(text.to_ascii_lowercase().into())
            .map_err(|_| Error::invalid(format_args!("cannot limit by {text:?}; use address, key, subject or route")))
    }
}

impl fmt::Display for RateLimitBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A number of requests in a period. Neither is zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rate {
    requests: u32,
    period: Duration,
}

impl Rate {
    pub fn requests(self) -> u32 {
        self.requests
    }

    pub fn period(self) -> Duration {
        self.period
    }
}

impl FromStr for Rate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (requests, period) = text.split_once('/')?;
            let period = period.trim().to_ascii_lowercase();
            let is_named = |(short, long, _): &&(&str, &str, u64)| [*short, &long[..3], *long].contains(&&*period);
            let period = match UNITS.iter().find(is_named) {
                Some((.., seconds)) => Duration::from_secs(*seconds),
                None => period.parse().map(Period::duration).ok()?,
            };
            Some(Self { requests: requests.trim().parse().ok()?, period })
        };
        let is_usable = |rate: &Self| rate.requests > 0 && !rate.period.is_zero() && rate.period <= LONGEST_PERIOD;
        parse().filter(is_usable).ok_or_else(|| {
            Error::invalid(format_args!(
                "{text:?} is not a rate; write one such as 100/m, 5/s, 1000/h or 20/15m, with a period of at most 31d"
            ))
        })
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let period = match UNITS.iter().find(|(.., seconds)| Duration::from_secs(*seconds) == self.period) {
            Some((short, ..)) => (*short).into(),
            None => Period::from_millis(self.period.as_millis() as u64).to_string(),
        };
        f.pad(&format!("{}/{period}", self.requests))
    }
}

impl TryFrom<String> for Rate {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Rate> for String {
    fn from(rate: Rate) -> Self {
        rate.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_is_read_as_people_type_it() {
        for (typed, stored) in [("100/m", "100/m"), (" 5 / Sec", "5/s"), ("9/60m", "9/h"), ("20/15m", "20/15m")] {
            assert_eq!(typed.parse::<Rate>().map(String::from).as_deref(), Ok(stored));
        }
        for typed in ["100", "0/m", "-1/m", "1.5/s", "1/0s", "1/32d", "1/", "/m", "99999999999/s", "1/month"] {
            assert!(typed.parse::<Rate>().is_err(), "{typed}");
        }
    }
}
