//! Finds out who a caller is, from a key or a bearer token. Refusals follow RFC 6750.

use std::sync::Arc;

use http::{
    HeaderMap, HeaderName, HeaderValue,
    header::{AUTHORIZATION, WWW_AUTHENTICATE},
};
use scission_api::bearer_token;
use scission_model::{Fault, FaultKind};

use super::{
    jwt::{Claims, Rejection, Verifier},
    keys::Keyring,
};
use crate::refusal::Refusal;

pub(super) const API_KEY: HeaderName = HeaderName::from_static("x-api-key");
const KEY_NAME: HeaderName = HeaderName::from_static("x-fission-auth-key");
const SUBJECT: HeaderName = HeaderName::from_static("x-fission-auth-subject");
const CLAIMS: HeaderName = HeaderName::from_static("x-fission-auth-claims");

pub(super) struct Auth {
    pub keys: Option<Arc<Keyring>>,
    /// The verifier, and the scopes that it requires.
    pub tokens: Option<(Verifier, String)>,
}

pub(super) enum Identity {
    Key { name: HeaderValue, carried_in: HeaderName },
    Token(Claims),
}

impl Auth {
    pub async fn identify(&self, headers: &HeaderMap) -> Result<Identity, Refusal> {
        let bearer = at_most_one(headers, AUTHORIZATION)?.and_then(bearer_token);
        if let Some(keys) = &self.keys {
            let own_header = at_most_one(headers, API_KEY)?.map(HeaderValue::as_bytes).filter(|key| !key.is_empty());
            let shown = own_header.map(|key| (key, API_KEY)).or(bearer.map(|key| (key, AUTHORIZATION)));
            if let Some((key, carried_in)) = shown {
                match keys.name_of(key).await? {
                    Some(name) => return Ok(Identity::Key { name, carried_in }),
                    None if self.tokens.is_some() && bearer.is_some() => {}
                    None => return Err(invalid("the key is not valid for this route")),
                }
            }
        }
        let (Some((verifier, scopes)), Some(token)) = (&self.tokens, bearer) else { return Err(self.missing()) };
        match Box::pin(verifier.verify(&String::from_utf8_lossy(token))).await {
            Ok(claims) => Ok(Identity::Token(claims)),
            Err(Rejection::Invalid(cause)) => Err(invalid(cause)),
            Err(Rejection::Scope) => Err(challenge(
                Fault::new(FaultKind::Forbidden, format_args!("the token needs these scopes: {scopes}")),
                &format!(r#", error="insufficient_scope", scope="{scopes}""#),
            )),
            Err(Rejection::Unavailable(cause)) => Err(Fault::new(FaultKind::AuthUnavailable, cause).into()),
        }
    }

    fn missing(&self) -> Refusal {
        let cause = match (&self.keys, &self.tokens) {
            (Some(_), None) => "this route needs a key; send X-API-Key: KEY, or Authorization: Bearer KEY",
            (None, _) => "this route needs a token; send Authorization: Bearer TOKEN",
            _ => "this route needs a key or a token; send X-API-Key: KEY, or Authorization: Bearer TOKEN",
        };
        challenge(Fault::new(FaultKind::Unauthorized, cause), "")
    }
}

impl Identity {
    /// Tells the function who is calling. A key goes no further, so that it reaches no log or queue.
    pub fn describe(self, headers: &mut HeaderMap) {
        match self {
            Self::Key { name, carried_in } => {
                let key = headers.remove(carried_in);
                // Some clients send it both ways.
                if headers.get(AUTHORIZATION).and_then(bearer_token) == key.as_ref().map(HeaderValue::as_bytes) {
                    headers.remove(AUTHORIZATION);
                }
                headers.insert(KEY_NAME, name);
            }
            Self::Token(Claims { subject, json }) => {
                headers.extend(subject.map(|subject| (SUBJECT, subject)));
                headers.insert(CLAIMS, json);
            }
        }
    }
}

/// With two credentials, the function might read the one that was not checked.
fn at_most_one(headers: &HeaderMap, name: HeaderName) -> Result<Option<&HeaderValue>, Refusal> {
    let mut values = headers.get_all(&name).into_iter();
    match (values.next(), values.next()) {
        (first, None) => Ok(first),
        _ => Err(challenge(
            Fault::new(FaultKind::BadRequest, format_args!("the request has more than one {name} header; send one")),
            r#", error="invalid_request""#,
        )),
    }
}

fn invalid(cause: &'static str) -> Refusal {
    let parameters = format!(r#", error="invalid_token", error_description="{cause}""#);
    challenge(Fault::new(FaultKind::Unauthorized, cause), &parameters)
}

fn challenge(fault: Fault, parameters: &str) -> Refusal {
    Refusal::from(fault).with_header(WWW_AUTHENTICATE, format!(r#"Bearer realm="scission"{parameters}"#))
}
