//! The HTTP client for Scission's services. A service's errors arrive with their kind and message intact.

use std::{error::Error as _, io, path::PathBuf, sync::Arc, time::Duration};

use axum::http;
use futures::{Stream, StreamExt, TryStreamExt};
use reqwest::{Body, Method, RequestBuilder, Response};
use scission_model::{Error, Result};
use serde::de::DeserializeOwned;
use tokio_util::{
    codec::{FramedRead, LinesCodec},
    io::StreamReader,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// One line of a stream must be able to hold the largest resource.
const MAX_LINE_BYTES: usize = 4 << 20;

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    base: String,
    credential: Credential,
}

#[derive(Clone)]
enum Credential {
    Token(String),
    /// A token file. It is read for each request, because Kubernetes rotates the token.
    File(PathBuf),
    Transport(Arc<dyn Transport>),
}

/// Sends requests by some way other than a direct connection, and adds its own credentials to them.
#[async_trait::async_trait]
pub trait Transport: Send + Sync {
    async fn send(&self, request: http::Request<Body>) -> Result<http::Response<Body>>;
}

/// Builds a client that follows no redirects. For plain HTTP it also ignores any configured proxy.
fn http_client(base: &str) -> Result<reqwest::Client> {
    let url = reqwest::Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| Error::invalid(format_args!("{base:?} is not a URL such as http://127.0.0.1:8880")))?;
    let mut builder =
        reqwest::Client::builder().connect_timeout(CONNECT_TIMEOUT).redirect(reqwest::redirect::Policy::none());
    if url.scheme() == "http" {
        // Reading the system's root certificates would cost each CLI call tens of milliseconds.
        builder = builder.tls_certs_only([]).no_proxy();
    }
    builder.build().map_err(Error::wrap_internal)
}

impl Client {
    pub fn new(base: &str, token: String) -> Result<Self> {
        Self::with(base, Credential::Token(token))
    }

    pub fn with_token_file(base: &str, path: PathBuf) -> Result<Self> {
        Self::with(base, Credential::File(path))
    }

    pub fn through(transport: Arc<dyn Transport>) -> Result<Self> {
        Self::with("http://kubernetes", Credential::Transport(transport))
    }

    fn with(base: &str, credential: Credential) -> Result<Self> {
        Ok(Self { http: http_client(base)?, base: base.trim_end_matches('/').into(), credential })
    }

    /// Returns a client for another service, which shares this client's connection pool.
    pub fn redirected(&self, base: String, token: String) -> Self {
        Self { http: self.http.clone(), base, credential: Credential::Token(token) }
    }

    pub fn base(&self) -> &str {
        &self.base
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.base))
    }

    /// Sends a request and returns the response. Unlike `send`, it does not turn an error status into an error.
    pub async fn exchange(&self, request: RequestBuilder) -> Result<Response> {
        self.try_exchange(request).await?.map_err(|error| self.unreachable(error))
    }

    /// As `send`, but returns `None` if no connection could be made, so that nothing was sent.
    pub async fn send_if_reachable(&self, request: RequestBuilder) -> Result<Option<Response>> {
        match self.try_exchange(request).await? {
            Err(error) if error.is_connect() => Ok(None),
            sent => Self::successful(sent.map_err(|error| self.unreachable(error))?).await.map(Some),
        }
    }

    fn unreachable(&self, error: reqwest::Error) -> Error {
        transport_error(error).about(format_args!("cannot reach {}", self.base))
    }

    async fn try_exchange(&self, request: RequestBuilder) -> Result<reqwest::Result<Response>> {
        let request = match &self.credential {
            Credential::Token(token) => request.bearer_auth(token),
            Credential::File(path) => request.bearer_auth(std::fs::read_to_string(path)?.trim()),
            Credential::Transport(transport) => {
                let request = request.build().and_then(TryInto::try_into).map_err(Error::wrap_invalid)?;
                return Ok(Ok(transport.send(request).await?.into()));
            }
        };
        Ok(request.send().await)
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Response> {
        Self::successful(self.exchange(request).await?).await
    }

    pub async fn successful(response: Response) -> Result<Response> {
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let body = response.bytes().await.unwrap_or_default();
        Err(serde_json::from_slice(&body).unwrap_or_else(|_| {
            let mut text = String::from_utf8_lossy(&body).split_whitespace().collect::<Vec<_>>().join(" ");
            scission_model::text::truncate(&mut text, 300);
            Error::unavailable(format_args!("something other than Scission's API answered {status}: {text}"))
        }))
    }

    pub async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        self.send(request).await?.json().await.map_err(transport_error)
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.json(self.request(Method::GET, path)).await
    }
}

/// Parses a response that has one JSON value on each line.
pub fn json_lines<T: DeserializeOwned>(response: Response) -> impl Stream<Item = Result<T>> + Unpin {
    let reader = StreamReader::new(response.bytes_stream().map_err(io::Error::other));
    FramedRead::new(reader, LinesCodec::new_with_max_length(MAX_LINE_BYTES))
        .map(|line| Ok(serde_json::from_str(&line.map_err(Error::wrap_unavailable)?)?))
}

/// Reports the innermost cause, such as "connection refused", because the outer ones are generic.
pub fn transport_error(error: reqwest::Error) -> Error {
    match std::iter::successors(error.source(), |cause| (*cause).source()).last() {
        Some(cause) => Error::unavailable(cause),
        None => Error::wrap_unavailable(error),
    }
}

/// Retries after transient errors until `timeout`, which should be long enough for a service to restart.
pub async fn retrying<T, F: Future<Output = Result<T>>>(timeout: Duration, attempt: impl Fn() -> F) -> Result<T> {
    let deadline = tokio::time::Instant::now() + timeout;
    loop {
        match attempt().await {
            Err(error) if error.is_transient() && tokio::time::Instant::now() < deadline => {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
            result => return result,
        }
    }
}
