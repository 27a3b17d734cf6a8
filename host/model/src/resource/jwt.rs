//! Which JSON Web Tokens a route accepts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{
    error::{Error, Result},
    policy::egress::looks_private,
};

/// Each request is compared with every audience and scope, and a refusal lists the scopes in a header.
const MAX_ITEMS: usize = 32;
const MAX_SCOPE_BYTES: usize = 256;
const MAX_TEXT_BYTES: usize = 2048;

const ISSUER: &str = "auth.jwt.issuer (--jwt-issuer)";
const AUDIENCES: &str = "auth.jwt.audiences (--jwt-audience)";
const JWKS_URI: &str = "auth.jwt.jwksUri (--jwt-jwks)";
const SCOPES: &str = "auth.jwt.scopes (--jwt-scope)";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct JwtSpec {
    /// What a token's `iss` must be, exactly.
    pub issuer: String,
    /// A token's `aud` must hold one of these.
    pub audiences: Vec<String>,
    /// The URL of the issuer's public keys. Without it, they are found by the issuer's discovery document.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub jwks_uri: String,
    /// A token must have all of these scopes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
}

impl JwtSpec {
    pub(crate) fn validate(&self) -> Result<()> {
        require(ISSUER, !self.issuer.is_empty(), "is required; give the iss claim of the tokens to accept")?;
        check_text(ISSUER, &self.issuer)?;
        let advice = "is required, or the issuer's tokens for any other service would pass; give the tokens' aud claim";
        require(AUDIENCES, !self.audiences.is_empty(), advice)?;
        for (field, items) in [(AUDIENCES, &self.audiences), (SCOPES, &self.scopes)] {
            require(field, items.len() <= MAX_ITEMS, &format!("has more than {MAX_ITEMS} values"))?;
        }
        self.audiences.iter().try_for_each(|audience| check_text(AUDIENCES, audience))?;
        self.scopes.iter().try_for_each(|scope| check_scope(scope))?;
        self.first_url().map(drop)
    }

    /// Returns where the search for keys begins: `jwksUri`, or else the issuer.
    pub fn first_url(&self) -> Result<Url> {
        if !self.jwks_uri.is_empty() {
            check_text(JWKS_URI, &self.jwks_uri)?;
            return Self::parse_url(&self.jwks_uri).map_err(|why| Error::invalid(format_args!("{JWKS_URI} {why}")));
        }
        let bad =
            |why| Error::invalid(format_args!("without {JWKS_URI}, keys are discovered from {ISSUER}, which {why}"));
        let url = Self::parse_url(&self.issuer).map_err(bad)?;
        match url.query().or(url.fragment()) {
            Some(_) => Err(bad("must have no query or fragment")),
            None => Ok(url),
        }
    }

    /// Parses a URL that keys may come from. The error follows the URL's name, and does not quote it.
    pub fn parse_url(text: &str) -> Result<Url, &'static str> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "https" | "http"));
        let url = url.ok_or("must be a URL that starts with https://")?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("must have no user or password");
        }
        if url.scheme() == "http" && !url.host_str().is_some_and(looks_private) {
            return Err("must use https, or anyone on the way could replace the keys; http is only for a loopback or \
                 private address, a name with no dot, or one that ends in .svc, .local, .internal or the like");
        }
        Ok(url)
    }
}

fn require(field: &str, holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(format_args!("{field} {otherwise}"))) }
}

/// Claims are compared exactly, so a stray space would refuse every token.
fn check_text(field: &str, text: &str) -> Result<()> {
    require(field, (1..=MAX_TEXT_BYTES).contains(&text.len()), &format!("must have 1 to {MAX_TEXT_BYTES} bytes"))?;
    let is_clean = text.trim() == text && !text.contains(|c: char| c.is_control() || c == '\u{feff}');
    require(field, is_clean, "has a control character, or a space at one end; remove it")
}

/// The grammar is that of RFC 6749, section 3.3.
fn check_scope(scope: &str) -> Result<()> {
    let size = format!("must have 1 to {MAX_SCOPE_BYTES} bytes in each scope");
    require(SCOPES, (1..=MAX_SCOPE_BYTES).contains(&scope.len()), &size)?;
    let is_valid = scope.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte));
    let advice = "a scope is ASCII with no space, quote or backslash, so give each one separately";
    require(SCOPES, is_valid, &format!("has {scope:?}; {advice}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec(issuer: &str, jwks_uri: &str) -> JwtSpec {
        JwtSpec { issuer: issuer.into(), audiences: vec!["api".into()], jwks_uri: jwks_uri.into(), scopes: Vec::new() }
    }

    #[test]
    fn plain_http_is_only_for_hosts_that_look_private() {
        for host in ["localhost:1", "127.0.0.1", "[::1]", "10.0.0.1", "dex", "dex.auth.svc", "a.b.svc.cluster.local."] {
            assert_eq!(spec(&format!("http://{host}/realm"), "").validate(), Ok(()));
        }
        for host in ["id.example", "localhost.example", "93.184.216.34", "1572395042", "[2606:4700::1]"] {
            assert_eq!(spec(&format!("https://{host}"), "").validate(), Ok(()));
            let error = spec("me", &format!("http://{host}")).validate().unwrap_err();
            assert!(error.message.contains("(--jwt-jwks) must use https"), "{error}");
        }
    }

    #[test]
    fn an_issuer_need_not_be_a_url_when_the_keys_are_named() {
        assert_eq!(spec("urn:me", "https://id.example/keys?p=1").validate(), Ok(()));
    }

    #[test]
    fn errors_name_the_flag_and_quote_no_password() {
        let good = || spec("https://id.example", "");
        for (spec, expected) in [
            (spec("", "https://id.example"), "(--jwt-issuer) is required"),
            (spec("id.example", ""), "(--jwt-issuer), which must be a URL"),
            (spec("https://id.example?a", ""), "no query"),
            (spec("https://id.example\n", ""), "(--jwt-issuer) has a control character"),
            (spec("https://me:hunter2@id.example", ""), "no user or password"),
            (spec("me", "file:///keys"), "(--jwt-jwks) must be a URL"),
            (JwtSpec { audiences: Vec::new(), ..good() }, "(--jwt-audience) is required"),
            (JwtSpec { audiences: vec![String::new()], ..good() }, "(--jwt-audience) must have 1 to"),
            (JwtSpec { scopes: vec!["read write".into()], ..good() }, "(--jwt-scope) has \"read write\""),
            (JwtSpec { scopes: vec!["a\"".into()], ..good() }, "no space, quote or backslash"),
            (JwtSpec { scopes: vec!["a".into(); MAX_ITEMS + 1], ..good() }, "(--jwt-scope) has more than 32"),
        ] {
            let error = spec.validate().unwrap_err().message;
            assert!(error.contains(expected) && !error.contains("hunter2"), "{error}");
        }
    }
}
