//! Lengths of time, written as Go writes them.

use std::{borrow::Cow, fmt, str::FromStr, time::Duration};

use jiff::SignedDuration;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const DAY: Duration = Duration::from_secs(24 * 3600);
/// Any time plus this is still a valid time.
const LONGEST: Duration = Duration::from_secs(100 * 365 * DAY.as_secs());

/// A length of time such as `500ms`, `1h30m` or `7d`, rounded up to a millisecond.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Period(u64);

impl Period {
    pub const fn from_millis(milliseconds: u64) -> Self {
        Self(milliseconds)
    }

    pub const fn from_secs(seconds: u64) -> Self {
        Self(seconds * 1000)
    }

    pub const fn duration(self) -> Duration {
        Duration::from_millis(self.0)
    }

    pub const fn is_zero(self) -> bool {
        self.0 == 0
    }
}

impl FromStr for Period {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (days, rest) = match text.trim() {
                "" => return None,
                "0" => ("0", ""),
                text => text.split_once('d').unwrap_or(("0", text)),
            };
            DAY.checked_mul(days.parse().ok()?)?.checked_add(go_duration(rest)?.try_into().ok()?)
        };
        match parse().filter(|duration| *duration <= LONGEST) {
            Some(duration) => Ok(Self(duration.as_nanos().div_ceil(1_000_000) as u64)),
            None => Err(Error::invalid(format_args!(
                "{text:?} is not a length of time; write one such as 500ms, 90s, 1h30m or 7d, of at most 100 years"
            ))),
        }
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut text, mut rest) = (String::new(), self.0);
        for (unit, size) in [("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)] {
            if rest >= size {
                text += &format!("{}{unit}", rest / size);
                rest %= size;
            }
        }
        f.pad(if text.is_empty() { "0s" } else { &text })
    }
}

impl TryFrom<String> for Period {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Period> for String {
    fn from(period: Period) -> Self {
        period.to_string()
    }
}

impl JsonSchema for Period {
    fn schema_name() -> Cow<'static, str> {
        "Period".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "string",
            "minLength": 1,
            "pattern": r"^(0|([0-9]{1,4}d)?([0-9]+(\.[0-9]+)?(ns|us|ms|s|m|h))*)$",
        })
    }
}

/// Parses a positive duration as Go does: decimal numbers with units, in any order, which are added up.
pub(crate) fn go_duration(text: &str) -> Option<SignedDuration> {
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    let (mut rest, mut nanoseconds) = (text.strip_prefix('+').unwrap_or(text), 0_i64);
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(|character| !is_numeric(character))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let scale = match unit {
            "ns" => 1.0,
            "us" | "\u{b5}s" | "\u{3bc}s" => 1e3,
            "ms" => 1e6,
            "s" => 1e9,
            "m" => 60e9,
            "h" => 3600e9,
            _ => return None,
        };
        let part = (number.parse::<f64>().ok()? * scale).round() as i128;
        nanoseconds = nanoseconds.checked_add(part.try_into().ok()?)?;
        rest = tail;
    }
    Some(SignedDuration::from_nanos(nanoseconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_are_read_as_people_write_them_and_shown_as_go_reads_them() {
        for (text, shown) in [("0", "0s"), (" 90s ", "1m30s"), ("1.5h", "1h30m"), ("7d", "168h"), ("1d1us", "24h1ms")] {
            assert_eq!(text.parse::<Period>().unwrap().to_string(), shown);
        }
        for text in ["", "5", "-1s", "d", "1w", "1h1d", "99999d", "4294967295d"] {
            assert!(text.parse::<Period>().unwrap_err().message.contains("90s"), "{text}");
        }
    }
}
