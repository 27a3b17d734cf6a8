//! Checks a token's claims against a route's settings, and turns them into headers for the function.

use http::HeaderValue;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use scission_model::JwtSpec;
use serde::Deserialize;
use serde_json::Value;

use super::{
    rejection::Rejection,
    token::{MALFORMED, parse_object},
};

/// This allows for clocks that differ a little.
const LEEWAY_SECONDS: f64 = 5.0;
/// A header loses spaces at its ends. With `%` escaped too, no two subjects give the same text.
const ESCAPED_IN_SUBJECT: &AsciiSet = &CONTROLS.add(b' ').add(b'%');

pub(crate) struct Claims {
    pub subject: Option<HeaderValue>,
    pub json: HeaderValue,
}

/// The claims that the router reads. None may be repeated, or the function could read the other value.
#[derive(Deserialize)]
pub(super) struct KnownClaims {
    iss: Option<String>,
    sub: Option<String>,
    exp: Option<f64>,
    nbf: Option<f64>,
    #[serde(default)]
    aud: Value,
    #[serde(default)]
    scope: Value,
    #[serde(default)]
    scp: Value,
}

impl KnownClaims {
    pub fn parse(payload: &str) -> Result<Self, Rejection> {
        parse_object(payload).ok_or(Rejection::Invalid(
            "the token's claims are malformed; iss and sub must be strings, exp and nbf numbers, and none repeated",
        ))
    }

    /// `now` is in seconds since 1970.
    pub fn check(&self, spec: &JwtSpec, now: f64) -> Result<(), Rejection> {
        let is_for_us = || strings(&self.aud).any(|audience| spec.audiences.iter().any(|own| own == audience));
        Err(Rejection::Invalid(match self.exp {
            _ if self.iss.as_ref() != Some(&spec.issuer) => "the token's iss is not this route's issuer",
            _ if !is_for_us() => "the token's aud is not this route's audience",
            None => "the token has no exp",
            Some(end) if end + LEEWAY_SECONDS <= now => "the token has expired",
            _ if self.nbf.is_some_and(|start| start - LEEWAY_SECONDS > now) => "the token is not valid yet",
            _ => return Ok(()),
        }))
    }

    pub fn has_scope(&self, wanted: &str) -> bool {
        let has = |claim: &Value| match claim {
            Value::String(scopes) => scopes.split(' ').any(|scope| scope == wanted),
            list => strings(list).any(|scope| scope == wanted),
        };
        has(&self.scope) || has(&self.scp)
    }

    /// `payload` must be what `parse` accepted.
    pub fn into_headers(self, payload: &str) -> Result<Claims, Rejection> {
        let header = |text: String| HeaderValue::try_from(text).map_err(|_| MALFORMED);
        let subject = self.sub.map(|subject| header(utf8_percent_encode(&subject, ESCAPED_IN_SUBJECT).to_string()));
        Ok(Claims { subject: subject.transpose()?, json: header(to_ascii(payload))? })
    }
}

/// Reads a claim that is one string or a list of them.
fn strings(claim: &Value) -> impl Iterator<Item = &str> {
    claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice).iter().filter_map(Value::as_str)
}

/// Rewrites valid JSON as text, since parsing it would round large numbers.
fn to_ascii(json: &str) -> String {
    let mut ascii = String::with_capacity(json.len());
    for character in json.trim().chars() {
        match character {
            ' '..='~' => ascii.push(character),
            // These can only be between values, and the rest only within strings.
            '\t' | '\n' | '\r' => {}
            _ => ascii.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}"))),
        }
    }
    ascii
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(payload: &str) -> Claims {
        KnownClaims::parse(payload).unwrap().into_headers(payload).unwrap()
    }

    #[test]
    fn times_have_a_little_leeway() {
        let spec = JwtSpec { issuer: "i".into(), audiences: vec!["a".into()], ..JwtSpec::default() };
        let claims = KnownClaims::parse(r#"{"iss":"i","aud":["b","a"],"nbf":100,"exp":200.5}"#).unwrap();
        assert_eq!([94.0, 95.0, 205.0, 205.5].map(|now| claims.check(&spec, now).is_ok()), [false, true, true, false]);
    }

    #[test]
    fn claims_that_could_be_read_in_two_ways_are_refused() {
        for payload in [
            r#"{"sub":"a","\u0073ub":"b"}"#,
            r#"{"sub":1}"#,
            r#"{"iss":["i"]}"#,
            r#"{"nbf":"100"}"#,
            r#"["i","s",1,1,"a","",""]"#,
            "{\"other\":\"line\nbreak\"}",
            "{}{}",
        ] {
            assert!(KnownClaims::parse(payload).is_err(), "{payload}");
        }
    }

    #[test]
    fn a_scope_matches_only_as_a_whole() {
        let claims = KnownClaims::parse(r#"{"scope":"read:all  write","scp":["admin","two words"]}"#).unwrap();
        let found = ["read:all", "write", "admin", "read", "two", "Write"].map(|scope| claims.has_scope(scope));
        assert_eq!(found, [true, true, true, false, false, false]);
    }

    #[test]
    fn the_json_is_ascii_and_keeps_its_numbers() {
        let json = headers(" {\r\n\t\"é\":\"😀\u{7f}\\n\",\"n\":[12345678901234567890123,1.10]}\n").json;
        assert_eq!(json, r#"{"\u00e9":"\ud83d\ude00\u007f\n","n":[12345678901234567890123,1.10]}"#);
    }

    #[test]
    fn distinct_subjects_stay_distinct() {
        for (subject, expected) in [("auth0|a@b", "auth0|a@b"), ("é", "%C3%A9"), ("%C3", "%25C3"), ("a \\n", "a%20%0A")]
        {
            assert_eq!(headers(&format!(r#"{{"sub":"{subject}"}}"#)).subject.unwrap(), expected);
        }
    }
}
