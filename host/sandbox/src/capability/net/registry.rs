//! A builder's network: reading from the operator's registries. The host adds the credentials and
//! follows redirects, so the guest never sees a credential or chooses where one goes.
//!
//! Some registries keep their files beside their URL, on an origin that has other things too. To read such a file, the
//! guest names a listing in `Referer`, and the host reads that listing itself to see that it links to the file.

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
use scission_model::{Grant, Registry, links_to};
use tokio::sync::Semaphore;
use wasmtime_wasi_http::{Error, WasiBody};

use super::{
    connect::resolve,
    proxy::{Proxy, may_name},
};

const MAX_REDIRECTS: usize = 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// The longest that a registry may be silent.
const READ_TIMEOUT: Duration = Duration::from_secs(60);
/// A listing that is searched for a link is held in the host's memory, so its size is limited, as is their number.
const MAX_LISTING_BYTES: usize = 32 << 20;
static SEARCHES: Semaphore = Semaphore::const_new(4);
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
    #[error("the listing is too long to search for the link; the operator can add the file's URL to downloadUrls")]
    LongListing,
    #[error("the registry redirected more than {MAX_REDIRECTS} times")]
    TooManyRedirects,
    #[error("{}", root_cause(.0))]
    NoClient(&'static reqwest::Error),
    #[error("cannot reach {0}: {cause}", cause = root_cause(.1))]
    Unreachable(String, #[source] reqwest::Error),
}

pub(crate) async fn read(registries: &[Registry], request: Request<WasiBody>) -> Result<Response<WasiBody>, Failure> {
    let (head, _) = request.into_parts();
    let refusal = || Failure::NotARead(head.method.clone(), head.uri.clone());
    let url = Url::parse(&head.uri.to_string()).ok().filter(|_| matches!(head.method, Method::GET | Method::HEAD));
    let url = url.ok_or_else(refusal)?;
    let registry = match Registry::serving(registries, &url) {
        Some(registry) => registry,
        None => {
            let referer = head.headers.get(header::REFERER).and_then(|value| Url::parse(value.to_str().ok()?).ok());
            let referer = referer.ok_or_else(refusal)?;
            let registry = Registry::serving(registries, &referer).filter(|own| own.may_list(&referer, &url));
            let registry = registry.ok_or_else(refusal)?;
            let headers = only(&head.headers, &[header::ACCEPT, header::USER_AGENT]);
            let (listing, base) = follow(registries, registry, &Method::GET, referer, &headers).await?;
            // The guest may read the listing anyway, and needs its status to decide whether to retry.
            if listing.status().as_u16() >= 400 {
                return Ok(for_guest(listing, &base));
            }
            if !registry.may_list(&base, &url) || !has_link(listing, base, registry.links.clone(), url.clone()).await? {
                return Err(refusal());
            }
            registry
        }
    };
    let headers = only(&head.headers, &GUESTS_HEADERS);
    let (response, url) = follow(registries, registry, &head.method, url, &headers).await?;
    Ok(for_guest(response, &url))
}

fn only(headers: &HeaderMap, names: &[header::HeaderName]) -> HeaderMap {
    names.iter().filter_map(|name| Some((name.clone(), headers.get(name)?.clone()))).collect()
}

async fn has_link(mut listing: reqwest::Response, base: Url, places: Vec<String>, file: Url) -> Result<bool, Failure> {
    let (permit, mut bytes) = (SEARCHES.acquire().await, Vec::new());
    let cut_short = |error| Failure::Unreachable(base.host_str().unwrap_or_default().into(), error);
    while let Some(chunk) = listing.chunk().await.map_err(cut_short)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_LISTING_BYTES {
            return Err(Failure::LongListing);
        }
    }
    let search = tokio::task::spawn_blocking(move || {
        let _permit = permit;
        links_to(&bytes, &base, &places, &file)
    });
    Ok(search.await.unwrap_or(false))
}

/// Returns the response and its final URL. A redirect gets credentials only if it leads below a registry.
async fn follow(
    registries: &[Registry],
    first: &Registry,
    method: &Method,
    mut url: Url,
    headers: &HeaderMap,
) -> Result<(reqwest::Response, Url), Failure> {
    for redirects in 0..MAX_REDIRECTS {
        let registry = if redirects == 0 { Some(first) } else { Registry::serving(registries, &url) };
        let response = send(registries, registry, method, &url, headers).await?;
        let location = response.headers().get(header::LOCATION).filter(|_| response.status().is_redirection());
        match location.and_then(|location| url.join(location.to_str().ok()?).ok()) {
            Some(next) => url = next,
            None => return Ok((response, url)),
        }
    }
    Err(Failure::TooManyRedirects)
}

async fn send(
    registries: &[Registry],
    registry: Option<&Registry>,
    method: &Method,
    url: &Url,
    headers: &HeaderMap,
) -> Result<reqwest::Response, Failure> {
    let host = url.host_str().unwrap_or_default();
    let is_named = registries.iter().any(|named| Url::parse(&named.url).is_ok_and(|own| own.origin() == url.origin()));
    let is_trusted = is_named || registry.is_some();
    let is_proxied = url.origin().ascii_serialization().parse::<Uri>().is_ok_and(|uri| Proxy::for_url(&uri).is_some());
    if is_proxied && !is_trusted {
        let found = resolve(host, 0).await.unwrap_or_default();
        if !may_name(Grant::PublicAddresses, host, &found) {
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
    if let Ok(location) = location.try_into() {
        response.headers_mut().insert(header::CONTENT_LOCATION, location);
    }
    response.map(|body| body.map_err(|_| Error::HttpResponseIncomplete).boxed_unsync())
}
