//! Calling a Scission service. Its errors arrive with their kind and message intact.

use std::{error::Error as _, io, time::Duration};

use futures::{Stream, StreamExt, TryStreamExt};
use reqwest::{Method, RequestBuilder, Response};
use scission_model::{Error, Result};
use serde::de::DeserializeOwned;
use tokio_util::{
    codec::{FramedRead, LinesCodec},
    io::StreamReader,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Room for the largest resource.
const MAX_LINE_BYTES: usize = 4 << 20;

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    base: String,
    token: String,
}

/// A client that follows no redirect, and uses no proxy for this machine.
pub fn http_client(base: &str) -> Result<reqwest::Client> {
    let url = reqwest::Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| Error::invalid(format_args!("{base:?} is not a URL such as http://127.0.0.1:8880")))?;
    let mut builder =
        reqwest::Client::builder().connect_timeout(CONNECT_TIMEOUT).redirect(reqwest::redirect::Policy::none());
    if url.scheme() == "http" {
        // Reading the system's roots would cost each CLI call tens of milliseconds.
        builder = builder.tls_certs_only([]).no_proxy();
    }
    builder.build().map_err(Error::internal)
}

impl Client {
    pub fn new(base: &str, token: String) -> Result<Self> {
        Ok(Self { http: http_client(base)?, base: base.trim_end_matches('/').into(), token })
    }

    pub fn base(&self) -> &str {
        &self.base
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.base)).bearer_auth(&self.token)
    }

    /// Sends a request, whatever status comes back.
    pub async fn exchange(&self, request: RequestBuilder) -> Result<Response> {
        request.send().await.map_err(|error| transport_error(error).about(format_args!("cannot reach {}", self.base)))
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Response> {
        Self::successful(self.exchange(request).await?).await
    }

    pub async fn successful(response: Response) -> Result<Response> {
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let url = response.url().clone();
        let error = response.json().await;
        Err(error
            .unwrap_or_else(|_| Error::unavailable(format_args!("{url} answered {status}; is it Scission's API?"))))
    }

    pub async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        self.send(request).await?.json().await.map_err(transport_error)
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.json(self.request(Method::GET, path)).await
    }
}

/// The values of a response that has one line of JSON for each.
pub fn json_lines<T: DeserializeOwned>(response: Response) -> impl Stream<Item = Result<T>> + Unpin {
    let reader = StreamReader::new(response.bytes_stream().map_err(io::Error::other));
    FramedRead::new(reader, LinesCodec::new_with_max_length(MAX_LINE_BYTES))
        .map(|line| Ok(serde_json::from_str(&line.map_err(Error::unavailable)?)?))
}

/// Keeps the innermost cause, which is the one that says something.
pub fn transport_error(error: reqwest::Error) -> Error {
    match std::iter::successors(error.source(), |cause| (*cause).source()).last() {
        Some(cause) => Error::unavailable(cause),
        None => Error::unavailable(error),
    }
}
