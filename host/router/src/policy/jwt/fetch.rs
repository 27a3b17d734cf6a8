//! Fetches an issuer's keys, within the namespace's network guard, and within limits of time and size.

use std::time::Duration;

use http::{HeaderMap, Response, StatusCode, header};
use scission_model::{AllowedHost, JwtSpec, Name, text::truncate};
use scission_sandbox::{DownloadError, download};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use url::{Position, Url};

use super::{key::Key, token::parse_object};

/// Callers may be waiting. This covers discovery, redirects and the keys together.
const TIMEOUT: Duration = Duration::from_secs(5);
/// Large issuers publish about ten keys, in about 20 KiB.
const MAX_BYTES: usize = 256 << 10;
const MAX_KEYS: usize = 100;
const MAX_REDIRECTS: usize = 3;
const MAX_DETAIL_BYTES: usize = 500;

/// Where keys come from. Routes with equal sources share them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Source {
    pub namespace: Name,
    /// Whether the operator bars the namespace from private addresses.
    pub is_confined: bool,
    pub issuer: String,
    /// If this is empty, the URL is discovered.
    pub jwks_uri: String,
}

pub(super) struct Fetched {
    /// Only the usable ones, so there may be none.
    pub keys: Vec<Key>,
    pub max_age: Option<Duration>,
}

#[derive(Debug)]
pub(super) struct Failure {
    /// Any caller may see this, so it names no host and quotes no answer.
    pub cause: String,
    /// This is for the operator's log.
    pub detail: String,
    kind: FailureKind,
}

#[derive(Debug, PartialEq)]
enum FailureKind {
    /// The server answered, but not with the document, which may be at another URL.
    Absent,
    Other,
}

impl Failure {
    pub fn new(cause: impl Into<String>, mut detail: String) -> Self {
        truncate(&mut detail, MAX_DETAIL_BYTES);
        Self { cause: cause.into(), detail, kind: FailureKind::Other }
    }

    fn absent(cause: String, url: &Url) -> Self {
        Self { kind: FailureKind::Absent, ..Self::new(cause, shown(url).into()) }
    }
}

#[derive(Deserialize)]
struct Discovery {
    issuer: String,
    jwks_uri: String,
}

#[derive(Deserialize)]
struct JwkSet {
    keys: Vec<Value>,
}

impl Source {
    pub async fn fetch(&self) -> Result<Fetched, Failure> {
        let late = |_| Failure::new(format!("no complete answer came in {TIMEOUT:?}"), String::new());
        tokio::time::timeout(TIMEOUT, self.fetch_keys()).await.map_err(late)?
    }

    async fn fetch_keys(&self) -> Result<Fetched, Failure> {
        let spec = JwtSpec { issuer: self.issuer.clone(), jwks_uri: self.jwks_uri.clone(), ..JwtSpec::default() };
        let first = spec.first_url().map_err(|error| Failure::new(error.message, String::new()))?;
        let allowed = allowed_hosts(&first, self.is_confined);
        let url = if self.jwks_uri.is_empty() { self.discover(&allowed, &first).await? } else { first };
        let (head, JwkSet { keys }) = self.get_json(&allowed, url, "key set").await?;
        if keys.len() > MAX_KEYS {
            return Err(Failure::new(format!("the key set has more than {MAX_KEYS} keys"), String::new()));
        }
        Ok(Fetched { keys: keys.iter().filter_map(Key::from_jwk).collect(), max_age: max_age(&head) })
    }

    async fn discover(&self, allowed: &[AllowedHost], issuer: &Url) -> Result<Url, Failure> {
        let [openid, oauth] = discovery_urls(issuer);
        let found = match self.get_json(allowed, openid, "discovery document").await {
            Err(first) if first.kind == FailureKind::Absent => {
                let second = self.get_json(allowed, oauth, "discovery document").await;
                second.map_err(|second| if second.kind == FailureKind::Absent { first } else { second })
            }
            found => found,
        };
        let (_, document): (_, Discovery) = found?;
        if document.issuer != self.issuer {
            let cause =
                "the discovery document names another issuer; --jwt-issuer must match it, even in a final slash";
            return Err(Failure::new(cause, format!("the document has {:?}", document.issuer)));
        }
        next_url(issuer, &document.jwks_uri, "the discovery document's jwks_uri")
    }

    async fn get_json<T: DeserializeOwned>(
        &self,
        allowed: &[AllowedHost],
        mut url: Url,
        what: &str,
    ) -> Result<(HeaderMap, T), Failure> {
        for _ in 0..=MAX_REDIRECTS {
            let (head, body) = self.get(allowed, &url).await?.into_parts();
            let location = head.headers.get(header::LOCATION).filter(|_| head.status.is_redirection());
            if let Some(next) = location.and_then(|location| url.join(location.to_str().ok()?).ok()) {
                url = next_url(&url, next.as_str(), "the target of a redirect")?;
                continue;
            }
            if head.status != StatusCode::OK {
                return Err(Failure::absent(format!("the request for the {what} got {}", head.status), &url));
            }
            let document = parse_object(String::from_utf8_lossy(&body).trim_start_matches('\u{feff}'));
            let document = document.ok_or_else(|| Failure::absent(format!("the answer is not a {what}"), &url))?;
            return Ok((head.headers, document));
        }
        Err(Failure::new(format!("the {what} is behind more than {MAX_REDIRECTS} redirects"), shown(&url).into()))
    }

    async fn get(&self, allowed: &[AllowedHost], url: &Url) -> Result<Response<Vec<u8>>, Failure> {
        let uri = url[..Position::AfterQuery].parse();
        let uri = uri.map_err(|_| Failure::new("a URL is malformed", shown(url).into()))?;
        let response = download(allowed, &uri, MAX_BYTES).await;
        response
            .map_err(|error| Failure::new(public_cause(&error, self.is_confined), format!("{}: {error}", shown(url))))
    }
}

/// As with a function's grants, only a host that the owner named may be private. An issuer cannot lead to another.
fn allowed_hosts(named: &Url, is_confined: bool) -> Vec<AllowedHost> {
    let hosts = named.host_str().into_iter().chain(["*"]).filter_map(|host| host.parse::<AllowedHost>().ok());
    hosts.map(|host| if is_confined { host.public_only() } else { host }).collect()
}

fn public_cause(error: &DownloadError, is_confined: bool) -> String {
    match error {
        // If these two differed, a tenant could learn which private names exist.
        DownloadError::Refused | DownloadError::Unresolved(_) if is_confined => {
            "the host has no public address; for a private one, ask the operator for --private-hosts".into()
        }
        DownloadError::Refused => {
            "the issuer led to another host, which is not known to be public; name the keys' URL with --jwt-jwks".into()
        }
        DownloadError::Unresolved(_) | DownloadError::Unreachable(_) => "the host cannot be reached".into(),
        DownloadError::Tls(_) => "TLS failed; the host needs a certificate that this server trusts".into(),
        DownloadError::TooLong => format!("the answer is over the limit of {} KiB", MAX_BYTES >> 10),
    }
}

/// OpenID Connect puts its suffix after the issuer's path, and RFC 8414 before it.
fn discovery_urls(issuer: &Url) -> [Url; 2] {
    let path = issuer.path().trim_end_matches('/');
    [format!("{path}/.well-known/openid-configuration"), format!("/.well-known/oauth-authorization-server{path}")].map(
        |path| {
            let mut url = issuer.clone();
            url.set_path(&path);
            url
        },
    )
}

/// Checks a URL that the answer from `from` gave.
fn next_url(from: &Url, next: &str, what: &str) -> Result<Url, Failure> {
    let next = JwtSpec::parse_url(next).and_then(|next| match (from.scheme(), next.scheme()) {
        ("https", "http") => Err("must use https, as the URL before it does"),
        _ => Ok(next),
    });
    next.map_err(|why| Failure::new(format!("{what} {why}"), shown(from).into()))
}

/// A query could hold a secret.
fn shown(url: &Url) -> &str {
    &url[..Position::AfterPath]
}

fn max_age(headers: &HeaderMap) -> Option<Duration> {
    let values = headers.get_all(header::CACHE_CONTROL).iter().filter_map(|value| value.to_str().ok());
    let seconds = |directive: &str| match directive.trim().to_ascii_lowercase().as_str() {
        "no-cache" | "no-store" => Some(0),
        other => other.strip_prefix("max-age=")?.trim_matches('"').parse().ok(),
    };
    values.flat_map(|value| value.split(',')).filter_map(seconds).min().map(Duration::from_secs)
}

#[cfg(test)]
mod tests {
    use scission_model::Grant;

    use super::*;

    fn url(text: &str) -> Url {
        text.parse().unwrap()
    }

    #[test]
    fn only_the_named_host_may_be_private_and_only_in_a_free_namespace() {
        let grant = |is_confined, host| Grant::find(&allowed_hosts(&url("https://id.example"), is_confined), host, 1);
        assert_eq!(grant(false, "id.example"), Grant::AllAddresses);
        assert_eq!(grant(false, "other.example"), Grant::PublicAddresses);
        assert_eq!(grant(true, "id.example"), Grant::PublicAddresses);
    }

    #[test]
    fn a_confined_namespace_cannot_tell_a_private_name_from_an_unknown_one() {
        let unknown = DownloadError::Unresolved("no such name".into());
        assert_eq!(public_cause(&DownloadError::Refused, true), public_cause(&unknown, true));
    }

    #[test]
    fn https_never_leads_to_http() {
        assert!(next_url(&url("http://dex"), "http://dex/keys", "it").is_ok());
        assert!(next_url(&url("https://dex"), "http://dex/keys", "it").is_err());
        assert!(next_url(&url("http://dex"), "http://id.example/keys", "it").is_err());
    }

    #[test]
    fn the_shortest_lifetime_in_cache_control_counts() {
        for (value, expected) in [
            ("public, Max-Age=90, s-maxage=5", Some(90)),
            ("max-age=90, no-store", Some(0)),
            ("max-age=\"7\"", Some(7)),
            ("max-age=-1", None),
        ] {
            let headers = HeaderMap::from_iter([(header::CACHE_CONTROL, value.parse().unwrap())]);
            assert_eq!(max_age(&headers), expected.map(Duration::from_secs), "{value}");
        }
    }
}
