//! A builder's network: reading from the operator's registries. The host adds the credentials and
//! follows redirects, so the guest never sees a credential or chooses where one goes.

use std::{
    net::SocketAddr,
    sync::{Arc, LazyLock},
    time::Duration,
};

use http::{HeaderMap, Method, Request, Response, Uri, header};
use http_body_util::BodyExt;
use reqwest::{
    Client, ClientBuilder, Url,
    dns::{Addrs, Name, Resolve, Resolving},
    redirect::Policy,
};
use scission_model::{Grant, Registry};
use wasmtime_wasi_http::{Error, WasiBody};

use super::{
    connect::resolve,
    proxy::{Proxy, may_name},
};

const MAX_REDIRECTS: usize = 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// The longest that a registry may be silent.
const READ_TIMEOUT: Duration = Duration::from_secs(60);
/// The only headers that a guest may set. Others could change the request's meaning, or who it seems to come from.
const GUESTS_HEADERS: [header::HeaderName; 6] = [
    header::ACCEPT,
    header::ACCEPT_ENCODING,
    header::IF_MODIFIED_SINCE,
    header::IF_NONE_MATCH,
    header::RANGE,
    header::USER_AGENT,
];

fn client() -> ClientBuilder {
    Client::builder().redirect(Policy::none()).connect_timeout(CONNECT_TIMEOUT).read_timeout(READ_TIMEOUT)
}

/// The client for URLs that go through the operator's proxy.
static PROXIED: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| client().build());
/// The client for other URLs on hosts that the operator named.
static NAMED: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| client().no_proxy().build());
/// The client for any other host that a registry redirects to.
static PUBLIC: LazyLock<reqwest::Result<Client>> =
    LazyLock::new(|| client().no_proxy().dns_resolver(Arc::new(PublicAddresses)).build());

struct PublicAddresses;

impl Resolve for PublicAddresses {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let public: Vec<SocketAddr> =
                found.filter(|address| Grant::PublicAddresses.permits(address.ip())).collect();
            match public.is_empty() {
                true => {
                    Err("the host has no public address; the operator can add it to the registry's downloadUrls".into())
                }
                false => Ok(Box::new(public.into_iter()) as Addrs),
            }
        })
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{0} {1} was refused; a builder may only read from the operator's --registry and --registries")]
    NotARead(Method, Uri),
    #[error(
        "a redirect to {0} was refused, as it is not known to be public; the operator can add it to the registry's downloadUrls"
    )]
    PrivateRedirect(String),
    #[error("the registry redirected more than {MAX_REDIRECTS} times")]
    TooManyRedirects,
    #[error("{}", root_cause(.0))]
    NoClient(&'static reqwest::Error),
    #[error("cannot reach {0}: {cause}", cause = root_cause(.1))]
    Unreachable(String, #[source] reqwest::Error),
}

pub(crate) async fn read(registries: &[Registry], request: Request<WasiBody>) -> Result<Response<WasiBody>, Failure> {
    let (head, _) = request.into_parts();
    let served = Url::parse(&head.uri.to_string()).ok().filter(|url| Registry::serving(registries, url).is_some());
    let Some(mut url) = served.filter(|_| matches!(head.method, Method::GET | Method::HEAD)) else {
        return Err(Failure::NotARead(head.method, head.uri));
    };
    let mut headers = HeaderMap::new();
    headers.extend(GUESTS_HEADERS.iter().filter_map(|name| Some((name.clone(), head.headers.get(name)?.clone()))));
    for _ in 0..MAX_REDIRECTS {
        let response = send(registries, &head.method, &url, &headers).await?;
        let location = response.headers().get(header::LOCATION).filter(|_| response.status().is_redirection());
        match location.and_then(|location| url.join(location.to_str().ok()?).ok()) {
            Some(next) => url = next,
            None => return Ok(for_guest(response, &url)),
        }
    }
    Err(Failure::TooManyRedirects)
}

async fn send(
    registries: &[Registry],
    method: &Method,
    url: &Url,
    headers: &HeaderMap,
) -> Result<reqwest::Response, Failure> {
    let (registry, host) = (Registry::serving(registries, url), url.host_str().unwrap_or_default());
    let is_named = registries.iter().any(|named| Url::parse(&named.url).is_ok_and(|own| own.origin() == url.origin()));
    let is_trusted = is_named || registry.is_some();
    let is_proxied = url.origin().ascii_serialization().parse::<Uri>().is_ok_and(|uri| Proxy::for_url(&uri).is_some());
    if is_proxied && !is_trusted {
        let found = resolve(host, 0).await.unwrap_or_default();
        if !may_name(Grant::PublicAddresses, &found) {
            return Err(Failure::PrivateRedirect(host.into()));
        }
    }
    let client = match host.trim_matches(['[', ']']).parse() {
        _ if is_proxied => &PROXIED,
        _ if is_trusted => &NAMED,
        Ok(address) if !Grant::PublicAddresses.permits(address) => return Err(Failure::PrivateRedirect(host.into())),
        _ => &PUBLIC,
    };
    let client = client.as_ref().map_err(Failure::NoClient)?;
    let mut request = client.request(method.clone(), url.clone()).headers(headers.clone());
    if let Some(authorization) = registry.and_then(|registry| registry.authorization(url)) {
        request = request.header(header::AUTHORIZATION, authorization);
    }
    request.send().await.map_err(|error| Failure::Unreachable(host.into(), error))
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

fn for_guest(response: reqwest::Response, url: &Url) -> Response<WasiBody> {
    let mut response = Response::<reqwest::Body>::from(response);
    response.headers_mut().remove(header::SET_COOKIE);
    // The guest needs the final URL to resolve relative links. Its query is left out, as it could hold a signature.
    let location = format!("{}{}", url.origin().ascii_serialization(), url.path());
    response.headers_mut().extend(location.try_into().map(|location| (header::CONTENT_LOCATION, location)));
    response.map(|body| body.map_err(|_| Error::HttpResponseIncomplete).boxed_unsync())
}
