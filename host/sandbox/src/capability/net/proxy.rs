//! The operator's HTTP proxy, from `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. Its URL may hold a password, so no
//! message quotes any part of it.

use std::{
    net::{IpAddr, SocketAddr},
    sync::LazyLock,
};

use bytes::Bytes;
use http::{HeaderMap, Request, Response, StatusCode, Uri, header, request::Parts, uri::Scheme};
use http_body_util::Empty;
use hyper_util::{
    client::proxy::matcher::{Intercept, Matcher},
    rt::TokioIo,
};
use scission_model::{Grant, looks_private};
use wasmtime_wasi_http::Error;

use super::{
    connect::{Failure, Stream, dial, resolve, secure, unbracketed},
    tls::Trust,
};

static MATCHER: LazyLock<Matcher> = LazyLock::new(|| matcher(|name| std::env::var(name).ok()));

/// hyper-util's own reading of the variables would take a SOCKS `ALL_PROXY`, and miss some usual forms of `NO_PROXY`.
fn matcher(variable: impl Fn(&str) -> Option<String>) -> Matcher {
    let read = |name: &str| variable(name).or_else(|| variable(&name.to_lowercase())).unwrap_or_default();
    let exempt = read("NO_PROXY");
    let exempt: Vec<_> = exempt.split([',', ' ']).filter(|entry| !entry.is_empty()).map(exempt_host).collect();
    if exempt.contains(&"*") {
        return Matcher::builder().build();
    }
    let all = Some(read("ALL_PROXY")).filter(|url| !url.starts_with("socks")).unwrap_or_default();
    Matcher::builder().all(all).http(read("HTTP_PROXY")).https(read("HTTPS_PROXY")).no(exempt.join(",")).build()
}

/// Removes a leading `*.` and a port from an entry of `NO_PROXY`.
fn exempt_host(entry: &str) -> &str {
    let entry = entry.strip_prefix("*.").unwrap_or(entry);
    let without_port = entry.rsplit_once(':').map(|(host, _)| host);
    unbracketed(without_port.filter(|host| host.ends_with(']') || !host.contains(':')).unwrap_or(entry))
}

pub(super) struct Proxy(Intercept);

impl Proxy {
    /// Returns the proxy for a URL, unless the URL is to be reached directly.
    pub fn for_url(url: &Uri) -> Option<Self> {
        MATCHER.intercept(url).filter(|_| !url.host().is_some_and(is_loopback)).map(Self)
    }

    pub async fn connect(&self) -> Result<Stream, Failure> {
        let url = self.0.uri();
        let (is_secure, usual_port) = match url.scheme_str() {
            Some("http") => (false, 80),
            Some("https") => (true, 443),
            _ => return Err(failed("SOCKS is not supported; set HTTPS_PROXY and HTTP_PROXY to an HTTP proxy")),
        };
        let host = url.host().unwrap_or_default();
        let found = resolve(host, url.port_u16().unwrap_or(usual_port)).await.map_err(blame_proxy)?;
        let stream = dial(&found).await.map_err(blame_proxy)?;
        if !is_secure {
            return Ok(stream);
        }
        let secured = secure(stream, &Trust::system(), unbracketed(host), false).await;
        // The cause can quote the proxy's name.
        Ok(secured.map_err(|failure| failed(failure.cause.replace(unbracketed(host), "the proxy's name")))?.0)
    }

    /// Opens a tunnel to `target`, which is `HOST:PORT`.
    pub async fn tunnel(&self, target: &str) -> Result<Stream, Failure> {
        let request = Request::connect(target).header(header::HOST, target);
        let mut request = request.body(Empty::<Bytes>::new()).map_err(failed)?;
        self.authorize(request.headers_mut());
        let stream = TokioIo::new(self.connect().await?);
        let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await.map_err(failed)?;
        let _connection = wasmtime_wasi::runtime::spawn(connection.with_upgrades());
        let response = sender.send_request(request).await.map_err(failed)?;
        if !response.status().is_success() {
            return Err(answered(response.status()));
        }
        let tunnel = hyper::upgrade::on(response).await.map_err(failed)?;
        Ok(Box::new(TokioIo::new(tunnel)))
    }

    pub fn authorize(&self, headers: &mut HeaderMap) {
        if let Some(credentials) = self.0.basic_auth() {
            headers.insert(header::PROXY_AUTHORIZATION, credentials.clone());
        }
    }
}

/// Fails if the response is the proxy's own refusal. Squid's error pages can quote a request's credentials.
pub(super) fn check_forwarded<B>(response: &Response<B>) -> Result<(), Failure> {
    let status = response.status();
    if status == StatusCode::PROXY_AUTHENTICATION_REQUIRED || response.headers().contains_key("x-squid-error") {
        return Err(answered(status));
    }
    Ok(())
}

/// Whether the proxy can be given the request itself; any other needs a tunnel. Many proxies refuse tunnels to port 80.
///
/// A proxy would replace a `Host` that differs from the URL, or worse, obey it. It would also answer a `TRACE` with
/// the request's headers, which include its credentials.
pub(super) fn can_forward(head: &Parts, host: &str, port: u16) -> bool {
    let with_port = format!("{host}:{port}");
    let is_plain = |text: &[u8]| {
        text.eq_ignore_ascii_case(with_port.as_bytes()) || (port == 80 && text.eq_ignore_ascii_case(host.as_bytes()))
    };
    head.uri.scheme() == Some(&Scheme::HTTP)
        && !["TRACE", "CONNECT"].iter().any(|method| method.eq_ignore_ascii_case(head.method.as_str()))
        && head.uri.path().starts_with('/')
        && head.uri.authority().is_some_and(|authority| is_plain(authority.as_str().as_bytes()))
        && head.headers.get_all(header::HOST).iter().all(|value| is_plain(value.as_bytes()))
}

/// Whether a name with these addresses may be given to the proxy, which could choose any of them. Behind a proxy, often
/// no outside name resolves, so one with no address is allowed unless it has the form of an inside name.
pub(super) fn may_name(grant: Grant, host: &str, addresses: &[SocketAddr]) -> bool {
    match grant {
        Grant::Nothing => false,
        Grant::AllAddresses => true,
        Grant::PublicAddresses if addresses.is_empty() => !looks_private(host),
        Grant::PublicAddresses => addresses.iter().all(|address| grant.permits(address.ip())),
    }
}

/// At the proxy, such a host would mean the proxy's own machine.
fn is_loopback(host: &str) -> bool {
    match unbracketed(host).parse::<IpAddr>().map(|address| address.to_canonical()) {
        Ok(address) => address.is_loopback() || address.is_unspecified(),
        Err(_) => {
            host.trim_end_matches('.').rsplit('.').next().is_some_and(|top| top.eq_ignore_ascii_case("localhost"))
        }
    }
}

fn failed(cause: impl std::fmt::Display) -> Failure {
    let cause = format!("the operator's proxy failed: {cause}");
    Failure::new(cause.clone(), Error::InternalError(Some(cause)))
}

fn blame_proxy(failure: Failure) -> Failure {
    failed(failure.cause)
}

fn answered(status: StatusCode) -> Failure {
    failed(format!("it answered {status}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_seems_public_goes_to_the_proxy_under_a_wildcard() {
        let [public, private] = ["93.184.216.34:80", "10.0.0.1:80"].map(|text| text.parse::<SocketAddr>().unwrap());
        let wildcard = |host, addresses: &[SocketAddr]| may_name(Grant::PublicAddresses, host, addresses);
        assert!(wildcard("a.example", &[public]) && wildcard("a.example", &[]));
        assert!(!wildcard("a.example", &[public, private]));
        for inside in ["database", "database.", "a.Internal.", "a.b.svc", "10.0x1"] {
            assert!(!wildcard(inside, &[]), "{inside}");
        }
        assert!(!may_name(Grant::Nothing, "a.example", &[public]));
        assert!(may_name(Grant::AllAddresses, "database", &[]));
    }

    #[test]
    fn the_variables_are_read_as_other_programs_read_them() {
        let is_proxied = |variables: &[(&str, &str)], url: &str| {
            let find =
                |name: &str| variables.iter().find(|(known, _)| *known == name).map(|(_, value)| (*value).into());
            matcher(find).intercept(&url.parse().unwrap()).is_some()
        };
        let proxy = ("https_proxy", "http://proxy.example:3128");
        assert!(is_proxied(&[proxy], "https://a.example") && !is_proxied(&[proxy], "http://a.example"));
        assert!(is_proxied(&[("ALL_PROXY", proxy.1)], "http://a.example"));
        assert!(!is_proxied(&[("ALL_PROXY", "socks5://proxy.example")], "http://a.example"));
        assert!(is_proxied(&[proxy, ("NO_PROXY", "other.example")], "https://a.example"));
        for (exempt, url) in [
            ("*.corp.example", "https://a.corp.example"),
            ("b.example, a.example:8443", "https://a.example:8443"),
            ("192.0.2.0/24", "https://192.0.2.1"),
            ("[2001:db8::1]:443", "https://[2001:db8::1]"),
            ("*", "https://192.0.2.1"),
        ] {
            assert!(!is_proxied(&[proxy, ("NO_PROXY", exempt)], url), "{exempt}");
        }
    }

    #[test]
    fn loopback_is_recognised_in_each_form() {
        for host in ["localhost", "LocalHost.", "a.localhost", "127.0.0.2", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0"] {
            assert!(is_loopback(host), "{host}");
        }
        for host in ["localhost.example", "notlocalhost", "10.0.0.1"] {
            assert!(!is_loopback(host), "{host}");
        }
    }

    #[test]
    fn a_request_that_the_proxy_could_misread_or_echo_needs_a_tunnel() {
        for (method, url, host, expected) in [
            ("POST", "http://a.example/x", "a.example", true),
            ("GET", "http://a.example:80/x", "A.example", true),
            ("GET", "https://a.example:80/", "a.example", false),
            ("GET", "http://a.example/", "b.example", false),
            ("GET", "http://b.example@a.example/", "a.example", false),
            ("TRACE", "http://a.example/", "a.example", false),
        ] {
            let request = Request::builder().method(method).uri(url).header(header::HOST, host).body(()).unwrap();
            assert_eq!(can_forward(&request.into_parts().0, "a.example", 80), expected, "{method} {url} {host}");
        }
    }
}
