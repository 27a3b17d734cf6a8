//! Which other sites' pages may call a route from a browser.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{
    error::{Error, Result},
    value::{method::check_method, period::Period},
};

const MAX_LISTED: usize = 256;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CorsConfig {
    /// Origins such as `https://app.example.com`, or `*` for all.
    pub allow_origins: Vec<String>,
    /// The default is the route's methods.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allow_methods: Vec<String>,
    /// The headers that a page may send. The default is any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allow_headers: Vec<String>,
    /// The headers of a response that a page may read, beyond the basic ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub expose_headers: Vec<String>,
    /// Lets pages send cookies.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub allow_credentials: bool,
    /// How long a browser may remember the answer to a preflight.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_age: Option<Period>,
}

impl CorsConfig {
    /// Returns the origins as browsers write them, or `None` if every origin is allowed.
    pub fn origins(&self) -> Result<Option<Vec<String>>> {
        let named = self.allow_origins.iter().filter(|origin| *origin != "*");
        let named = named.map(|origin| serialize_origin(origin)).collect::<Result<Vec<_>>>()?;
        Ok((named.len() == self.allow_origins.len()).then_some(named))
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let lists = [&self.allow_origins, &self.allow_methods, &self.allow_headers, &self.expose_headers];
        if lists.iter().any(|list| list.len() > MAX_LISTED) {
            return Err(Error::invalid(format_args!("each list in corsConfig may have at most {MAX_LISTED} entries")));
        }
        if self.allow_origins.is_empty() {
            return Err(Error::invalid("corsConfig needs allowOrigins (--cors-origin)"));
        }
        if self.origins()?.is_none() && self.allow_credentials {
            return Err(Error::invalid(
                "browsers send no credentials where the origin * is allowed; list the origins, or turn allowCredentials (--cors-credentials) off",
            ));
        }
        if self.allow_credentials && self.expose_headers.iter().any(|name| name == "*") {
            return Err(Error::invalid(
                "with credentials, browsers ignore * in exposeHeaders (--cors-expose-header); list the headers",
            ));
        }
        self.allow_methods.iter().try_for_each(|method| check_method(&method.to_ascii_uppercase()))?;
        let is_token = |name: &str| {
            !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&b))
        };
        match self.allow_headers.iter().chain(&self.expose_headers).find(|name| !is_token(name)) {
            Some(name) => {
                Err(Error::invalid(format_args!("{name:?} is not a header's name; give one such as X-Tenant")))
            }
            None => Ok(()),
        }
    }
}

/// Other schemes than HTTP's are kept, because apps and extensions have origins such as `capacitor://localhost`.
fn serialize_origin(text: &str) -> Result<String> {
    let serialize = |url: Url| {
        let has_more = !matches!(url.path(), "" | "/") || url.query().or(url.fragment()).or(url.password()).is_some();
        let host = url.host_str().filter(|host| !has_more && url.username().is_empty() && !host.contains('*'))?;
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        Some(format!("{}://{}{port}", url.scheme(), host.to_ascii_lowercase()))
    };
    Url::parse(text).ok().and_then(serialize).ok_or_else(|| {
        Error::invalid(format_args!(
            "{text:?} is not an origin; give one such as https://app.example.com, with no path or wildcard, or * for all"
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_is_written_as_a_browser_writes_it() {
        for (typed, sent) in [
            ("HTTPS://App.Example.com:443/", "https://app.example.com"),
            (" http://localhost:3000", "http://localhost:3000"),
            ("https://bücher.example", "https://xn--bcher-kva.example"),
            ("http://[::1]:80", "http://[::1]"),
            ("capacitor://localhost", "capacitor://localhost"),
        ] {
            assert_eq!(serialize_origin(typed).as_deref(), Ok(sent));
        }
        for typed in ["null", "example.com", "localhost:3000", "https://*.example.com", "https://a.example/app", ""] {
            assert!(serialize_origin(typed).is_err(), "{typed}");
        }
    }
}
